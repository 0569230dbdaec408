import { findCondition } from "../../../api/conditions.ts";
import type { Job } from "../../../api/generated/batch-v1.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { compareBytes } from "../../../api/json.ts";
import { isTerminating } from "../../../api/owners.ts";
import { formatTime, timeMs } from "../../../api/time.ts";
import { type Backoff, backoffMs } from "../../../clock/clock.ts";
import type { AgeOf } from "../ages.ts";
import { annotatedCount, hasFailed, isTracked } from "./facts.ts";
import { ruleOnFailure } from "./policies.ts";

const BACKOFF: Backoff = { initialMs: 10_000, maxMs: 600_000 };
// With this many, the delay is at its longest.
const MAX_STREAK = 7;
const FAILURE_COUNT = "batch.kubernetes.io/job-index-failure-count";
const IGNORED_FAILURE_COUNT = "batch.kubernetes.io/job-index-ignored-failure-count";

/** A Job's failures since its last success, oldest first. It is remembered because failed pods may be deleted. */
export interface Streak {
  lastSuccess: string;
  failures: { uid: string; at: string }[];
}

export function extendStreak(before: Streak | undefined, job: Job, pods: readonly Pod[]): Streak {
  const lastSuccess = pods
    .filter(({ status }) => status.phase === "Succeeded")
    .map(finishTimeOf)
    .reduce(later, before?.lastSuccess ?? "");
  const known = new Set(before?.failures.map(({ uid }) => uid));
  // A deleted pod that is not tracked was stopped by the controller itself, or has been seen before.
  const added = pods
    .filter((pod) => hasFailed(job, pod) && (isTracked(pod) || !isTerminating(pod)) && !known.has(pod.metadata.uid))
    .map((pod) => ({ uid: pod.metadata.uid, at: finishTimeOf(pod) }));
  const failures = [...(before?.failures ?? []), ...added].filter(({ at }) => at > lastSuccess);
  return { lastSuccess, failures: failures.sort((a, b) => compareBytes(a.at, b.at)).slice(-MAX_STREAK) };
}

export function streakWaitMs({ failures }: Streak, ageOf: AgeOf): number {
  const last = failures.at(-1);
  return last === undefined ? 0 : backoffMs(BACKOFF, failures.length) - ageOf(last.at);
}

/** With `backoffLimitPerIndex`, each pod carries how often its index had failed before it. */
export function earlierFailuresOf(pod: Pod): { counted: number; ignored: number; all: number } {
  const [counted, ignored] = [annotatedCount(pod, FAILURE_COUNT) ?? 0, annotatedCount(pod, IGNORED_FAILURE_COUNT) ?? 0];
  return { counted, ignored, all: counted + ignored };
}

export function indexWaitMs(failed: Pod | undefined, ageOf: AgeOf): number {
  return failed === undefined ? 0 : backoffMs(BACKOFF, earlierFailuresOf(failed).all + 1) - ageOf(finishTimeOf(failed));
}

/** For the pod that follows this failed one. */
export function failureAnnotations(job: Job, failed: Pod | undefined): Record<string, string> {
  if (failed === undefined) return { [FAILURE_COUNT]: "0" };
  const counts = earlierFailuresOf(failed);
  counts[ruleOnFailure(job, failed).action === "Ignore" ? "ignored" : "counted"]++;
  const annotations = { [FAILURE_COUNT]: String(counts.counted) };
  return counts.ignored === 0 ? annotations : { ...annotations, [IGNORED_FAILURE_COUNT]: String(counts.ignored) };
}

function finishTimeOf({ metadata, status }: Pod): string {
  const ends = (status.containerStatuses ?? []).map(({ state }) => state?.terminated?.finishedAt ?? "");
  if (ends.length > 0 && !ends.includes("")) {
    return (status.initContainerStatuses ?? [])
      .map(({ state }) => state?.terminated?.finishedAt ?? "")
      .concat(ends)
      .reduce(later);
  }
  const ready = findCondition(status.conditions, "Ready");
  if (ready?.status === "False" && ready.lastTransitionTime) return ready.lastTransitionTime;
  if (!metadata.deletionTimestamp) return metadata.creationTimestamp;
  return formatTime(timeMs(metadata.deletionTimestamp) - (metadata.deletionGracePeriodSeconds ?? 0) * 1000);
}

function later(a: string, b: string): string {
  return a > b ? a : b;
}
