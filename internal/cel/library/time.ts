import { DURATION, INT, STRING, TIMESTAMP } from "../types.ts";
import { Duration, offsetSecondsOf, Timestamp } from "../values/time.ts";
import { fail } from "../values/values.ts";
import { fn, method, type Overload } from "./overload.ts";

const DAY_MS = 86_400_000;
const MAX_CACHED_ZONES = 64;

/** Each reads a date whose UTC fields show the local time. */
const CALENDAR_FIELDS: Record<string, (local: Date) => number> = {
  getFullYear: (local) => local.getUTCFullYear(),
  getMonth: (local) => local.getUTCMonth(),
  getDayOfYear: (local) => Math.round((local.getTime() - new Date(local).setUTCMonth(0, 1)) / DAY_MS),
  getDayOfMonth: (local) => local.getUTCDate() - 1,
  getDate: (local) => local.getUTCDate(),
  getDayOfWeek: (local) => local.getUTCDay(),
  getHours: (local) => local.getUTCHours(),
  getMinutes: (local) => local.getUTCMinutes(),
  getSeconds: (local) => local.getUTCSeconds(),
  getMilliseconds: (local) => local.getUTCMilliseconds(),
};

const UNIT_NANOS = { getHours: 3600e9, getMinutes: 60e9, getSeconds: 1e9, getMilliseconds: 1e6 };

export const TIME_FUNCTIONS: Overload[] = [
  fn("_+_", [DURATION, DURATION], DURATION, (a, b) => new Duration(a.nanos + b.nanos)),
  fn("_+_", [TIMESTAMP, DURATION], TIMESTAMP, (time, span) => new Timestamp(time.nanos + span.nanos, time.zone)),
  fn("_+_", [DURATION, TIMESTAMP], TIMESTAMP, (span, time) => new Timestamp(time.nanos + span.nanos, time.zone)),
  fn("_-_", [DURATION, DURATION], DURATION, (a, b) => new Duration(a.nanos - b.nanos)),
  fn("_-_", [TIMESTAMP, DURATION], TIMESTAMP, (time, span) => new Timestamp(time.nanos - span.nanos, time.zone)),
  fn("_-_", [TIMESTAMP, TIMESTAMP], DURATION, (a, b) => new Duration(a.nanos - b.nanos)),
  ...Object.entries(CALENDAR_FIELDS).flatMap(([name, read]) => [
    method(name, [TIMESTAMP], INT, (time) => BigInt(read(localDate(time, "UTC")))),
    method(name, [TIMESTAMP, STRING], INT, (time, zone) => BigInt(read(localDate(time, zone)))),
  ]),
  ...Object.entries(UNIT_NANOS).map(([name, unit]) => method(name, [DURATION], INT, (it) => it.nanos / BigInt(unit))),
];

function localDate(time: Timestamp, zone: string): Date {
  const epochMs = Number(time.epochSeconds) * 1000 + Number(time.fractionNanos / 1_000_000n);
  const offsetSeconds =
    zone === "" || zone === "UTC" ? 0 : (offsetSecondsOf(zone) ?? namedOffsetSeconds(zone, epochMs));
  return new Date(epochMs + offsetSeconds * 1000);
}

const zoneFormats = new Map<string, Intl.DateTimeFormat>();

function namedOffsetSeconds(timeZone: string, epochMs: number): number {
  let format = zoneFormats.get(timeZone);
  try {
    format ??= new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  } catch {
    return fail(`unknown time zone ${timeZone}`);
  }
  if (zoneFormats.size >= MAX_CACHED_ZONES) zoneFormats.clear();
  zoneFormats.set(timeZone, format);
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(epochMs)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}
