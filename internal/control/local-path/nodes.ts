import { posix } from "node:path";
import { Readable } from "node:stream";
import { NODES, type Node } from "../../api/generated/core-v1.ts";
import { isRecord } from "../../api/json.ts";
import {
  directoryNameOf,
  LOCAL_PATH_ROUTE,
  LOCAL_PATH_USER,
  type LocalDirectory,
  type MakeOrder,
  type Order,
  type RemoveOrder,
} from "../../api/local-path.ts";
import { parseQuantity } from "../../api/quantity.ts";
import { ignoring } from "../../api/status.ts";
import type { InformerDeps } from "../../client/informer.ts";
import { messageOf } from "../../errors/inspect.ts";
import type { Credential } from "../../pki/credential.ts";
import { issueClientCertificate } from "../../pki/leaf.ts";
import { readRefusal } from "../../streams/upgrade.ts";
import type { AskKubelet } from "./kubelets.ts";

export interface KubeletAccess {
  /** Signs the provisioner's own certificate. With the API server's, whoever may proxy to a node could give orders. */
  clientCa: Credential;
  askKubelet: AskKubelet;
}

const CERTIFICATE_USE_MS = 3_600_000;
// A copy or a removal takes as long as it takes.
const QUICK_ORDER_MS = 60_000;
const MAX_MESSAGE_LENGTH = 600;

/** A node that has not done as it was told. */
export class NodeError extends Error {
  override readonly name = "NodeError";
  /** Set if it cannot have a directory that anyone could reach: it is not in the cluster, or takes no orders. */
  readonly isAbsent: boolean;

  constructor(nodeName: string, problem: string, { isAbsent = false } = {}) {
    super(`node ${nodeName}: ${problem}`);
    this.isAbsent = isAbsent;
  }
}

/** Gives nodes their orders, and trusts their answers no further than their own disks. */
export class Nodes {
  readonly #deps: InformerDeps & KubeletAccess;
  #caller: { credential: Credential; issuedMs: number } | undefined;

  constructor(deps: InformerDeps & KubeletAccess) {
    this.#deps = deps;
  }

  async get(name: string, signal: AbortSignal): Promise<Node> {
    const node = await ignoring(["NotFound", "BadRequest"], this.#deps.client.get(NODES, { name }, { signal }));
    if (node === undefined) throw new NodeError(name, "it is not in the cluster", { isAbsent: true });
    return node;
  }

  async make(nodeName: string, order: Omit<MakeOrder, "action">, signal: AbortSignal): Promise<LocalDirectory> {
    const made = directoryIn(await this.#send(nodeName, { action: "make", ...order }, signal), nodeName);
    // The path goes into a volume. With this ending it can name nothing else, on any node.
    if (posix.basename(made.path) === directoryNameOf(order) && posix.resolve("/", made.path) === made.path)
      return made;
    throw new NodeError(nodeName, "it answered with another directory than it was told to make");
  }

  async describe(nodeName: string, name: string, signal: AbortSignal): Promise<LocalDirectory> {
    return directoryIn(await this.#send(nodeName, { action: "describe", name }, signal), nodeName);
  }

  async remove(nodeName: string, order: Omit<RemoveOrder, "action">, signal: AbortSignal): Promise<void> {
    await this.#send(nodeName, { action: "remove", ...order }, signal);
  }

  async #send(nodeName: string, order: Order, signal: AbortSignal): Promise<unknown> {
    const node = await this.get(nodeName, signal);
    const path = `/${LOCAL_PATH_ROUTE}?${new URLSearchParams({ node: nodeName })}`;
    const request = {
      method: "POST",
      path,
      body: Readable.from(JSON.stringify(order)),
      caller: await this.#identify(),
    };
    const isQuick = order.action === "describe" || (order.action === "make" && order.source === undefined);
    const limit = isQuick ? AbortSignal.any([signal, AbortSignal.timeout(QUICK_ORDER_MS)]) : signal;
    try {
      const answer = await this.#deps.askKubelet(node, request, limit);
      const text = await readRefusal(answer);
      if (answer.statusCode === 200) return JSON.parse(text);
      if (answer.statusCode !== 404) throw new Error(text.trim().slice(0, MAX_MESSAGE_LENGTH));
    } catch (error) {
      throw new NodeError(nodeName, messageOf(error));
    }
    throw new NodeError(nodeName, "its kubelet has no local-path: run this release of proa there", { isAbsent: true });
  }

  async #identify(): Promise<Credential> {
    const { clientCa: authority, clock } = this.#deps;
    if (this.#caller === undefined || Math.abs(clock.nowMs() - this.#caller.issuedMs) > CERTIFICATE_USE_MS) {
      const credential = await issueClientCertificate({ authority, user: LOCAL_PATH_USER, clock });
      this.#caller = { credential, issuedMs: clock.nowMs() };
    }
    return this.#caller.credential;
  }
}

function directoryIn(answer: unknown, nodeName: string): LocalDirectory {
  const { path, capacity, madeMs } = isRecord(answer) ? answer : {};
  const hasCapacity = typeof capacity === "string" && parseQuantity(capacity) !== undefined;
  if (typeof path === "string" && hasCapacity && typeof madeMs === "number") return { path, capacity, madeMs };
  throw new NodeError(nodeName, "its answer is malformed");
}
