import { JOBS, type Job } from "../../../api/generated/batch-v1.ts";
import { keyText } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { type AgeOf, Ages } from "../ages.ts";
import type { ControllerContext } from "../context.ts";
import { endOf } from "./facts.ts";

/** Deletes Jobs, with their pods, `ttlSecondsAfterFinished` after they have finished. */
export async function runJobExpiry(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const jobs = context.informers.of(JOBS);
  const queue = new WorkQueue(context);
  const ages = new Ages(context.clock);
  await jobs.synced(signal);
  jobs.subscribe(({ object }) => queue.add(keyText(object.metadata)));
  await queue.run(async (key) => {
    const job = jobs.get(key);
    queue.cancelDelay(key);
    const ageOf = ages.of(key);
    const leftMs = job && timeToLiveMs(job, ageOf);
    if (job === undefined || leftMs === undefined) return;
    if (leftMs > 0) return { requeueAfterMs: leftMs };
    // The cache can lag. The version spares a Job whose time was raised after this copy was read.
    const preconditions = { uid: job.metadata.uid, resourceVersion: job.metadata.resourceVersion };
    const options = { preconditions, propagationPolicy: "Foreground", signal } as const;
    await ignoring("NotFound", context.client.delete(JOBS, job.metadata, options));
  }, signal);
}

/** Undefined for a Job that is to stay. */
export function timeToLiveMs(job: Job, ageOf: AgeOf): number | undefined {
  const { ttlSecondsAfterFinished } = job.spec;
  const finishedAt = endOf(job)?.lastTransitionTime;
  if (ttlSecondsAfterFinished === undefined || !finishedAt || isTerminating(job)) return undefined;
  return ttlSecondsAfterFinished * 1000 - ageOf(finishedAt);
}
