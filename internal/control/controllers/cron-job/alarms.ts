import type { Clock } from "../../../clock/clock.ts";

// Timers count monotonic time, and nothing tells Node that the wall clock was set or that the host slept.
const LONGEST_SLEEP_MS = 60_000;

/** Wakes keys at times of the wall clock, with one timer for all of them and none while nothing waits. */
export class Alarms {
  readonly #clock: Clock;
  readonly #wake: (key: string) => void;
  readonly #dueMs = new Map<string, number>();
  #timer: { dueMs: number; cancel: () => void } | undefined;

  constructor(clock: Clock, wake: (key: string) => void) {
    this.#clock = clock;
    this.#wake = wake;
  }

  /** Replaces the key's alarm. Undefined leaves it without one. */
  set(key: string, dueMs: number | undefined): void {
    if (dueMs === undefined) this.#dueMs.delete(key);
    else this.#dueMs.set(key, dueMs);
    if (this.#dueMs.size === 0) this.clear();
    else if (dueMs !== undefined) this.#ringBy(dueMs);
  }

  clear(): void {
    this.#dueMs.clear();
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #ringBy(wallMs: number): void {
    const delayMs = Math.min(wallMs - this.#clock.nowMs(), LONGEST_SLEEP_MS);
    const dueMs = this.#clock.monotonicMs() + delayMs;
    if (this.#timer !== undefined && this.#timer.dueMs <= dueMs) return;
    this.#timer?.cancel();
    this.#timer = { dueMs, cancel: this.#clock.after(delayMs, () => this.#ring()) };
  }

  #ring(): void {
    this.#timer = undefined;
    const nowMs = this.#clock.nowMs();
    for (const [key, dueMs] of this.#dueMs) {
      if (dueMs > nowMs) this.#ringBy(dueMs);
      else if (this.#dueMs.delete(key)) this.#wake(key);
    }
  }
}
