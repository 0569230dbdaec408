import { type Backoff, backoffMs, type Clock } from "../../../clock/clock.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { isGrpcError } from "../../../grpc/error.ts";

/** A failure that a pod's owner can mend. It becomes an Event, and a container's reason for waiting. */
export class Setback extends Error {
  override readonly name = "Setback";
  readonly reason: string;
  readonly backoff: Backoff;

  constructor(reason: string, message: string, backoff: Backoff = { initialMs: 500, maxMs: 30_000 }) {
    super(message);
    this.reason = reason;
    this.backoff = backoff;
  }
}

/** What the runtime said, without gRPC's preamble where that adds nothing. */
export function causeOf(error: unknown): string {
  return isGrpcError(error, "Unknown") ? error.details : messageOf(error);
}

export interface TasksOptions {
  clock: Clock;
  signal: AbortSignal;
  /** A task has ended, or may be tried again. */
  onChange(): void;
  /** For what is not a `Setback`. */
  onError(key: string, error: unknown): void;
}

const RETRY: Backoff = { initialMs: 100, maxMs: 10_000 };

/**
 * A pod's slow work, by key, so that its worker stays free to report and to cancel. Asking for a task that is under way,
 * or that failed and is backing off, does nothing: the worker just asks for all that its plan wants, each time.
 */
export class Tasks {
  readonly #options: TasksOptions;
  readonly #running = new Map<string, { done: Promise<void>; stop: AbortController; hurried: boolean }>();
  readonly #held = new Map<string, () => void>();
  readonly #failures = new Map<string, number>();

  constructor(options: TasksOptions) {
    this.#options = options;
  }

  run(key: string, task: (signal: AbortSignal) => Promise<void>): void {
    if (this.#running.has(key) || this.#held.has(key) || this.#options.signal.aborted) return;
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, this.#options.signal]);
    const done = task(signal)
      .then(
        () => void this.#failures.delete(key),
        (error: unknown) => (signal.aborted ? undefined : this.#hold(key, error)),
      )
      .then(() => {
        this.#running.delete(key);
        this.#options.onChange();
      });
    this.#running.set(key, { done, stop, hurried: false });
  }

  isRunningBesides(key: string): boolean {
    return this.#running.keys().some((other) => other !== key);
  }

  /** These three take the start of a key. */
  isRunning(prefix = ""): boolean {
    return this.#running.keys().some((key) => key.startsWith(prefix));
  }

  cancel(prefix: string): void {
    for (const [key, { stop }] of this.#running) if (key.startsWith(prefix)) stop.abort();
  }

  /** Ends a back-off, since what caused it may have changed. */
  hurry(prefix: string): void {
    for (const [key, running] of this.#running) if (key.startsWith(prefix)) running.hurried = true;
    for (const [key, cancelTimer] of this.#held) {
      if (!key.startsWith(prefix)) continue;
      cancelTimer();
      this.#held.delete(key);
    }
  }

  async close(): Promise<void> {
    this.cancel("");
    await Promise.all(this.#running.values().map(({ done }) => done));
    this.hurry("");
  }

  #hold(key: string, error: unknown): void {
    const { clock, onChange, onError } = this.#options;
    if (!(error instanceof Setback)) onError(key, error);
    const failures = (this.#failures.get(key) ?? 0) + 1;
    this.#failures.set(key, failures);
    if (this.#running.get(key)?.hurried) return;
    const cancelTimer = clock.after(backoffMs(error instanceof Setback ? error.backoff : RETRY, failures), () => {
      this.#held.delete(key);
      onChange();
    });
    this.#held.set(key, cancelTimer);
  }
}
