import { expect, test } from "vitest";
import { parseSchedule, ScheduleError } from "./schedule.ts";

test.each([
  ["5/15 * * * *", "minutes", [5, 20, 35, 50], false],
  ["10-20/5,59 * * * *", "minutes", [10, 15, 20, 59], false],
  ["1,,2 * * * *", "minutes", [1, 2], false],
  ["*/100 * * * *", "minutes", [0], false],
  ["0 */12 * * *", "hours", [0, 12], false],
  ["0 0 * JAN-mar *", "months", [1, 2, 3], false],
  ["0 0 * * fri,sun", "daysOfWeek", [5, 0], false],
  ["0 0 * * ?", "daysOfWeek", [0, 1, 2, 3, 4, 5, 6], true],
  ["0 0 * * 0-6", "daysOfWeek", [0, 1, 2, 3, 4, 5, 6], false],
  [" 0\t0 * * */1 ", "daysOfWeek", [0, 1, 2, 3, 4, 5, 6], true],
  ["@weekly", "daysOfWeek", [0], false],
])("%j has these %s", (text, field, values, isWildcard) => {
  expect(parseSchedule(text)[field]).toEqual({ values: new Set(values), isWildcard });
});

test.each([
  ["1h30m", 5_400_000],
  ["1.5h", 5_400_000],
  ["2500ms", 2000],
  ["0", 1000],
  ["-1h", 1000],
])("@every %s is an interval of whole seconds, and at least one", (duration, everyMs) => {
  expect(parseSchedule(`@every ${duration}`)).toEqual({ type: "interval", everyMs });
});

test("a time zone may come first", () => {
  expect(parseSchedule("CRON_TZ=Asia/Tokyo @daily")).toEqual({ ...parseSchedule("0 0 * * *"), timeZone: "Asia/Tokyo" });
});

test.each([
  ["* * * * * *", "needs 5 fields"],
  ["TZ=UTC", "needs 5 fields"],
  ["TZ=Mars/Olympus * * * * *", "not a time zone"],
  ["* * L * *", 'the day of month "L"'],
  ["* * 0 * *", "from 1 to 31"],
  ["* * * * 7", "from 0 to 6"],
  ["5-1 * * * *", "rising range"],
  ["60/5 * * * *", "the minute"],
  ["*/0 * * * *", "the minute"],
  ["*/1/2 * * * *", "the minute"],
  ["1-2-3 * * * *", "the minute"],
  ["@reboot", "@hourly"],
  ["@every 1d", "such as 90s"],
  ["@every 1", "such as 90s"],
  ["@every 9999999h", "such as 90s"],
])("%j is refused", (text, why) => {
  expect(() => parseSchedule(text)).toThrow(ScheduleError);
  expect(() => parseSchedule(text)).toThrow(why);
});
