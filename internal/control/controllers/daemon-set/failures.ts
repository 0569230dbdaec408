import { type Backoff, backoffMs, type Clock } from "../../../clock/clock.ts";

const BACKOFF: Backoff = { initialMs: 1000, maxMs: 900_000 };
const FORGET_AFTER_MS = 2 * BACKOFF.maxMs;

/** Slows the replacing of one DaemonSet's pods on a node that fails each at once, as one short of disk does. */
export class Failures {
  readonly #clock: Clock;
  readonly #byNode = new Map<string, { count: number; atMs: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** How long a failed pod on this node must stay. Zero also counts one more replacement. */
  admit(nodeName: string): number {
    const nowMs = this.#clock.monotonicMs();
    for (const [name, { atMs }] of this.#byNode) {
      if (nowMs - atMs > FORGET_AFTER_MS) this.#byNode.delete(name);
    }
    const last = this.#byNode.get(nodeName);
    const waitMs = last === undefined ? 0 : last.atMs + backoffMs(BACKOFF, last.count) - nowMs;
    if (waitMs > 0) return waitMs;
    this.#byNode.set(nodeName, { count: (last?.count ?? 0) + 1, atMs: nowMs });
    return 0;
  }
}
