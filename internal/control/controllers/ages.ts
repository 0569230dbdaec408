import { timeMs } from "../../api/time.ts";
import type { Clock } from "../../clock/clock.ts";

export type AgeOf = (timestamp: string) => number;

/**
 * How long ago timestamps were, in milliseconds. The wall clock is asked once, when a timestamp is first seen, and the
 * monotonic clock from then on. So a step of the wall clock neither ends a wait early nor stretches it.
 */
export class Ages {
  readonly #clock: Clock;
  readonly #originsMs = new Map<string, Map<string, number>>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** For one reconcile of one key. A timestamp that it does not ask about is forgotten. */
  of(key: string): AgeOf {
    const known = this.#originsMs.get(key);
    const asked = new Map<string, number>();
    const [nowMs, monotonicMs] = [this.#clock.nowMs(), this.#clock.monotonicMs()];
    this.forget(key);
    return (timestamp) => {
      const originMs = known?.get(timestamp) ?? monotonicMs - Math.max(0, nowMs - timeMs(timestamp));
      this.#originsMs.set(key, asked.set(timestamp, originMs));
      return monotonicMs - originMs;
    };
  }

  forget(key: string): void {
    this.#originsMs.delete(key);
  }
}
