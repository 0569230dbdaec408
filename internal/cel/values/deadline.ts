/**
 * A run blocks the event loop, and some work costs far less than it takes: comparing two deep lists costs 1. So all
 * that walks over values checks a deadline. Runs are synchronous, which lets one serve the whole process.
 */

const MAX_RUN_MS = 5000;
const CHECKS_BETWEEN_CLOCK_READS = 128;

/** Ends a run. Unlike a failure, `||` and `&&` cannot drop it. */
export class Cancelled extends Error {
  override readonly name = "Cancelled";
}

let deadlineMs = Number.POSITIVE_INFINITY;
let checks = 0;

/** A run within a run shares the outer one's deadline. */
export function withDeadline<T>(work: () => T): T {
  const outerMs = deadlineMs;
  deadlineMs = Math.min(outerMs, performance.now() + MAX_RUN_MS);
  try {
    return work();
  } finally {
    deadlineMs = outerMs;
  }
}

export function checkDeadline(): void {
  checks = (checks + 1) % CHECKS_BETWEEN_CLOCK_READS;
  if (checks === 0 && performance.now() > deadlineMs) throw new Cancelled("operation interrupted: it took too long");
}
