/** Time as a dependency, so that tests advance it instead of sleeping. */
export interface Clock {
  /** Wall time, for timestamps that others read. It can step: never measure a time-out with it. */
  nowMs(): number;
  monotonicMs(): number;
  /** Calls back once after a monotonic delay of any length. Returns a function that cancels it. */
  after(delayMs: number, callback: () => void): () => void;
}

// setTimeout fires at once when given more than this, which is under 25 days.
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  nowMs: () => Date.now(),
  monotonicMs: () => performance.now(),
  after(delayMs, callback) {
    let timer: NodeJS.Timeout;
    const arm = (remainingMs: number): void => {
      timer =
        remainingMs > MAX_TIMER_MS
          ? setTimeout(arm, MAX_TIMER_MS, remainingMs - MAX_TIMER_MS)
          : setTimeout(callback, Math.max(0, remainingMs));
    };
    arm(delayMs);
    return () => clearTimeout(timer);
  },
};

/** Resolves after the delay, or rejects with the signal's reason. */
export function sleep(clock: Clock, delayMs: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const onAbort = (): void => {
      cancel();
      reject(signal.reason);
    };
    const cancel = clock.after(delayMs, () => {
      signal.removeEventListener("abort", onAbort);
      resolve();
    });
    signal.addEventListener("abort", onAbort, { once: true });
  });
}

export interface Backoff {
  initialMs: number;
  maxMs: number;
}

/** The delay after the given number of failures in a row: it doubles from the first on. */
export function backoffMs({ initialMs, maxMs }: Backoff, failures: number): number {
  return Math.min(maxMs, initialMs * 2 ** Math.max(0, failures - 1));
}
