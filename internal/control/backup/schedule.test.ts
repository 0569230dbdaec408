import { expect, test } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { parseSchedule } from "../../cron/schedule.ts";
import { runOnSchedule } from "./schedule.ts";
import { planName, planPrune } from "./shelf.ts";

const HOUR_MS = 3_600_000;
const series = { name: "daily", nodeName: "edge" };
const shelved = (...names) => names.map((name) => ({ name }));

test("a schedule has one timer, and runs once at each time even if the clock slips back", async () => {
  const clock = new FakeClock(Date.parse("2030-01-01T01:00:00Z"));
  const [runs, stop] = [[], new AbortController()];
  const task = async () => void runs.push(new Date(clock.nowMs()).toISOString().slice(8, 19));
  const running = runOnSchedule({ schedule: parseSchedule("TZ=UTC 0 */12 * * *"), clock, task }, stop.signal);
  expect(clock.pendingTimers).toBe(1);
  clock.step(-1000);
  for (let hour = 0; hour < 25; hour++) await clock.advance(HOUR_MS);
  expect(runs).toEqual(["01T11:59:59", "02T00:00:00"]);
  stop.abort();
  await running;
  expect(clock.pendingTimers).toBe(0);
});

test("a name comes after all of its series, whatever the clock says", () => {
  expect(planName(series, shelved("daily-edge-100", "other-edge-900"), 200_500)).toBe("daily-edge-200");
  expect(planName(series, shelved("daily-edge-200"), 200_500)).toBe("daily-edge-201");
  expect(planName(series, shelved("daily-edge-200"), 0)).toBe("daily-edge-201");
});

test("pruning spares other names, other nodes and the newest", () => {
  const present = shelved("daily-edge-10", "daily-edge-9", "daily-edge-11", "daily-edge-2-1", "weekly-edge-1", "notes");
  expect(planPrune(series, present, 1)).toEqual(["daily-edge-9", "daily-edge-10"]);
  expect(planPrune(series, present, 4)).toEqual([]);
  expect(planPrune(series, present, 0)).toEqual([]);
});
