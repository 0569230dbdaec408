import { CRON_JOBS, type CronJob, JOBS, type Job } from "../../../api/generated/batch-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { type Draft, keyText } from "../../../api/object.ts";
import { controllerOf } from "../../../api/owners.ts";
import { EventRecorder, type Occurrence, referenceTo } from "../../../client/event-recorder.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { ControllerContext } from "../context.ts";
import { Family } from "../ownership/family.ts";
import { isNamespaceGoing, unlessNamespaceIsGoing } from "../refusals.ts";
import { Alarms } from "./alarms.ts";
import { expiredJobs, planRun, planStatus } from "./plan.ts";

// A CronJob has no selector, and adopts nothing.
const KINDS = {
  owner: CRON_JOBS,
  child: JOBS,
  selectorOf: () => ({}),
  isMember: (cronJob: CronJob, job: Job) => controllerOf(job)?.uid === cronJob.metadata.uid,
};

/** Starts each CronJob's Jobs on its schedule, and trims those that have finished. */
export async function runCronJobs(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock } = context;
  const family = new Family<CronJob, Job>(context, KINDS, signal);
  const alarms = new Alarms(clock, (key) => family.queue.add(key));
  // A new schedule does not by itself start the runs that it would have had. As upstream, any later change does.
  const rescheduledAtMs = new WeakMap<CronJob, number>();
  family.owners.subscribe(({ old, current }) => {
    if (old === undefined || current === undefined) return;
    const isSame = old.spec.schedule === current.spec.schedule && old.spec.timeZone === current.spec.timeZone;
    if (!isSame) rescheduledAtMs.set(current, clock.nowMs());
  });
  const recorder = new EventRecorder(context, { component: "cronjob-controller" }, signal);
  const record = (cronJob: CronJob, ...occurrences: Occurrence[]): void => {
    for (const occurrence of occurrences) recorder.record(referenceTo(CRON_JOBS, cronJob), occurrence);
  };

  const deleteJob = async (cronJob: CronJob, job: Job): Promise<void> => {
    try {
      await family.deleteChild(cronJob, job);
      record(cronJob, { type: "Normal", reason: "SuccessfulDelete", message: `Deleted job ${job.metadata.name}` });
    } catch (error) {
      record(cronJob, { type: "Warning", reason: "FailedDelete", message: `Error deleting job: ${messageOf(error)}` });
      throw error;
    }
  };

  const startJob = async (
    cronJob: CronJob,
    draft: Draft<Job>,
    lastScheduleTime: string,
    replaced: Job[],
  ): Promise<void> => {
    let job: Job;
    try {
      job = await family.writeChild(cronJob, client.create(JOBS, draft, { signal }));
    } catch (error) {
      const message = `Error creating job: ${messageOf(error)}`;
      if (!isNamespaceGoing(error)) record(cronJob, { type: "Warning", reason: "FailedCreate", message });
      throw error;
    }
    record(cronJob, { type: "Normal", reason: "SuccessfulCreate", message: `Created job ${job.metadata.name}` });
    const others = replaced.length > 0 ? [] : (cronJob.status.active ?? []);
    const status = { ...cronJob.status, active: [...others, referenceTo(JOBS, job)], lastScheduleTime };
    await family.updateStatus({ ...cronJob, status });
  };

  const reconcile = async (cronJob: CronJob): Promise<undefined> => {
    const jobs = await family.claim(cronJob, { fresh: false });
    if (jobs === undefined) return;
    const nowMs = clock.nowMs();
    const { status, events } = planStatus(cronJob, jobs, nowMs);
    if (!semanticEqual(status, cronJob.status)) {
      // The rest waits for this write's own event: no Job is deleted before the status holds what it showed.
      await family.updateStatus({ ...cronJob, status });
      return void record(cronJob, ...events);
    }
    const plan = planRun(cronJob, jobs, nowMs, rescheduledAtMs.get(cronJob));
    const expired = expiredJobs(cronJob, jobs);
    alarms.set(keyText(cronJob.metadata), plan.nextMs);
    if ((plan.start !== undefined || expired.length > 0) && !(await family.isLatest(cronJob))) return;
    record(cronJob, ...plan.events);
    for (const job of [...expired, ...plan.replace]) await deleteJob(cronJob, job);
    if (plan.start)
      await unlessNamespaceIsGoing(startJob(cronJob, plan.start.job, plan.start.scheduleTime, plan.replace));
  };

  try {
    await family.run(reconcile, (key) => alarms.set(key, undefined));
  } finally {
    alarms.clear();
  }
}
