import type { CronJob } from "../../../api/generated/batch-v1.ts";
import { formatTime, timeMs } from "../../../api/time.ts";
import type { Occurrence } from "../../../client/event-recorder.ts";
import { lastRunMs, nextRunMs } from "../../../cron/runs.ts";
import { parseSchedule, type Schedule, ScheduleError } from "../../../cron/schedule.ts";
import { isTimeZone, offsetsOf } from "../../../cron/time-zone.ts";

export interface Timetable {
  /** The run to start now. Of several that were missed, it is the last. */
  dueMs?: number;
  nextMs?: number;
  warning?: Occurrence;
}

const MANY_MISSED = 100;

export function timetableOf({ metadata, spec, status }: CronJob, nowMs: number): Timetable {
  const warning = (reason: string, message: string): Occurrence => ({ type: "Warning", reason, message });
  // The server refuses both faults, but may hold a CronJob that another version let in.
  if (spec.timeZone && !isTimeZone(spec.timeZone)) {
    return { warning: warning("UnknownTimeZone", `invalid timeZone: ${JSON.stringify(spec.timeZone)}`) };
  }
  let schedule: Schedule;
  try {
    schedule = parseSchedule(spec.schedule);
  } catch (error) {
    if (!(error instanceof ScheduleError)) throw error;
    return {
      warning: warning(
        "UnparseableSchedule",
        `unparseable schedule: ${JSON.stringify(spec.schedule)} : ${error.message}`,
      ),
    };
  }
  const offsetAt = offsetsOf((schedule.type === "calendar" && schedule.timeZone) || spec.timeZone || "Local");
  const after = (ms: number | undefined) => (ms === undefined ? undefined : nextRunMs(schedule, offsetAt, ms));
  // Counting from the last run means that none is repeated when the clock is set back.
  const sinceMs = timeMs(status.lastScheduleTime ?? metadata.creationTimestamp);
  const lastMs = lastRunMs(schedule, offsetAt, sinceMs, nowMs);
  const nextMs = after(lastMs ?? sinceMs);
  const notBeforeMs = nowMs - (spec.startingDeadlineSeconds ?? Infinity) * 1000;
  if (lastMs === undefined || lastMs < notBeforeMs) return { nextMs };

  // An estimate, from the gap between the first two.
  const firstMs = after(Math.max(sinceMs, notBeforeMs)) ?? nowMs;
  const missed = Math.floor((nowMs - firstMs) / ((after(firstMs) ?? Infinity) - firstMs)) + 1;
  if (missed <= MANY_MISSED) return { dueMs: lastMs, nextMs };
  const advice = "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew";
  return { dueMs: lastMs, nextMs, warning: warning("TooManyMissedTimes", advice) };
}

/** RFC 3339, in the CronJob's `timeZone`. */
export function formatRunTime({ spec }: CronJob, runMs: number): string {
  const offsetMs = offsetsOf(spec.timeZone || "UTC")(runMs);
  if (offsetMs === 0) return formatTime(runMs);
  const offset = `${offsetMs < 0 ? "-" : "+"}${formatTime(Math.abs(offsetMs)).slice(11, 16)}`;
  return formatTime(runMs + offsetMs).replace("Z", offset);
}
