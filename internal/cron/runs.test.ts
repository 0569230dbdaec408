import { expect, test } from "vitest";
import { formatTime } from "../api/time.ts";
import { lastRunMs, nextRunMs } from "./runs.ts";
import { parseSchedule } from "./schedule.ts";
import { offsetsOf } from "./time-zone.ts";

const shown = (ms) => ms && formatTime(ms).slice(0, 16);
const at = (text) => Date.parse(`${text}Z`);

test.each([
  ["is after the moment, never at it", "*/15 * * * *", "UTC", "2030-01-01T00:15", "2030-01-01T00:30"],
  ["takes either day field when both are set", "0 0 13 * fri", "UTC", "2030-01-01T00:00", "2030-01-04T00:00"],
  ["waits for a leap year", "0 0 29 2 *", "UTC", "2096-03-01T00:00", "2104-02-29T00:00"],
  ["never comes on a date that does not exist", "0 0 30 2 *", "Europe/Paris", "2030-01-01T00:00", undefined],
  ["follows an offset of minutes", "0 9 * * *", "Asia/Kathmandu", "2030-01-01T00:00", "2030-01-01T03:15"],
  ["uses the offset at the run", "0 12 1 7 *", "America/New_York", "2030-01-01T00:00", "2030-07-01T16:00"],
  ["skips a time that the clocks skip", "30 2 * * *", "Europe/Paris", "2030-03-30T12:00", "2030-04-01T00:30"],
  ["runs a repeated time", "30 2 * * *", "Europe/Paris", "2030-10-26T12:00", "2030-10-27T00:30"],
  ["runs it again", "30 2 * * *", "Europe/Paris", "2030-10-27T00:30", "2030-10-27T01:30"],
  ["runs it again in a yearly schedule", "30 2 27 10 *", "Europe/Paris", "2030-10-27T00:30", "2030-10-27T01:30"],
  ["counts an interval from the moment", "@every 90m", "UTC", "2030-01-01T00:07", "2030-01-01T01:37"],
])("the next run %s", (_name, schedule, zone, after, next) => {
  expect(shown(nextRunMs(parseSchedule(schedule), offsetsOf(zone), at(after)))).toBe(next);
});

test.each([
  ["* * * * *", "1970-01-01T00:00", "2030-06-01T10:20:30", "2030-06-01T10:20"],
  ["* 9-16 * * mon-fri", "2029-01-01T00:00", "2030-06-02T12:00", "2030-05-31T16:59"],
  ["0 0 * * *", "2030-01-01T00:00", "2030-01-02T00:00", "2030-01-02T00:00"],
  ["0 0 * * *", "2030-01-01T00:00", "2030-01-01T23:59", undefined],
  ["0 0 * * *", "2031-01-01T00:00", "2030-01-01T00:00", undefined],
  ["@every 1h", "2030-01-01T00:07", "2030-01-02T05:00", "2030-01-02T04:07"],
  ["@every 1h", "2031-01-01T00:00", "2030-01-01T00:00", undefined],
])("the last run of %s after %s and up to %s is %s", (schedule, after, until, last) => {
  expect(shown(lastRunMs(parseSchedule(schedule), offsetsOf("UTC"), at(after), at(until)))).toBe(last);
});

test.each([
  { zone: "Australia/Lord_Howe", from: "2030-04-05T12:00" },
  { zone: "America/Santiago", from: "2030-09-06T12:00" },
  { zone: "Pacific/Apia", from: "2011-12-28T12:00" },
])("gives each minute that the clocks of $zone show, across a change of offset", ({ zone, from }) => {
  const [schedule, offsetAt] = [parseSchedule("15,45 0-2 * * *"), offsetsOf(zone)];
  const quarters = Array.from({ length: 4 * 96 }, (_, index) => at(from) + (index + 1) * 900_000);
  const expected = quarters.filter((ms) => /T0[0-2]:[14]5/.test(formatTime(ms + offsetAt(ms))));
  expect(offsetAt(quarters[0])).not.toBe(offsetAt(quarters.at(-1)));
  expect([at(from), ...expected.slice(0, -1)].map((ms) => nextRunMs(schedule, offsetAt, ms))).toEqual(expected);
});
