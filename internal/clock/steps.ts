import { type Clock, sleep } from "./clock.ts";

/** Less than this is drift. */
export const CLOCK_STEP_MS = 30_000;
const CHECK_INTERVAL_MS = 10_000;

/** Calls back soon after the wall clock is set, or the host wakes from sleep. No timer notices either. */
export async function watchClockSteps(clock: Clock, onStep: () => void, signal: AbortSignal): Promise<void> {
  const offsetMs = (): number => clock.nowMs() - clock.monotonicMs();
  for (let knownMs = offsetMs(); ; ) {
    await sleep(clock, CHECK_INTERVAL_MS, signal);
    if (Math.abs(offsetMs() - knownMs) <= CLOCK_STEP_MS) continue;
    knownMs = offsetMs();
    onStep();
  }
}
