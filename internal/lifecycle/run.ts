import { setMaxListeners } from "node:events";
import { type Backoff, backoffMs, type Clock, sleep } from "../clock/clock.ts";
import type { Logger } from "../log/logger.ts";

/** A component's whole life: it resolves after the signal aborts, and rejects when it cannot go on. */
export type Part = (signal: AbortSignal) => Promise<void>;

/**
 * Runs the parts side by side until all have ended. One failure stops the rest and is thrown,
 * since a server that looks healthy with a part missing hides the fault.
 */
export async function runAll(parts: readonly Part[], signal: AbortSignal): Promise<void> {
  const failure = new AbortController();
  const running = AbortSignal.any([signal, failure.signal]);
  // Every wait of every part listens to this one signal.
  setMaxListeners(0, running);
  await Promise.all(
    parts.map(async (part) => {
      try {
        await part(running);
      } catch (error) {
        if (!running.aborted) failure.abort(error);
      }
    }),
  );
  failure.signal.throwIfAborted();
}

export function untilAborted(signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => signal.addEventListener("abort", () => resolve(), { once: true }));
}

/** Settles as the promise does, unless the signal aborts first. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    else signal.addEventListener("abort", onAbort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", onAbort));
  });
}

export interface RetryOptions {
  /** The log line for a failed attempt, such as "cannot register the node". */
  failure: string;
  clock: Clock;
  log: Logger;
  signal: AbortSignal;
  backoff?: Backoff;
}

const DEFAULT_BACKOFF: Backoff = { initialMs: 100, maxMs: 30_000 };

/** Tries until an attempt succeeds. Rejects only with the signal's reason. */
export async function retry<T>(attempt: () => Promise<T>, options: RetryOptions): Promise<T> {
  const { clock, log, signal, backoff = DEFAULT_BACKOFF } = options;
  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      signal.throwIfAborted();
      log.warn(options.failure, { error });
    }
    await sleep(clock, backoffMs(backoff, failures), signal);
  }
}

/** As Promise.all, but it rejects only once all have ended, so that none outlives its caller. */
export async function allEnded<T>(calls: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(calls);
  return Promise.all(calls);
}
