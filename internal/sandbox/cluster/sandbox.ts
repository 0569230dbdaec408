import { chownSync, existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isSea } from "node:sea";
import { sleep, systemClock } from "../../clock/clock.ts";
import { explainListenError } from "../../errors/explain.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { allEnded, runAll } from "../../lifecycle/run.ts";
import type { BackgroundProcess } from "../background.ts";
import { handDownControllers } from "../cgroups.ts";
import type { Host } from "../host.ts";
import { type Network, openNetwork } from "../network.ts";
import { type Caller, findCaller } from "./caller.ts";
import { ADMIN_KUBECONFIG, connectTo, saveEvidence } from "./evidence.ts";
import { openNameService } from "./name-service.ts";
import {
  CONTAINERD_SOCKET,
  configure,
  loadImages,
  NODE_EXECUTABLE,
  type OpenArchive,
  pathOn,
  proxyVariables,
} from "./nodes.ts";
import { type Until, untilDnsAnswers, untilNodeReady, untilServiceAccount } from "./readiness.ts";
import {
  kubeconfigPathOf,
  lockRecords,
  type NodeRecord,
  readRecords,
  removeRecord,
  type SandboxRecord,
  writeRecord,
} from "./records.ts";
import { closeRouteOut, openRouteOut } from "./route-out.ts";
import type { SandboxSpec } from "./spec.ts";
import { sweepRecords } from "./sweep.ts";

// TEST-NET-3. Test hosts have another, so that a sandbox on one can reach its neighbours.
const SUBNET = "203.0.113";
const API_PORT = 6443;
const POLL_MS = 20;
const LOG_TAIL_LINES = 15;

interface SandboxNode {
  host: Host;
  record: NodeRecord;
  proa?: BackgroundProcess;
}

/** A cluster on isolated hosts. It lasts until it is disposed of, or this process ends. */
export class Sandbox implements AsyncDisposable {
  readonly record: SandboxRecord;
  readonly caller: Caller | undefined;
  readonly #spec: SandboxSpec;
  readonly #network: Network;
  readonly #resources = new AsyncDisposableStack();
  #nodes: SandboxNode[] = [];

  private constructor(spec: SandboxSpec, network: Network, caller: Caller | undefined) {
    const { name, isOffline } = spec;
    this.record = { name, networkId: network.id, status: "starting", isOffline, ports: [], nodes: [] };
    this.caller = caller;
    this.#spec = spec;
    this.#network = network;
  }

  /** Resolves when the cluster is ready. A failure leaves nothing but the logs that were asked for. */
  static async open(spec: SandboxSpec, openArchive: OpenArchive, signal: AbortSignal): Promise<Sandbox> {
    if (!isSea()) throw new OperatorError("a sandbox needs the built executable", { fix: 'run "npm run build"' });
    const caller = await findCaller();
    const sandbox = new Sandbox(spec, await openNetwork({ subnet: SUBNET }), caller);
    try {
      await sandbox.#claimName();
      await sandbox.#boot(signal);
      await sandbox.#start(openArchive, signal);
      return sandbox;
    } catch (error) {
      // The first failure is the one to report.
      if (!signal.aborted && sandbox.#nodes.length > 0) await sandbox.saveLogs().catch(() => {});
      await sandbox[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** Does nothing unless a folder was named for them. */
  async saveLogs(): Promise<void> {
    if (this.#spec.logsFolder !== undefined) await saveEvidence(this.record, this.#spec.logsFolder, this.caller);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await using _resources = this.#resources.move();
    await using _network = this.#network;
    if (!this.#spec.isOffline) await closeRouteOut(this.#network.switch);
  }

  async #claimName(): Promise<void> {
    const { name } = this.record;
    using _lock = await lockRecords();
    await sweepRecords();
    if (readRecords().some((other) => other.name === name)) {
      throw new OperatorError(`there is already a sandbox named ${name}`, {
        fix: `choose another with --name, or run "sudo proa sandbox delete --name ${name}"`,
      });
    }
    writeRecord(this.record);
    this.#resources.defer(async () => {
      using _lock = await lockRecords();
      removeRecord(this.record);
      await sweepRecords();
    });
  }

  async #connectOutside(): Promise<void> {
    if (this.#spec.isOffline) return;
    this.#resources.use(await openNameService(this.#network.switch));
    using _lock = await lockRecords();
    await openRouteOut(this.#network.switch);
  }

  async #boot(signal: AbortSignal): Promise<void> {
    const { nodeCount, mounts, configs } = this.#spec;
    const shareOnly = [
      { source: realpathSync(process.execPath), target: NODE_EXECUTABLE, isReadOnly: true },
      ...mounts,
    ];
    handDownControllers();
    const names = Array.from({ length: nodeCount }, (_, at) => `node${at + 1}`);
    const hosts = await allEnded(names.map((name) => this.#network.addHost({ name, shareOnly })));
    signal.throwIfAborted();
    this.#nodes = hosts.map((host) => ({
      host,
      record: { name: host.name, address: host.address, pid: host.holderPid ?? 0 },
    }));
    this.#update({ nodes: this.#nodes.map(({ record }) => record) });
    for (const [at, { record }] of this.#nodes.entries()) configure(record, at === 0 ? configs.server : configs.agent);
  }

  async #start(openArchive: OpenArchive, signal: AbortSignal): Promise<void> {
    const { images, waitsForNodes, timeoutMs } = this.#spec;
    const [first, ...others] = this.#nodes;
    if (first === undefined) throw new Error("a sandbox has at least one node");
    const deadline = AbortSignal.timeout(timeoutMs);
    await this.#publishPorts(first.host);
    await this.#launch(first, ["server"]);
    this.#update({ server: `https://127.0.0.1:${await first.host.forward(API_PORT)}` });

    const formCluster = async (running: AbortSignal): Promise<void> => {
      const until = this.#waiter(running, deadline);
      const client = await until("the API server", () => connectTo(this.record));
      await untilServiceAccount(client, until);
      // In the environment, it would be in the arguments of env for all to see.
      const token = readFileSync(pathOn(first.record, "/var/lib/proa/server/token"));
      for (const node of others) {
        writeFileSync(pathOn(node.record, "/run/sandbox/token"), token, { mode: 0o600 });
        await this.#launch(node, [
          "agent",
          `--server=https://${first.host.address}:${API_PORT}`,
          "--token-file=/run/sandbox/token",
        ]);
      }
      for (const { host } of waitsForNodes ? this.#nodes : []) {
        await untilNodeReady(client, host, until);
        await untilDnsAnswers(client, host, until);
      }
    };
    const load = async (running: AbortSignal): Promise<void> => {
      const { nodes } = this.record;
      for (const path of images) {
        await this.#waiter(running, deadline)("containerd", async () =>
          nodes.every((node) => existsSync(pathOn(node, CONTAINERD_SOCKET))),
        );
        await loadImages(nodes, path, () => openArchive(path), AbortSignal.any([running, deadline]));
      }
    };
    await runAll([formCluster, load, () => this.#connectOutside()], signal);
    signal.throwIfAborted();
    this.#handOverKubeconfig(first.record);
    this.#update({ status: "ready" });
  }

  async #publishPorts(host: Host): Promise<void> {
    for (const mapping of this.#spec.ports) {
      const { address, port, nodePort } = mapping;
      // A NodePort does not answer on loopback.
      const published = await host
        .publish({ host: address, port }, { host: host.address, port: nodePort })
        .catch((cause: unknown) => {
          throw explainListenError(cause, { name: "a mapped port", portFlag: "--port", address, port });
        });
      this.record.ports.push({ ...mapping, port: published.port });
    }
  }

