import { setImmediate } from "node:timers/promises";
import type { Clock } from "./clock.ts";

interface Timer {
  dueMs: number;
  callback: () => void;
}

/** A clock that moves only when a test moves it. */
export class FakeClock implements Clock {
  #wallOffsetMs: number;
  #elapsedMs = 0;
  readonly #timers = new Set<Timer>();

  constructor(startMs = Date.parse("2030-01-01T00:00:00Z")) {
    this.#wallOffsetMs = startMs;
  }

  get pendingTimers(): number {
    return this.#timers.size;
  }

  nowMs(): number {
    return this.#wallOffsetMs + this.#elapsedMs;
  }

  monotonicMs(): number {
    return this.#elapsedMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    const timer = { dueMs: this.#elapsedMs + Math.max(0, delayMs), callback };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  /** Fires the timers that fall due, in order, and lets promises settle after each. */
  async advance(deltaMs: number): Promise<void> {
    const targetMs = this.#elapsedMs + deltaMs;
    await setImmediate();
    for (let timer = this.#nextDue(targetMs); timer !== undefined; timer = this.#nextDue(targetMs)) {
      this.#timers.delete(timer);
      this.#elapsedMs = timer.dueMs;
      timer.callback();
      await setImmediate();
    }
    this.#elapsedMs = targetMs;
  }

  /** Steps the wall clock alone, as NTP or an operator would. */
  step(deltaMs: number): void {
    this.#wallOffsetMs += deltaMs;
  }

  #nextDue(byMs: number): Timer | undefined {
    let next: Timer | undefined;
    for (const timer of this.#timers) {
      if (timer.dueMs <= byMs && (next === undefined || timer.dueMs < next.dueMs)) next = timer;
    }
    return next;
  }
}
