import type { CalendarSchedule, Schedule } from "./schedule.ts";
import type { OffsetAt } from "./time-zone.ts";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
// The 29th of February can be eight years away. A date that is further away does not exist.
const HORIZON_MS = 9 * 366 * DAY_MS;

/**
 * The first run after a moment, or undefined if there never is one. A run is any minute at which the zone's clocks
 * show a matching time: one that a change of offset skips does not happen, and one that it repeats happens twice.
 */
export function nextRunMs(schedule: Schedule, offsetAt: OffsetAt, afterMs: number): number | undefined {
  if (schedule.type === "interval") return afterMs + schedule.everyMs;
  let fromMs = startOf(MINUTE_MS, afterMs) + MINUTE_MS;
  for (;;) {
    const offsetMs = offsetAt(fromMs);
    const localMs = firstMatchMs(schedule, fromMs + offsetMs);
    if (localMs === undefined) return undefined;
    const runMs = localMs - offsetMs;
    const untilMs = Math.min(runMs, fromMs + DAY_MS);
    if (offsetAt(untilMs) !== offsetMs) fromMs = firstChangeMs(offsetAt, fromMs, untilMs);
    else if (untilMs === runMs) return runMs;
    // A change of offset that is over a day from both ends cannot bring a match between them.
    else fromMs = Math.max(untilMs, runMs - DAY_MS);
  }
}

/** The last run after one moment and up to another. It costs little however many runs lie between. */
export function lastRunMs(
  schedule: Schedule,
  offsetAt: OffsetAt,
  afterMs: number,
  untilMs: number,
): number | undefined {
  if (schedule.type === "interval") {
    const sinceMs = startOf(schedule.everyMs, untilMs - afterMs);
    return sinceMs > 0 ? afterMs + sinceMs : undefined;
  }
  let lastMs: number | undefined;
  // No run lies after `highMs` and up to `untilMs`. The first look is at the whole span, which mostly has one run or none.
  for (let lowMs = afterMs, highMs = untilMs; lowMs < highMs; ) {
    const middleMs = lastMs === undefined ? lowMs : Math.floor((lowMs + highMs) / 2);
    const runMs = nextRunMs(schedule, offsetAt, middleMs) ?? Infinity;
    if (runMs > highMs) highMs = middleMs;
    else lowMs = lastMs = runMs;
  }
  return lastMs;
}

/** On a calendar without offsets. */
function firstMatchMs(schedule: CalendarSchedule, fromMs: number): number | undefined {
  const minutesOfDay = (notBefore: number): number | undefined => {
    for (let minute = notBefore; minute < 24 * 60; minute++) {
      if (schedule.hours.values.has(Math.floor(minute / 60)) && schedule.minutes.values.has(minute % 60)) return minute;
    }
    return undefined;
  };
  if (minutesOfDay(0) === undefined) return undefined;
  for (let dayMs = startOf(DAY_MS, fromMs); dayMs < fromMs + HORIZON_MS; dayMs += DAY_MS) {
    if (!matchesDay(schedule, new Date(dayMs))) continue;
    const minute = minutesOfDay(Math.max(0, Math.ceil((fromMs - dayMs) / MINUTE_MS)));
    if (minute !== undefined) return dayMs + minute * MINUTE_MS;
  }
  return undefined;
}

function matchesDay({ months, daysOfMonth, daysOfWeek }: CalendarSchedule, day: Date): boolean {
  const [byMonth, byWeek] = [daysOfMonth.values.has(day.getUTCDate()), daysOfWeek.values.has(day.getUTCDay())];
  const needsBoth = daysOfMonth.isWildcard || daysOfWeek.isWildcard;
  return months.values.has(day.getUTCMonth() + 1) && (needsBoth ? byMonth && byWeek : byMonth || byWeek);
}

function firstChangeMs(offsetAt: OffsetAt, fromMs: number, changedMs: number): number {
  const offsetMs = offsetAt(fromMs);
  let [lowMs, highMs] = [fromMs, changedMs];
  while (highMs - lowMs > MINUTE_MS) {
    const middleMs = lowMs + Math.max(MINUTE_MS, startOf(MINUTE_MS, (highMs - lowMs) / 2));
    if (offsetAt(middleMs) === offsetMs) lowMs = middleMs;
    else highMs = middleMs;
  }
  return highMs;
}

function startOf(unitMs: number, ms: number): number {
  return Math.floor(ms / unitMs) * unitMs;
}
