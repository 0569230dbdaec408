import type { Job, JobStatus } from "../../../api/generated/batch-v1.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { countIndexes, formatIndexes, hasIndex, type Interval, mergeIndexes } from "../../../api/job-indexes.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isActive, MAX_PODS_AT_ONCE } from "../ownership/pods.ts";
import { earlierFailuresOf } from "./backoff.ts";
import { hasFailed, indexOf, isIndexed, isTracked } from "./facts.ts";
import { readIndexes, ruleOnFailure } from "./policies.ts";

/** How a Job stands: what its status has counted, and what its pods show beyond that. */
export interface Tally {
  succeeded: number;
  failed: number;
  succeededIndexes: Interval[];
  failedIndexes: Interval[];
  /** With `backoffLimitPerIndex`: the last failed pod of each index that is to be tried again and has no pod yet. */
  awaitingRetry: Map<number, Pod>;
}

export function tallyOf(job: Job, pods: readonly Pod[]): Tally {
  const { spec, status } = job;
  const { succeeded = [], failed = [] } = status.uncountedTerminatedPods ?? {};
  const listed = new Set([...succeeded, ...failed]);
  const tracked = pods.filter((pod) => isTracked(pod) && belongs(job, pod));
  const unlisted = tracked.filter(({ metadata }) => !listed.has(metadata.uid));
  const newlySucceeded = unlisted.filter((pod) => pod.status.phase === "Succeeded");
  const failures = tracked.filter((pod) => hasFailed(job, pod));

  // No index is in both lists: the first that it enters keeps it.
  const withIndexesOf = (known: Interval[], added: Pod[], barred: Interval[]): Interval[] => {
    const indexes = added.flatMap((pod) => indexOf(job, pod) ?? []).filter((index) => !hasIndex(barred, index));
    return mergeIndexes([...known, ...indexes.map((index): Interval => [index, index])]);
  };
  const failedBefore = readIndexes(status.failedIndexes, spec.completions);
  const succeededIndexes = withIndexesOf(
    readIndexes(status.completedIndexes, spec.completions),
    newlySucceeded,
    failedBefore,
  );
  const failedIndexes = withIndexesOf(
    failedBefore,
    failures.filter((pod) => failsItsIndex(job, pod)),
    succeededIndexes,
  );

  const awaitingRetry = new Map<number, Pod>();
  const running = new Set(pods.filter(isActive).map((pod) => indexOf(job, pod)));
  const latestLast = (a: Pod, b: Pod): number => earlierFailuresOf(a).all - earlierFailuresOf(b).all;
  for (const pod of spec.backoffLimitPerIndex === undefined ? [] : failures.toSorted(latestLast)) {
    const index = indexOf(job, pod) ?? 0;
    const isSettled = running.has(index) || hasIndex(succeededIndexes, index) || hasIndex(failedIndexes, index);
    if (!isSettled) awaitingRetry.set(index, pod);
  }
  const newlyFailed = unlisted.filter((pod) => hasFailed(job, pod) && countsAsFailure(job, pod));
  return {
    succeeded: isIndexed(job)
      ? countIndexes(succeededIndexes)
      : (status.succeeded ?? 0) + succeeded.length + newlySucceeded.length,
    failed: (status.failed ?? 0) + failed.length + newlyFailed.length,
    succeededIndexes,
    failedIndexes,
    awaitingRetry,
  };
}

export interface CountPlan {
  counts: Pick<JobStatus, "succeeded" | "failed" | "completedIndexes" | "failedIndexes" | "uncountedTerminatedPods">;
  /** Pods to take the finalizer from, once the counts are written. */
  release: Pod[];
}

/**
 * A pod is counted once, wherever the controller stops, since it takes three writes that can each be repeated:
 * its UID is listed in the status, its finalizer is removed, and its UID is traded for a count.
 */
export function planCounts(
  job: Job,
  pods: readonly Pod[],
  tally: Tally,
  outcome: "success" | "failure" | undefined,
): CountPlan {
  const { spec, status } = job;
  const tracked = pods.filter(isTracked);
  const trackedUids = new Set(tracked.map(({ metadata }) => metadata.uid));
  const { succeeded: wereSucceeded = [], failed: wereFailed = [] } = status.uncountedTerminatedPods ?? {};
  const succeeded = wereSucceeded.filter((uid) => trackedUids.has(uid));
  const failed = wereFailed.filter((uid) => trackedUids.has(uid));
  const totals = {
    succeeded: isIndexed(job) ? tally.succeeded : (status.succeeded ?? 0) + wereSucceeded.length - succeeded.length,
    failed: (status.failed ?? 0) + wereFailed.length - failed.length,
  };

  const listed = new Set([...succeeded, ...failed]);
  // Such a pod holds its index's count of failures until the next pod carries it.
  const held = new Set(tally.awaitingRetry.values());
  const isOver = outcome !== undefined || isTerminating(job);
  const hasEnded = (pod: Pod): boolean => pod.status.phase === "Succeeded" || (hasFailed(job, pod) && !held.has(pod));
  const release = tracked.filter(({ metadata }) => listed.has(metadata.uid));
  for (const pod of tracked) {
    if (release.length >= MAX_PODS_AT_ONCE) break;
    if (listed.has(pod.metadata.uid) || !(isOver || hasEnded(pod))) continue;
    release.push(pod);
    if (pod.status.phase === "Succeeded") {
      if (!isIndexed(job)) succeeded.push(pod.metadata.uid);
    } else if ((hasFailed(job, pod) || outcome === "failure") && belongs(job, pod) && countsAsFailure(job, pod)) {
      failed.push(pod.metadata.uid);
    }
  }
  const counts = {
    succeeded: totals.succeeded || undefined,
    failed: totals.failed || undefined,
    completedIndexes: formatIndexes(tally.succeededIndexes) || undefined,
    failedIndexes: spec.backoffLimitPerIndex === undefined ? undefined : formatIndexes(tally.failedIndexes),
    uncountedTerminatedPods: { succeeded, failed },
  };
  return { counts, release };
}

function belongs(job: Job, pod: Pod): boolean {
  return !isIndexed(job) || indexOf(job, pod) !== undefined;
}

function countsAsFailure(job: Job, pod: Pod): boolean {
  return ruleOnFailure(job, pod).action !== "Ignore";
}

function failsItsIndex(job: Job, pod: Pod): boolean {
  const limit = job.spec.backoffLimitPerIndex;
  if (limit === undefined) return false;
  const { action } = ruleOnFailure(job, pod);
  return action === "FailIndex" || (action !== "Ignore" && earlierFailuresOf(pod).counted >= limit);
}
