import { type Clock, sleep } from "../clock/clock.ts";

export const LULL_MS = 20;
export const LONGEST_WAIT_MS = 1000;
const MOST_BUSY_SHARE = 0.3;

/** How long the event loop has been at work in all. */
export function loopBusyMs(): number {
  return performance.eventLoopUtilization().active;
}

/** Holds work back until the process has little else to do, or for a second at most. A start's urgent work goes first. */
export async function untilLull(clock: Clock, signal: AbortSignal, busyMs = loopBusyMs): Promise<void> {
  const giveUpMs = clock.monotonicMs() + LONGEST_WAIT_MS;
  while (clock.monotonicMs() < giveUpMs) {
    const beforeMs = busyMs();
    await sleep(clock, LULL_MS, signal);
    if (busyMs() - beforeMs < LULL_MS * MOST_BUSY_SHARE) return;
  }
}
