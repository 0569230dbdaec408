import { expect, test } from "vitest";
import { formatTime } from "../../../api/time.ts";
import { planRun, planStatus } from "./plan.ts";
import { formatRunTime, timetableOf } from "./timetable.ts";

const at = (time) => Date.parse(`2030-01-01T${time}Z`);
const shown = (ms) => ms && formatTime(ms).slice(11, 16);
const cronJobOf = (spec = {}, status = {}) => ({
  metadata: { name: "tick", creationTimestamp: formatTime(at("00:30")) },
  spec: { schedule: "0 * * * *", timeZone: "UTC", jobTemplate: { metadata: {} }, ...spec },
  status,
});

test.each([
  { name: "nothing is due before the first run", now: "00:59", next: "01:00" },
  { name: "a run is due at its time", now: "01:00", due: "01:00", next: "02:00" },
  { name: "the last of those missed is due", now: "05:10", due: "05:00", next: "06:00" },
  {
    name: "a run within the deadline is due",
    now: "05:10",
    spec: { startingDeadlineSeconds: 600 },
    due: "05:00",
    next: "06:00",
  },
  { name: "a run past the deadline is not", now: "05:11", spec: { startingDeadlineSeconds: 600 }, next: "06:00" },
  { name: "a clock that is set back repeats none", now: "02:00", last: "04:00", next: "05:00" },
  { name: "a zone in the schedule wins", now: "01:00", spec: { schedule: "TZ=Asia/Kolkata 0 * * * *" }, next: "01:30" },
  { name: "100 missed runs pass", now: "02:10", spec: { schedule: "* * * * *" }, due: "02:10", next: "02:11" },
  {
    name: "101 are warned of",
    now: "02:11",
    spec: { schedule: "* * * * *" },
    due: "02:11",
    next: "02:12",
    reason: "TooManyMissedTimes",
  },
  { name: "an unknown zone is warned of", now: "01:00", spec: { timeZone: "Mars/Olympus" }, reason: "UnknownTimeZone" },
  { name: "so is a bad schedule", now: "01:00", spec: { schedule: "soon" }, reason: "UnparseableSchedule" },
])("$name", ({ now, spec, last, due, next, reason }) => {
  const { dueMs, nextMs, warning } = timetableOf(
    cronJobOf(spec, { lastScheduleTime: last && formatTime(at(last)) }),
    at(now),
  );
  expect([shown(dueMs), shown(nextMs), warning?.reason]).toEqual([due, next, reason]);
});

test("a run's time is written in the CronJob's zone", () => {
  expect(formatRunTime(cronJobOf({ timeZone: "America/St_Johns" }), at("01:00"))).toBe("2029-12-31T21:30:00-03:30");
});

const started = () => {
  const { metadata } = planRun(cronJobOf(), [], at("01:00")).start.job;
  return { metadata: { ...metadata, uid: "job" }, status: {} };
};

test("a run that was started and never noted still holds the next back", () => {
  const { status } = planStatus(cronJobOf(), [started()], at("02:00"));
  expect(status).toMatchObject({ active: [{ uid: "job" }], lastScheduleTime: formatTime(at("01:00")) });
  expect(planRun(cronJobOf({ concurrencyPolicy: "Forbid" }, status), [started()], at("02:00")).start).toBeUndefined();
});

test("a Job that was started by hand is no run", () => {
  const job = { ...started(), metadata: { ...started().metadata, name: "by-hand" } };
  expect(planStatus(cronJobOf(), [job], at("02:00")).status).toEqual({ active: [] });
});
