import { JOBS, type Job } from "../../../api/generated/batch-v1.ts";
import { PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { allEnded } from "../../../lifecycle/run.ts";
import { Ages } from "../ages.ts";
import type { ControllerContext } from "../context.ts";
import { Family } from "../ownership/family.ts";
import { PodControl } from "../ownership/pod-control.ts";
import { extendStreak, type Streak } from "./backoff.ts";
import { endOf, isManagedElsewhere, TRACKING_FINALIZER } from "./facts.ts";
import { planJob } from "./plan.ts";
import { untrack } from "./stray-pods.ts";

const KINDS = {
  owner: JOBS,
  child: PODS,
  selectorOf: ({ spec }: Job) => spec.selector ?? {},
  finalizer: TRACKING_FINALIZER,
  component: "job-controller",
};

/** Runs each Job's pods until it has succeeded or failed. */
export function runJobs(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock } = context;
  const family = new Family<Job, Pod>(context, KINDS, signal);
  const podControl = new PodControl(context, family, KINDS, signal);
  const ages = new Ages(clock);
  // With the UID, since a Job may be made again under its name before it is seen to be gone.
  const streaks = new Map<string, { uid: string; streak: Streak }>();
  const forget = (key: string): void => {
    for (const memory of [ages, podControl, family]) memory.forget(key);
    streaks.delete(key);
    family.queue.cancelDelay(key);
  };

  const reconcile = async (job: Job): Promise<undefined> => {
    const { uid } = job.metadata;
    const key = keyText(job.metadata);
    if (endOf(job) !== undefined || isManagedElsewhere(job)) return void forget(key);
    // Only a selector that a user wrote can match pods which were there before the Job.
    const fresh = job.spec.manualSelector === true && job.status.ready === undefined;
    const pods = await family.claim(job, { fresh });
    if (pods === undefined) return;
    const remembered = streaks.get(key);
    const streak = extendStreak(remembered?.uid === uid ? remembered.streak : undefined, job, pods);
    streaks.set(key, { uid, streak });
    const plan = planJob(job, pods, { nowMs: clock.nowMs(), ageOf: ages.of(key), streak });
    if (plan.requeueAfterMs !== undefined) family.queue.addAfter(key, plan.requeueAfterMs);

    // Either call proves that the plan rests on the Job's latest counts.
    const hasWork = [plan.release, plan.delete, plan.create].some(({ length }) => length > 0);
    if (!semanticEqual(plan.status, job.status)) await family.updateStatus({ ...job, status: plan.status });
    else if (!hasWork || !(await family.isLatest(job))) return;
    for (const occurrence of plan.events) podControl.record(job, occurrence);
    await allEnded(
      plan.release.map((pod) => ignoring("NotFound", family.writeChild(job, untrack(client, pod, signal)))),
    );
    await podControl.delete(job, plan.delete);
    await podControl.create(job, plan.create, pods);
  };

  return family.run(reconcile, forget);
}
