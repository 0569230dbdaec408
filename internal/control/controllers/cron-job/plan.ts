import { CRON_JOBS, type CronJob, type CronJobStatus, JOBS, type Job } from "../../../api/generated/batch-v1.ts";
import { compareBytes } from "../../../api/json.ts";
import type { Draft } from "../../../api/object.ts";
import { controllerReference, isTerminating } from "../../../api/owners.ts";
import { formatTime, timeMs } from "../../../api/time.ts";
import { type Occurrence, referenceTo } from "../../../client/event-recorder.ts";
import { endOf } from "../job/facts.ts";
import { formatRunTime, timetableOf } from "./timetable.ts";

const SCHEDULED_AT = "batch.kubernetes.io/cronjob-scheduled-timestamp";

/** What the Jobs show. It includes a run that the controller started and was stopped before it could note. */
export function planStatus(
  cronJob: CronJob,
  jobs: readonly Job[],
  nowMs: number,
): { status: CronJobStatus; events: Occurrence[] } {
  const { active = [], lastScheduleTime, lastSuccessfulTime } = cronJob.status;
  const byUid = new Map<string | undefined, Job>(jobs.map((job) => [job.metadata.uid, job]));
  const events: Occurrence[] = [];
  const stillActive = active.filter(({ uid, name }) => {
    const job = byUid.get(uid);
    const end = job && endOf(job);
    if (job === undefined) events.push(normal("MissingJob", `Active job went missing: ${name}`));
    if (end !== undefined) events.push(normal("SawCompletedJob", `Saw completed job: ${name}, condition: ${end.type}`));
    return job !== undefined && end === undefined;
  });
  const noted = new Set(active.map(({ uid }) => uid));
  const unnoted = jobs.flatMap((job) => {
    const runMs = runOf(cronJob, job);
    const isNew = runMs !== undefined && runMs <= nowMs && runMs > (timeMs(lastScheduleTime) ?? 0);
    return isNew && !noted.has(job.metadata.uid) ? [{ job, at: formatTime(runMs) }] : [];
  });
  const started = unnoted.filter(({ job }) => endOf(job) === undefined).map(({ job }) => referenceTo(JOBS, job));
  const status = {
    active: [...stillActive, ...started],
    lastScheduleTime: latest([lastScheduleTime, ...unnoted.map(({ at }) => at)]),
    lastSuccessfulTime: latest([lastSuccessfulTime, ...jobs.map(({ status }) => status.completionTime)]),
  };
  return { status, events };
}

export interface RunPlan {
  events: Occurrence[];
  /** Still active, and to be deleted before the next starts. */
  replace: Job[];
  start?: { job: Draft<Job>; scheduleTime: string };
  nextMs?: number;
}

/** For a CronJob whose status is up to date. A run from before `notBeforeMs` is passed over. */
export function planRun(cronJob: CronJob, jobs: readonly Job[], nowMs: number, notBeforeMs = 0): RunPlan {
  const { suspend, concurrencyPolicy } = cronJob.spec;
  if (suspend || isTerminating(cronJob)) return { events: [], replace: [] };
  const { dueMs, nextMs, warning } = timetableOf(cronJob, nowMs);
  if (dueMs !== undefined && dueMs < notBeforeMs) return { events: [], replace: [], nextMs };
  const plan: RunPlan = { events: warning ? [warning] : [], replace: [], nextMs };
  if (dueMs === undefined || jobs.some(({ metadata }) => metadata.name === jobNameOf(cronJob, dueMs))) return plan;
  const activeUids = new Set(cronJob.status.active?.map(({ uid }) => uid));
  const active = jobs.filter(({ metadata }) => activeUids.has(metadata.uid));
  if (concurrencyPolicy === "Forbid" && active.length > 0) {
    const message = "Not starting job because prior execution is running and concurrency policy is Forbid";
    return { ...plan, events: [...plan.events, normal("JobAlreadyActive", message)] };
  }
  const start = { job: newJob(cronJob, dueMs), scheduleTime: formatTime(dueMs) };
  return { ...plan, replace: concurrencyPolicy === "Replace" ? active : [], start };
}

/** Finished Jobs past the two history limits, the earliest started first. */
export function expiredJobs({ spec }: CronJob, jobs: readonly Job[]): Job[] {
  const startOf = ({ metadata, status }: Job): string => `${status.startTime ?? "~"} ${metadata.name}`;
  const sorted = jobs.filter((job) => !isTerminating(job)).sort((a, b) => compareBytes(startOf(a), startOf(b)));
  const beyond = (type: string, limit = Infinity): Job[] => {
    const ended = sorted.filter((job) => endOf(job)?.type === type);
    return ended.slice(0, Math.max(0, ended.length - limit));
  };
  return [...beyond("Complete", spec.successfulJobsHistoryLimit), ...beyond("Failed", spec.failedJobsHistoryLimit)];
}

function newJob(cronJob: CronJob, runMs: number): Draft<Job> {
  const { metadata, spec } = cronJob.spec.jobTemplate;
  return {
    metadata: {
      namespace: cronJob.metadata.namespace,
      name: jobNameOf(cronJob, runMs),
      labels: metadata.labels,
      annotations: { ...metadata.annotations, [SCHEDULED_AT]: formatRunTime(cronJob, runMs) },
      ownerReferences: [controllerReference(CRON_JOBS, cronJob)],
    },
    spec,
  };
}

// The time is in the name, so the API server itself refuses a second Job for one run.
function jobNameOf({ metadata }: CronJob, runMs: number): string {
  return `${metadata.name}-${Math.floor(runMs / 60_000)}`;
}

/** Undefined for a Job that was started by hand. */
function runOf(cronJob: CronJob, { metadata }: Job): number | undefined {
  const runMs = timeMs(metadata.annotations?.[SCHEDULED_AT]);
  return runMs !== undefined && metadata.name === jobNameOf(cronJob, runMs) ? runMs : undefined;
}

function latest(times: readonly (string | undefined)[]): string | undefined {
  return times.reduce((a, b) => ((b ?? "") > (a ?? "") ? b : a));
}

function normal(reason: string, message: string): Occurrence {
  return { type: "Normal", reason, message };
}
