import { isConditionTrue, withCondition } from "../../../api/conditions.ts";
import type { Job, JobStatus } from "../../../api/generated/batch-v1.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodFinished, isPodReady } from "../../../api/pod.ts";
import { formatTime } from "../../../api/time.ts";
import type { Occurrence } from "../../../client/event-recorder.ts";
import { soonestMs } from "../ownership/availability.ts";
import type { NewPod } from "../ownership/pod-control.ts";
import { isActive } from "../ownership/pods.ts";
import { isTracked } from "./facts.ts";
import { type Moment, planStaffing } from "./staffing.ts";
import { planCounts, tallyOf } from "./tally.ts";
import { type Verdict, verdictOn } from "./verdict.ts";

/** To be carried out in this order. */
export interface JobPlan {
  status: JobStatus;
  events: Occurrence[];
  /** They lose the tracking finalizer. */
  release: Pod[];
  delete: Pod[];
  create: NewPod[];
  requeueAfterMs?: number;
}

/** The next writes for a Job that has not finished. */
export function planJob(job: Job, pods: readonly Pod[], moment: Moment): JobPlan {
  const { suspend, activeDeadlineSeconds = Infinity } = job.spec;
  const now = formatTime(moment.nowMs);
  const resumes = !suspend && isConditionTrue(job.status.conditions, "Suspended");
  const startTime = resumes || (!suspend && !job.status.startTime) ? now : job.status.startTime;
  const isTimed = !suspend && startTime !== undefined && activeDeadlineSeconds !== Infinity;
  const timeLeftMs = isTimed ? activeDeadlineSeconds * 1000 - moment.ageOf(startTime) : Infinity;

  const tally = tallyOf(job, pods);
  const verdict = verdictOn(job, pods, tally, timeLeftMs <= 0);
  const { counts, release } = planCounts(job, pods, tally, verdict?.outcome);
  const active = pods.filter(isActive);
  const status = {
    ...job.status,
    ...counts,
    startTime,
    active: active.length || undefined,
    ready: active.filter(isPodReady).length,
    terminating: pods.filter((pod) => isTerminating(pod) && !isPodFinished(pod)).length,
  };
  const plan: JobPlan = { status, events: [], release, delete: [], create: [] };
  if (resumes) noteSuspension(plan, "False", "Resumed", now);
  if (verdict !== undefined) {
    const released = new Set(release);
    plan.delete = active.filter((pod) => released.has(pod) || !isTracked(pod));
    noteVerdict(
      plan,
      job,
      verdict,
      pods.every((pod) => isPodFinished(pod) && !isTracked(pod)),
      now,
    );
    return plan;
  }
  if (isTerminating(job)) return plan;
  if (suspend && active.length === 0 && !isConditionTrue(status.conditions, "Suspended")) {
    noteSuspension(plan, "True", "Suspended", now);
  }
  const { create, dismiss, waitMs } = planStaffing(job, pods, tally, moment);
  const requeueAfterMs = soonestMs([waitMs, timeLeftMs]);
  return { ...plan, release: [...release, ...dismiss.filter(isTracked)], delete: dismiss, create, requeueAfterMs };
}

function noteSuspension(plan: JobPlan, status: string, change: "Suspended" | "Resumed", now: string): void {
  const message = `Job ${change.toLowerCase()}`;
  const condition = { type: "Suspended", status, lastProbeTime: now, reason: `Job${change}`, message };
  plan.status.conditions = withCondition(plan.status.conditions, condition, now);
  plan.events.push({ type: "Normal", reason: change, message });
}

const CONDITIONS = { success: ["SuccessCriteriaMet", "Complete"], failure: ["FailureTarget", "Failed"] } as const;

/** The verdict is written at once. The Job finishes only when every pod has stopped and been counted. */
function noteVerdict(plan: JobPlan, job: Job, verdict: Verdict, isQuiet: boolean, now: string): void {
  const { status, events } = plan;
  const { outcome, reason, message } = verdict;
  for (const type of CONDITIONS[outcome].slice(0, isQuiet ? 2 : 1)) {
    if (isConditionTrue(status.conditions, type)) continue;
    status.conditions = withCondition(
      status.conditions,
      { type, status: "True", lastProbeTime: now, reason, message },
      now,
    );
  }
  if (!isQuiet) return;
  if (job.spec.completions !== 0) status.startTime ??= now;
  if (outcome === "failure") {
    events.push({ type: "Warning", reason: reason ?? "Failed", message: message ?? "" });
    return;
  }
  // The clock may have been set back since, and the server refuses an end before the start.
  status.completionTime = status.startTime !== undefined && status.startTime > now ? status.startTime : now;
  if ((status.succeeded ?? 0) > (job.spec.completions ?? Infinity)) {
    const tooMany = "Too many succeeded pods running after completion count reached";
    events.push({ type: "Warning", reason: "TooManySucceededPods", message: tooMany });
  }
  events.push({ type: "Normal", reason: "Completed", message: "Job completed" });
}
