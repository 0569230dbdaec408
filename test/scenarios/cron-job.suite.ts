import { expect, test } from "vitest";
import { CRON_JOBS, JOBS } from "../../internal/api/generated/batch-v1.ts";
import { PODS } from "../../internal/api/generated/core-v1.ts";
import { formatTime } from "../../internal/api/time.ts";
import { jobOf, namesOf } from "../support/scenario.ts";
import { FAILING_IMAGE, SUCCEEDING_IMAGE } from "../support/simulated-nodes.ts";
import { exit, runningPods } from "./job.suite.ts";

// No test waits for a minute to pass: each makes a run due by naming one in a day that is over.
const DAY_MS = 86_400_000;
const day = new Date((Math.floor(Date.now() / DAY_MS) - 3) * DAY_MS);
const scheduleAt = (minute) => `${minute} 12 ${day.getUTCDate()} ${day.getUTCMonth() + 1} *`;
const runMs = (minute) => day.getTime() + (12 * 60 + minute) * 60_000;
const jobName = (minute) => `tick-${runMs(minute) / 60_000}`;
const jobNames = async (s) => namesOf(await s.list(JOBS));

// A new schedule alone starts no run of the past. Resuming does.
async function makeDue(s, minute, spec = {}) {
  await s.patch(CRON_JOBS, "tick", { spec: { ...spec, schedule: scheduleAt(minute), suspend: true } });
  await s.patch(CRON_JOBS, "tick", { spec: { suspend: false } });
}

export async function createOverdue(s, name, spec) {
  await s.create(CRON_JOBS, name, {
    spec: { schedule: scheduleAt(0), timeZone: "UTC", jobTemplate: jobOf(), ...spec, suspend: true },
  });
  await s.patch(CRON_JOBS, name, { status: { lastScheduleTime: formatTime(day.getTime() - DAY_MS) } }, "status");
  await s.patch(CRON_JOBS, name, { spec: { suspend: spec.suspend ?? false } });
}

export function cronJobScenarios(open) {
  test("starts a Job at its time in its zone, with the status and Events that tools read", async () => {
    const s = await open();
    const metadata = { labels: { from: "template" }, annotations: { note: "kept" } };
    await createOverdue(s, "tick", { timeZone: "Asia/Kolkata", jobTemplate: { metadata, ...jobOf() } });
    const name = jobName(-330);
    const scheduled = {
      "batch.kubernetes.io/cronjob-scheduled-timestamp": formatTime(runMs(0)).replace("Z", "+05:30"),
    };
    const job = await s.until(JOBS, name, {
      metadata: {
        labels: metadata.labels,
        annotations: { note: "kept", ...scheduled },
        ownerReferences: [{ kind: "CronJob", controller: true }],
      },
    });
    const active = [{ apiVersion: "batch/v1", kind: "Job", namespace: s.namespace, name, uid: job.metadata.uid }];
    const lastScheduleTime = formatTime(runMs(-330));
    await s.until(CRON_JOBS, "tick", { status: { active, lastScheduleTime } });
    await s.untilEvent("tick", `Normal SuccessfulCreate Created job ${name}`);
    await exit(s, (await runningPods(s, 1))[0], 0);
    await s.untilEvent("tick", `Normal SawCompletedJob Saw completed job: ${name}, condition: Complete`);
    const lastSuccessfulTime = (await s.get(JOBS, name)).status.completionTime;
    await expect
      .poll(async () => (await s.get(CRON_JOBS, "tick")).status)
      .toEqual({ lastScheduleTime, lastSuccessfulTime });
  });

  test("wakes by itself for the next run", async () => {
    const s = await open();
    await s.create(CRON_JOBS, "tick", { spec: { schedule: "@every 1s", jobTemplate: jobOf() } });
    await expect.poll(() => jobNames(s)).toContainEqual(expect.stringMatching(/^tick-\d+$/));
    await s.delete(CRON_JOBS, "tick");
    await s.untilCount(JOBS, 0);
  });

  test("of many missed runs it starts the last, and warns", async () => {
    const s = await open();
    const thisMinute = `tick-${Math.floor(Date.now() / 60_000)}`;
    await createOverdue(s, "tick", { schedule: "* * * * *" });
    const advice = "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew";
    await s.untilEvent("tick", `Warning TooManyMissedTimes ${advice}`);
    await expect.poll(() => jobNames(s)).not.toEqual([]);
    expect((await jobNames(s)).filter((name) => name < thisMinute)).toEqual([]);
    await s.delete(CRON_JOBS, "tick");
  });

  test("starts nothing while suspended, nor past its starting deadline", async () => {
    const s = await open();
    await createOverdue(s, "suspended", { suspend: true });
    await createOverdue(s, "late", { startingDeadlineSeconds: 3600 });
    await createOverdue(s, "tick", { startingDeadlineSeconds: 5 * 86_400 });
    await runningPods(s, 1);
    expect(await jobNames(s)).toEqual([jobName(0)]);
  });

  test.each([
    { concurrencyPolicy: "Allow", minutes: [0, 1] },
    { concurrencyPolicy: "Replace", minutes: [1] },
  ])("$concurrencyPolicy leaves the runs $minutes", async ({ concurrencyPolicy, minutes }) => {
    const s = await open();
    await createOverdue(s, "tick", { concurrencyPolicy });
    await s.until(CRON_JOBS, "tick", { status: { active: [{ name: jobName(0) }] } });
    await makeDue(s, 1);
    await s.until(CRON_JOBS, "tick", { status: { active: minutes.map((minute) => ({ name: jobName(minute) })) } });
    expect(await jobNames(s)).toEqual(minutes.map(jobName));
    await s.untilCount(PODS, minutes.length);
  });

  test("Forbid holds a run back until the last is over, or gone", async () => {
    const s = await open();
    await createOverdue(s, "tick", { concurrencyPolicy: "Forbid" });
    await s.until(CRON_JOBS, "tick", { status: { active: [{ name: jobName(0) }] } });
    await makeDue(s, 1);
    const message = "Not starting job because prior execution is running and concurrency policy is Forbid";
    await s.untilEvent("tick", `Normal JobAlreadyActive ${message}`);
    expect(await jobNames(s)).toEqual([jobName(0)]);
    await s.delete(JOBS, jobName(0), "Background");
    await s.untilEvent("tick", `Normal MissingJob Active job went missing: ${jobName(0)}`);
    await s.until(CRON_JOBS, "tick", { status: { active: [{ name: jobName(1) }] } });
  });

  test("keeps as many finished Jobs as its history limits say", async () => {
    const s = await open();
    const limits = { successfulJobsHistoryLimit: 1, failedJobsHistoryLimit: 0 };
    await createOverdue(s, "tick", { ...limits, jobTemplate: jobOf(SUCCEEDING_IMAGE) });
    await s.untilCondition(JOBS, jobName(0), "Complete", { status: "True" });
    await makeDue(s, 1);
    await s.untilEvent("tick", `Normal SuccessfulDelete Deleted job ${jobName(0)}`);
    await makeDue(s, 2, { jobTemplate: jobOf(FAILING_IMAGE, { backoffLimit: 0 }) });
    await s.untilEvent("tick", `Normal SuccessfulDelete Deleted job ${jobName(2)}`);
    expect(await jobNames(s)).toEqual([jobName(1)]);
    await s.untilCount(PODS, 1);
  });
}
