import { expect, test } from "vitest";
import { CRON_JOBS, JOBS } from "../../internal/api/generated/batch-v1.ts";
import { NODES, REPLICATION_CONTROLLERS } from "../../internal/api/generated/core-v1.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { WORKLOAD_CONTROLLERS } from "../../internal/control/controllers/workloads.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { startPart } from "../support/running.ts";
import { jobOf, namesOf, Scenario, workloadOf } from "../support/scenario.ts";
import { intercepted, startControllers, WRITES, watchedClock } from "../support/scenario-controllers.ts";
import { addSimulatedNodes, runSimulatedNodes, SIMULATED_NODES } from "../support/simulated-nodes.ts";
import { startEachKind } from "./churn.suite.ts";

const HOUR_MS = 3_600_000;
const args = [`controllers=serviceaccount-controller,${Object.keys(WORKLOAD_CONTROLLERS)}`];

test("settled workloads hold no timer but the CronJobs', and a new start on them writes nothing for a day", async () => {
  await using api = await openTestApiServer();
  await addSimulatedNodes(api.client);
  // The node controller is off, with its timers, so nothing else takes a new node's taint away.
  for (const name of SIMULATED_NODES)
    await api.client.patch(NODES, { name }, { type: "merge", body: { spec: { taints: null } } });
  await using _nodes = startPart((signal) => runSimulatedNodes(api.client, signal));
  const { clock, timers } = watchedClock();
  let s: Scenario;
  {
    await using _ = startControllers(api.clientFor, { clock, args });
    s = await Scenario.open(api.client);
    await s.create(REPLICATION_CONTROLLERS, "web", workloadOf(1, { selector: { app: "web" } }));
    await startEachKind(s);
    await expect.poll(() => timers.size).toBe(1);
  }
  expect(timers.size).toBe(0);

  const calls = [];
  const clientFor = intercepted(api.clientFor, (method, given, call) => {
    if (WRITES.includes(method)) calls.push(`${method} ${given[0].plural}`);
    return call(...given);
  });
  const fake = new FakeClock(Date.now());
  await using _ = startControllers(clientFor, { clock: fake, args });
  await expect.poll(() => fake.pendingTimers).toBe(1);
  await fake.advance(24 * HOUR_MS);
  await s.patch(CRON_JOBS, "cron", { spec: { suspend: true } });
  await expect.poll(() => fake.pendingTimers).toBe(0);
  expect(calls).toEqual([]);
});

test("a CronJob follows the wall clock when it is set forwards, and repeats no run when it is set back", async () => {
  const clock = new FakeClock(Date.parse("2030-01-01T00:00:00Z"));
  await using api = await openTestApiServer({ clock });
  await using _ = startControllers(api.clientFor, {
    clock,
    args: ["controllers=serviceaccount-controller,cronjob-controller"],
  });
  const s = await Scenario.open(api.client);
  await s.create(CRON_JOBS, "daily", { spec: { schedule: "0 12 * * *", timeZone: "UTC", jobTemplate: jobOf() } });
  const runOf = (day) => `daily-${Date.parse(`2030-01-${day}T12:00:00Z`) / 60_000}`;
  const afterMinutes = async () => {
    await clock.advance(60_000);
    return (await s.get(CRON_JOBS, "daily")).status.lastScheduleTime;
  };
  await expect.poll(() => clock.pendingTimers).toBeGreaterThan(0);

  clock.step(10 * 24 * HOUR_MS);
  await expect.poll(afterMinutes).toBe("2030-01-10T12:00:00Z");
  expect(clock.monotonicMs()).toBeLessThan(6 * HOUR_MS);
  clock.step(-24 * HOUR_MS);
  await s.delete(JOBS, runOf(10), "Background");
  await clock.advance(24 * HOUR_MS);
  expect(await s.list(JOBS)).toEqual([]);
  await clock.advance(12 * HOUR_MS);
  await expect.poll(afterMinutes).toBe("2030-01-11T12:00:00Z");
  expect(namesOf(await s.list(JOBS))).toEqual([runOf(11)]);

  // A new schedule starts no run that it would have had.
  await clock.advance(Date.parse("2030-01-11T20:00:00Z") - clock.nowMs());
  await s.patch(CRON_JOBS, "daily", { spec: { schedule: "0 19,21 * * *" } });
  await expect.poll(afterMinutes).not.toBe("2030-01-11T12:00:00Z");
  expect(await afterMinutes()).toBe("2030-01-11T21:00:00Z");
});
