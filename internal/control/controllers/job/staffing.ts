import type { Job } from "../../../api/generated/batch-v1.ts";
import type { Container, Pod, PodSpec, PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import { firstFreeIndexes, hasIndex, type Interval } from "../../../api/job-indexes.ts";
import { isPodFinished } from "../../../api/pod.ts";
import type { AgeOf } from "../ages.ts";
import { soonestMs } from "../ownership/availability.ts";
import { inDeletionOrder } from "../ownership/deletion-order.ts";
import type { NewPod } from "../ownership/pod-control.ts";
import { isActive, MAX_PODS_AT_ONCE } from "../ownership/pods.ts";
import { failureAnnotations, indexWaitMs, type Streak, streakWaitMs } from "./backoff.ts";
import { awaitsTermination, COMPLETION_INDEX, indexOf, isIndexed, TRACKING_FINALIZER } from "./facts.ts";
import type { Tally } from "./tally.ts";

export interface Moment {
  nowMs: number;
  ageOf: AgeOf;
  streak: Streak;
}

export interface StaffingPlan {
  create: NewPod[];
  /** Not needed. They count neither as successes nor as failures. */
  dismiss: Pod[];
  /** Until a back-off ends. */
  waitMs?: number;
}

/** The pods to start or stop for a Job whose end is still open. */
export function planStaffing(job: Job, pods: readonly Pod[], tally: Tally, moment: Moment): StaffingPlan {
  const { completions, parallelism = 1, suspend, backoffLimitPerIndex } = job.spec;
  const active = pods.filter(isActive);
  // Without `completions`, the first success says that the work has run out: no pod starts, and none is stopped.
  const open =
    completions === undefined
      ? tally.succeeded > 0
        ? active.length
        : parallelism
      : Math.min(parallelism, completions - tally.succeeded);
  const wanted = suspend ? 0 : Math.max(0, open);
  const dismiss = surplusOf(job, active, tally, wanted, moment.nowMs).slice(0, MAX_PODS_AT_ONCE);
  const occupying = awaitsTermination(job) ? pods.filter((pod) => !isPodFinished(pod)) : active;
  const count = Math.min(wanted - occupying.length, MAX_PODS_AT_ONCE);
  if (dismiss.length > 0 || count <= 0) return { create: [], dismiss };

  const waitMs = backoffLimitPerIndex === undefined ? streakWaitMs(moment.streak, moment.ageOf) : 0;
  if (waitMs > 0) return { create: [], dismiss, waitMs };
  if (!isIndexed(job)) return { create: Array(count).fill({ template: trackedTemplate(job) }), dismiss };
  const occupied = occupying.flatMap((pod) => indexOf(job, pod) ?? []).map((index): Interval => [index, index]);
  const indexes = firstFreeIndexes(
    [...occupied, ...tally.succeededIndexes, ...tally.failedIndexes],
    completions ?? 0,
    count,
  );
  const tries = indexes.map((index) => ({ index, waitMs: indexWaitMs(tally.awaitingRetry.get(index), moment.ageOf) }));
  return {
    create: tries
      .filter((it) => it.waitMs <= 0)
      .map(({ index }) => indexedPod(job, index, tally.awaitingRetry.get(index))),
    dismiss,
    waitMs: soonestMs(tries.map((it) => it.waitMs)),
  };
}

function surplusOf(job: Job, active: readonly Pod[], tally: Tally, wanted: number, nowMs: number): Pod[] {
  if (!isIndexed(job) && active.length <= wanted) return [];
  const taken = new Set<number>();
  const hasWork = (pod: Pod): boolean => {
    const index = indexOf(job, pod);
    if (index === undefined) return !isIndexed(job);
    const isFirst = !taken.has(index);
    taken.add(index);
    return isFirst && !hasIndex(tally.succeededIndexes, index) && !hasIndex(tally.failedIndexes, index);
  };
  const kept = new Set(inDeletionOrder(active, [], nowMs).reverse().filter(hasWork).slice(0, wanted));
  return active.filter((pod) => !kept.has(pod));
}

function trackedTemplate({ spec: { template } }: Job): PodTemplateSpec {
  const finalizers = [...new Set(template.metadata?.finalizers).add(TRACKING_FINALIZER)];
  return { ...template, metadata: { ...template.metadata, finalizers } };
}

// What a generated name keeps of its prefix. The index must be within it.
const MAX_PREFIX_LENGTH = 58;

function indexedPod(job: Job, index: number, failed: Pod | undefined): NewPod {
  const { metadata, spec } = trackedTemplate(job) as PodTemplateSpec & { spec: PodSpec };
  const slot = String(index);
  const failures = job.spec.backoffLimitPerIndex === undefined ? {} : failureAnnotations(job, failed);
  const template = {
    metadata: {
      ...metadata,
      labels: { ...metadata?.labels, [COMPLETION_INDEX]: slot },
      annotations: { ...metadata?.annotations, [COMPLETION_INDEX]: slot, ...failures },
    },
    spec: {
      ...spec,
      hostname: `${job.metadata.name}-${index}`,
      initContainers: spec.initContainers?.map(withIndexVariable),
      containers: spec.containers.map(withIndexVariable),
    },
  };
  const suffix = `-${index}-`;
  return { template, slot, prefix: job.metadata.name.slice(0, MAX_PREFIX_LENGTH - suffix.length) + suffix };
}

function withIndexVariable(container: Container): Container {
  const name = "JOB_COMPLETION_INDEX";
  if (container.env?.some((variable) => variable.name === name)) return container;
  const valueFrom = { fieldRef: { fieldPath: `metadata.labels['${COMPLETION_INDEX}']` } };
  return { ...container, env: [...(container.env ?? []), { name, valueFrom }] };
}
