import { JOBS, type Job } from "../../../api/generated/batch-v1.ts";
import { PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { apiVersionOf, keyText } from "../../../api/object.ts";
import { controllerOf } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { allSynced } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import { patchMetadata } from "../ownership/owner-references.ts";
import { endOf, isManagedElsewhere, isTracked, TRACKING_FINALIZER } from "./facts.ts";

// A Job's own events wake its pods. This is for a Job that the cache may never see.
const UNSEEN_JOB_RECHECK_MS = 10_000;

/** Takes the tracking finalizer from pods that no Job will count: theirs is gone, has finished or has let them go. */
export async function runStrayPods(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, informers } = context;
  const [jobs, pods] = [informers.of(JOBS), informers.of(PODS)];
  const queue = new WorkQueue(context);
  const trackedBy = pods.index((pod) => (isTracked(pod) ? [controllerOf(pod)?.uid ?? ""] : []));
  await allSynced([jobs, pods], signal);
  pods.subscribe(({ object }) => {
    if (isTracked(object)) queue.add(keyText(object.metadata));
  });
  jobs.subscribe(({ current, object }) => {
    if (current !== undefined && willCount(current)) return;
    for (const { metadata } of trackedBy(object.metadata.uid)) queue.add(keyText(metadata));
  });
  await queue.run(async (key) => {
    const pod = pods.get(key);
    if (pod === undefined || !isTracked(pod)) return;
    const owner = controllerOf(pod);
    if (owner !== undefined) {
      if (owner.kind !== JOBS.kind || owner.apiVersion !== apiVersionOf(JOBS)) return;
      const jobKey = { namespace: pod.metadata.namespace, name: owner.name };
      const isItsJob = (job: Job | undefined): boolean => job?.metadata.uid === owner.uid && willCount(job);
      if (isItsJob(jobs.get(jobKey))) return;
      const live = await ignoring("NotFound", client.get(JOBS, jobKey, { signal }));
      if (isItsJob(live)) return { requeueAfterMs: UNSEEN_JOB_RECHECK_MS };
    }
    await ignoring("NotFound", untrack(client, pod, signal));
  }, signal);
}

/** A `Conflict` says that the pod has changed, and may have ended, since this copy. */
export function untrack(client: Client, pod: Pod, signal: AbortSignal): Promise<Pod> {
  const finalizers = pod.metadata.finalizers?.filter((finalizer) => finalizer !== TRACKING_FINALIZER);
  return patchMetadata(client, PODS, pod, { finalizers }, signal);
}

function willCount(job: Job): boolean {
  return isManagedElsewhere(job) || endOf(job) === undefined;
}
