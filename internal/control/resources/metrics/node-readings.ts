import { findCondition } from "../../../api/conditions.ts";
import type { Node } from "../../../api/generated/core-v1.ts";
import type { Clock } from "../../../clock/clock.ts";
import type { Logger } from "../../../log/logger.ts";
import type { Cluster } from "../../apiserver/cluster.ts";
import { ask, kubeletOf } from "../core/connect/backend.ts";
import { type Reading, readingOf } from "./reading.ts";

/** An answer serves all who ask within this time. */
const FRESH_MS = 5000;
/** How long a caller waits for a node. */
const PATIENCE_MS = 5000;
const GIVE_UP_MS = 20_000;
/** After this long without a question, all that is known of a node is dropped. */
const FORGET_MS = 60_000;
const MAX_ANSWER_BYTES = 16 * 1024 * 1024;

interface Known {
  answer?: { reading: Reading; atMs: number };
  /** Resolves when the question under way has ended, or is overdue. */
  waiting?: Promise<void>;
  isSlow: boolean;
  hasFailed: boolean;
  cancelForgetting?(): void;
}

export function nodeReadings(cluster: Cluster): NodeReadings {
  return new NodeReadings(cluster, (node, signal) => askKubelet(cluster, node, signal));
}

/** Asks kubelets what they use, only on demand. One that is down or slow is asked too, but nobody waits for it twice. */
export class NodeReadings {
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #ask: (node: Node, signal: AbortSignal) => Promise<Reading>;
  readonly #known = new Map<string, Known>();

  constructor(deps: { clock: Clock; log: Logger }, askNode: (node: Node, signal: AbortSignal) => Promise<Reading>) {
    this.#clock = deps.clock;
    this.#log = deps.log;
    this.#ask = askNode;
  }

  async read(node: Node): Promise<Reading | undefined> {
    const { name } = node.metadata;
    const known = this.#known.get(name) ?? { isSlow: false, hasFailed: false };
    this.#known.set(name, known);
    known.cancelForgetting?.();
    known.cancelForgetting = this.#clock.after(FORGET_MS, () => this.#known.delete(name));
    const within = (ageMs: number): Reading | undefined =>
      known.answer && this.#clock.monotonicMs() - known.answer.atMs < ageMs ? known.answer.reading : undefined;
    if (within(FRESH_MS) === undefined) {
      known.waiting ??= this.#refresh(node, known);
      const isLost = findCondition(node.status.conditions, "Ready")?.status === "Unknown";
      if (!known.isSlow && !isLost) await known.waiting;
    }
    return within(FORGET_MS);
  }

  #refresh(node: Node, known: Known): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const limit = new AbortController();
    let isOverdue = false;
    const timers = [
      this.#clock.after(PATIENCE_MS, () => {
        isOverdue = true;
        known.isSlow = true;
        resolve();
      }),
      this.#clock.after(GIVE_UP_MS, () => limit.abort(new Error("it did not answer in time"))),
    ];
    const onAnswer = (reading: Reading): void => {
      known.answer = { reading, atMs: this.#clock.monotonicMs() };
      known.hasFailed = false;
    };
    const onFailure = (error: unknown): void => {
      if (!known.hasFailed) this.#log.warn("cannot read a node's metrics", { node: node.metadata.name, error });
      known.hasFailed = true;
    };
    void this.#ask(node, limit.signal)
      .then(onAnswer, onFailure)
      .then(() => {
        for (const cancel of timers) cancel();
        known.isSlow = isOverdue;
        known.waiting = undefined;
        resolve();
      });
    return promise;
  }
}

async function askKubelet(cluster: Cluster, node: Node, signal: AbortSignal): Promise<Reading> {
  const request = { method: "GET", path: "/stats/summary?only_cpu_and_memory=true" };
  const { response, socket } = await ask(kubeletOf(node, cluster), request, { cluster, signal });
  socket?.destroy();
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk;
    if (text.length > MAX_ANSWER_BYTES) throw new Error(`its answer is over ${MAX_ANSWER_BYTES} bytes`);
  }
  if (response.statusCode !== 200) throw new Error(`it answered ${response.statusCode}: ${text.slice(0, 200).trim()}`);
  return readingOf(JSON.parse(text));
}
