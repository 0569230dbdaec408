import type { StatefulSet, StatefulSetStatus } from "../../../api/generated/apps-v1.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodFinished, isPodReady } from "../../../api/pod.ts";
import { isActive, MAX_PODS_AT_ONCE } from "../ownership/pods.ts";
import { isWanted, rangeOf, revisionOf } from "./identity.ts";

export interface Observed {
  /** By ordinal. */
  pods: ReadonlyMap<number, Pod>;
  /** The names of the revision that a rollout leaves, and of the one that it brings. */
  currentRevision: string;
  updateRevision: string;
  isAvailable: (pod: Pod) => boolean;
}

export interface PodPlan {
  create: { ordinal: number; revision: string }[];
  delete: Pod[];
}

/** The next pods to create and delete: first those that are missing, then those in excess, then those out of date. */
export function planPods(set: StatefulSet, observed: Observed): PodPlan {
  if (isTerminating(set)) return { create: [], delete: [] };
  const { pods, isAvailable } = observed;
  const isHealthy = (pod: Pod | undefined): boolean => pod !== undefined && isActive(pod) && isAvailable(pod);
  const isOrdered = set.spec.podManagementPolicy !== "Parallel";
  const plan: PodPlan = { create: [], delete: [] };
  const { start, end } = rangeOf(set);
  const firstUpdated = firstUpdatedOrdinal(set, observed);
  for (let ordinal = start; ordinal < end && plan.create.length < MAX_PODS_AT_ONCE; ordinal++) {
    const pod = pods.get(ordinal);
    const revision = ordinal < firstUpdated ? observed.currentRevision : observed.updateRevision;
    if (pod === undefined) plan.create.push({ ordinal, revision });
    else if (isPodFinished(pod) && !isTerminating(pod)) plan.delete.push(pod);
    if (isOrdered && !isHealthy(pod)) return plan;
  }

  const excess = [...pods]
    .filter(([ordinal]) => !isWanted(set, ordinal))
    .sort(([a], [b]) => b - a)
    .map(([, pod]) => pod);
  const [highest, ...lower] = excess;
  if (isOrdered && highest !== undefined) {
    // An unhealthy pod waits for those below it, so that scaling down does not take a second member of a quorum.
    const mayGo = !isTerminating(highest) && (isHealthy(highest) || lower.every(isHealthy));
    return { create: [], delete: mayGo ? [highest] : [] };
  }
  plan.delete.push(...excess.filter((pod) => !isTerminating(pod)).slice(0, MAX_PODS_AT_ONCE));

  if (set.spec.updateStrategy.type === "OnDelete") return plan;
  for (let ordinal = end - 1; ordinal >= start + (set.spec.updateStrategy.rollingUpdate?.partition ?? 0); ordinal--) {
    const pod = pods.get(ordinal);
    const isOutdated = pod !== undefined && isActive(pod) && revisionOf(pod) !== observed.updateRevision;
    if (isOutdated) plan.delete.push(pod);
    if (isOutdated || !isHealthy(pod)) break;
  }
  return plan;
}

/** A missing pod below this ordinal comes back as it was. */
function firstUpdatedOrdinal(set: StatefulSet, { pods, currentRevision }: Observed): number {
  const { type, rollingUpdate } = set.spec.updateStrategy;
  const { start } = rangeOf(set);
  if (type === "OnDelete") return start;
  return start + (rollingUpdate ? (rollingUpdate.partition ?? 0) : countAt([...pods.values()], currentRevision));
}

// Zeros are left out where the server leaves them out, so that an unchanged status compares equal.
export function planStatus(set: StatefulSet, observed: Observed): StatefulSetStatus {
  const { updateRevision, isAvailable } = observed;
  const pods = [...observed.pods.values()];
  const ready = pods.filter((pod) => pod.status.phase === "Running" && isPodReady(pod));
  const updatedReplicas = countAt(pods, updateRevision);
  const isRolledOut =
    set.spec.updateStrategy.type !== "OnDelete" && Math.min(updatedReplicas, ready.length) >= (set.spec.replicas ?? 1);
  const currentRevision = isRolledOut ? updateRevision : observed.currentRevision;
  return {
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    readyReplicas: ready.length || undefined,
    currentReplicas: countAt(pods, currentRevision) || undefined,
    updatedReplicas: updatedReplicas || undefined,
    currentRevision,
    updateRevision,
    collisionCount: set.status.collisionCount ?? 0,
    conditions: set.status.conditions,
    availableReplicas: ready.filter(isAvailable).length,
  };
}

function countAt(pods: readonly Pod[], revision: string): number {
  return pods.filter((pod) => !isTerminating(pod) && revisionOf(pod) === revision).length;
}
