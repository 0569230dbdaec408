import { setImmediate } from "node:timers/promises";
import { hasReason } from "../api/status.ts";
import { type Backoff, backoffMs, type Clock } from "../clock/clock.ts";
import { untilAborted } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import type { QueueMeter } from "./work-queue-metrics.ts";

export interface Result {
  requeueAfterMs?: number;
}

/** Brings the world in line for one key, from current state. Throw to be retried; return a delay to look again. */
export type Reconcile = (key: string, signal: AbortSignal) => Promise<Result | undefined>;

export interface WorkQueueOptions {
  clock: Clock;
  log: Logger;
  /** How many keys may be reconciled at once. One key never is twice at once. */
  workers?: number;
  backoff?: Backoff;
  meter?: QueueMeter;
}

const DEFAULT_WORKERS = 5;
const DEFAULT_BACKOFF: Backoff = { initialMs: 5, maxMs: 300_000 };

/** Keys that need a look. A key added many times is reconciled once, and again if it was added meanwhile. */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  /** With when each was added. */
  readonly #waiting = new Map<string, number>();
  readonly #startedMs = new Map<string, number>();
  readonly #active = new Map<string, Promise<void>>();
  readonly #delayed = new Map<string, { dueMs: number; cancel: () => void }>();
  readonly #failures = new Map<string, number>();
  #running: { reconcile: Reconcile; signal: AbortSignal } | undefined;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  add(key: string): void {
    if (this.#waiting.has(key)) return;
    this.#waiting.set(key, this.#options.clock.monotonicMs());
    this.#options.meter?.added();
    this.#dispatch();
  }

  /** Of several delays for one key, the one that ends first holds. */
  addAfter(key: string, delayMs: number): void {
    if (this.#running?.signal.aborted) return;
    const { clock } = this.#options;
    const dueMs = clock.monotonicMs() + delayMs;
    const pending = this.#delayed.get(key);
    if (pending !== undefined && pending.dueMs <= dueMs) return;
    pending?.cancel();
    const cancel = clock.after(delayMs, () => {
      this.#delayed.delete(key);
      this.add(key);
    });
    this.#delayed.set(key, { dueMs, cancel });
  }

  /** For a key that has nothing left to wait for. */
  cancelDelay(key: string): void {
    this.#delayed.get(key)?.cancel();
    this.#delayed.delete(key);
  }

  /** Reconciles until the signal aborts, then waits for the work under way. */
  async run(reconcile: Reconcile, signal: AbortSignal): Promise<void> {
    const { clock, meter } = this.#options;
    using _ = meter?.track(() => ({
      depth: this.#waiting.size,
      workingMs: Array.from(this.#startedMs.values(), (startedMs) => clock.monotonicMs() - startedMs),
    }));
    this.#running = { reconcile, signal };
    this.#dispatch();
    await untilAborted(signal);
    for (const { cancel } of this.#delayed.values()) cancel();
    await Promise.all(this.#active.values());
  }

  #dispatch(): void {
    if (this.#running === undefined || this.#running.signal.aborted) return;
    for (const key of this.#waiting.keys()) {
      if (this.#active.size >= (this.#options.workers ?? DEFAULT_WORKERS)) return;
      if (!this.#active.has(key)) this.#active.set(key, this.#work(key, this.#running.reconcile, this.#running.signal));
    }
  }

  async #work(key: string, reconcile: Reconcile, signal: AbortSignal): Promise<void> {
    // Lets a burst of changes land first, and keeps calls that need no I/O from starving the event loop.
    await setImmediate();
    const { clock, meter } = this.#options;
    const startedMs = clock.monotonicMs();
    meter?.waited(startedMs - (this.#waiting.get(key) ?? startedMs));
    this.#startedMs.set(key, startedMs);
    this.#waiting.delete(key);
    try {
      const result = signal.aborted ? undefined : await reconcile(key, signal);
      this.#failures.delete(key);
      if (result?.requeueAfterMs !== undefined) this.addAfter(key, result.requeueAfterMs);
    } catch (error) {
      if (!signal.aborted) this.#retry(key, error);
    }
    meter?.worked(clock.monotonicMs() - startedMs);
    this.#startedMs.delete(key);
    this.#active.delete(key);
    this.#dispatch();
  }

  #retry(key: string, error: unknown): void {
    const { log, meter, backoff = DEFAULT_BACKOFF } = this.#options;
    meter?.retried();
    const failures = (this.#failures.get(key) ?? 0) + 1;
    this.#failures.set(key, failures);
    // These come of acting on a cache that lags, and pass by themselves.
    const isRace = hasReason(error, "Conflict", "NotFound", "AlreadyExists") && failures < 10;
    log[isRace ? "debug" : "warn"]("will retry", { key, error });
    this.addAfter(key, backoffMs(backoff, failures));
  }
}
