import { type Clock, sleep } from "../../clock/clock.ts";
import { nextRunMs } from "../../cron/runs.ts";
import type { Schedule } from "../../cron/schedule.ts";
import { offsetsOf } from "../../cron/time-zone.ts";

/** Runs a task at each time of the schedule, in the host's zone unless it names one. Runs that are missed are left out. */
export async function runOnSchedule(
  { schedule, clock, task }: { schedule: Schedule; clock: Clock; task: () => Promise<void> },
  signal: AbortSignal,
): Promise<void> {
  const offsetAt = offsetsOf((schedule.type === "calendar" && schedule.timeZone) || "Local");
  for (let dueMs = 0; ; ) {
    // A timer may end a moment before the wall clock gets there, which must not bring the same run twice.
    const nowMs = clock.nowMs();
    const isEarly = nowMs < dueMs && dueMs - nowMs < 60_000 && schedule.type === "calendar";
    const nextMs = nextRunMs(schedule, offsetAt, isEarly ? dueMs : nowMs);
    if (nextMs === undefined) return;
    dueMs = nextMs;
    await sleep(clock, dueMs - nowMs, signal).catch(() => {});
    if (signal.aborted) return;
    await task();
  }
}
