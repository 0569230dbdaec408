import { parseDurationMs } from "../api/duration.ts";
import { isTimeZone } from "./time-zone.ts";

/** A CronJob's schedule: times on the calendar, or a fixed interval. */
export type Schedule = CalendarSchedule | { type: "interval"; everyMs: number };

export interface CalendarSchedule {
  type: "calendar";
  minutes: Field;
  hours: Field;
  daysOfMonth: Field;
  months: Field;
  /** Sunday is 0. */
  daysOfWeek: Field;
  /** From a `TZ=` or `CRON_TZ=` in front. */
  timeZone?: string;
}

export interface Field {
  values: ReadonlySet<number>;
  /** Written as `*`. A day must match both day fields if either is a wildcard, and else only one of them. */
  isWildcard: boolean;
}

export class ScheduleError extends Error {
  override readonly name = "ScheduleError";
}

/** Throws a `ScheduleError` that says what is wrong. */
export function parseSchedule(text: string): Schedule {
  const [prefix, timeZone] = /^(?:CRON_)?TZ=([^ ]*) /.exec(text) ?? [];
  if (timeZone && timeZone !== "Local" && !isTimeZone(timeZone)) {
    throw new ScheduleError("its TZ is not a time zone such as Europe/Paris");
  }
  const rest = prefix === undefined ? text : text.slice(prefix.length).trim();
  if (rest.startsWith(EVERY)) return { type: "interval", everyMs: parseInterval(rest.slice(EVERY.length)) };
  const fields = (rest.startsWith("@") ? expand(rest) : rest).match(/\S+/g) ?? [];
  if (fields.length !== 5) {
    throw new ScheduleError(
      `needs 5 fields (minute, hour, day of month, month, day of week), but has ${fields.length}`,
    );
  }
  const [minutes = "", hours = "", daysOfMonth = "", months = "", daysOfWeek = ""] = fields;
  return {
    type: "calendar",
    minutes: parseField(minutes, { name: "minute", min: 0, max: 59 }),
    hours: parseField(hours, { name: "hour", min: 0, max: 23 }),
    daysOfMonth: parseField(daysOfMonth, { name: "day of month", min: 1, max: 31 }),
    months: parseField(months, { name: "month", min: 1, max: 12, words: MONTHS }),
    daysOfWeek: parseField(daysOfWeek, { name: "day of week", min: 0, max: 6, words: WEEKDAYS }),
    ...(timeZone === undefined ? {} : { timeZone: timeZone || "UTC" }),
  };
}

const EVERY = "@every ";
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const SHORTHANDS = new Map([
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
  ["@monthly", "0 0 1 * *"],
  ["@weekly", "0 0 * * 0"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@hourly", "0 * * * *"],
]);

function expand(shorthand: string): string {
  const fields = SHORTHANDS.get(shorthand);
  if (fields !== undefined) return fields;
  throw new ScheduleError(`the shorthands are ${[...SHORTHANDS.keys()].join(", ")} and @every <duration>`);
}

interface Unit {
  name: string;
  min: number;
  max: number;
  /** The names of its values, from `min` on. */
  words?: string[];
}

function parseField(text: string, unit: Unit): Field {
  const values = new Set<number>();
  let isWildcard = false;
  for (const item of new Set(text.split(",").filter((it) => it !== ""))) {
    const range = parseRange(item, unit);
    for (let value = range.first; value <= range.last; value += range.step) values.add(value);
    isWildcard ||= range.isWildcard;
  }
  return { values, isWildcard };
}

function parseRange(item: string, { name, min, max, words = [] }: Unit) {
  const [span = "", stepText, ...moreSteps] = item.split("/");
  const [from = "", to, ...moreEnds] = span.split("-");
  const read = (word: string) =>
    words.includes(word.toLowerCase()) ? min + words.indexOf(word.toLowerCase()) : numberOf(word);
  const isAll = from === "*" || from === "?";
  const step = numberOf(stepText ?? "1");
  const first = isAll ? min : read(from);
  // `5/15` runs on to the end of the unit.
  const last = isAll || (to === undefined && stepText !== undefined) ? max : read(to ?? from);
  const isWellFormed = moreSteps.length === 0 && (isAll || moreEnds.length === 0);
  if (isWellFormed && step > 0 && min <= first && first <= last && last <= max) {
    return { first, last, step, isWildcard: isAll && step === 1 };
  }
  throw new ScheduleError(
    `the ${name} ${JSON.stringify(item.slice(0, 32))} must be *, a number from ${min} to ${max} or a rising range ` +
      "of them, with an optional step as in */2",
  );
}

function numberOf(text: string): number {
  return /^\+?\d+$/.test(text) && Number(text) < 2 ** 63 ? Number(text) : Number.NaN;
}

/** A duration such as `1h30m`, cut to whole seconds and at least one. */
function parseInterval(text: string): number {
  const totalMs = parseDurationMs(text);
  if (totalMs === undefined) throw new ScheduleError("@every needs a duration such as 90s or 1h30m");
  return Math.max(1, Math.floor(totalMs / 1000)) * 1000;
}