  async #launch(node: SandboxNode, args: string[]): Promise<void> {
    const env = this.#spec.isOffline ? {} : proxyVariables(this.record.nodes.map(({ address }) => address));
    node.proa = await node.host.start(NODE_EXECUTABLE, args, { env });
    void node.proa.exited.then(() => this.#update({ status: "failed" }));
  }

  /** A wait ends early when a node's proa has, and its failure shows the logs. */
  #waiter(running: AbortSignal, deadline: AbortSignal): Until {
    const signal = AbortSignal.any([running, deadline]);
    return async (what, look) => {
      for (;;) {
        let reason = "";
        const found = await look(signal).catch((error: unknown) => {
          if (!signal.aborted) reason = ` (${messageOf(error)})`;
          return undefined;
        });
        if (found) return found;
        running.throwIfAborted();
        const ended = this.#nodes.find(({ proa }) => proa?.isRunning === false);
        if (ended !== undefined) {
          throw new OperatorError(`proa has stopped on ${ended.host.name}\n${tailOf(ended)}`, {
            fix: "mend what its log shows above; a node's config.yaml is the file of --config or --agent-config",
          });
        }
        if (deadline.aborted) {
          const problem = `waited ${this.#spec.timeoutMs / 1000} s in vain for ${what}${reason}`;
          throw new OperatorError([problem, ...this.#nodes.map(tailOf)].join("\n"), {
            fix: "raise --timeout, or add --no-wait if you install the pod network yourself",
          });
        }
        await sleep(systemClock, POLL_MS, running);
      }
    };
  }

  #handOverKubeconfig(server: NodeRecord): void {
    const path = kubeconfigPathOf(this.record.name);
    const text = readFileSync(pathOn(server, ADMIN_KUBECONFIG), "utf8");
    mkdirSync(dirname(path), { mode: 0o700 });
    writeFileSync(path, text.replace(/(?<=^ +server: ).*/m, this.record.server ?? ""), { mode: 0o600 });
    if (this.caller !== undefined)
      for (const owned of [path, dirname(path)]) chownSync(owned, this.caller.uid, this.caller.gid);
  }

  #update(change: Partial<SandboxRecord>): void {
    if (!this.#resources.disposed) writeRecord(Object.assign(this.record, change));
  }
}

function tailOf({ host, proa }: SandboxNode): string {
  const lines = (proa?.log() ?? "not started").trimEnd().split("\n").slice(-LOG_TAIL_LINES);
  return lines.map((line) => `  ${host.name} | ${line}`).join("\n");
}
