import { findCondition } from "../../../api/conditions.ts";
import type { ReplicaSetCondition, ReplicaSetStatus } from "../../../api/generated/apps-v1.ts";
import type { Pod, PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import { hasLabels } from "../../../api/labels.ts";
import type { KubeObject } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodReady } from "../../../api/pod.ts";
import type { AgeOf } from "../ages.ts";
import { availabilityOf } from "../ownership/availability.ts";
import { inDeletionOrder } from "../ownership/deletion-order.ts";
import { isActive, MAX_PODS_AT_ONCE } from "../ownership/pods.ts";

/** What a ReplicaSet and a ReplicationController have in common. */
export interface Replicator extends KubeObject {
  spec: { replicas?: number; minReadySeconds?: number; template?: PodTemplateSpec };
  status: ReplicaSetStatus;
}

export type ReplicaPlan = { kind: "keep" } | { kind: "create"; count: number } | { kind: "delete"; pods: Pod[] };

export function planReplicas(
  owner: Replicator,
  active: readonly Pod[],
  related: () => Pod[],
  nowMs: number,
): ReplicaPlan {
  const missing = (owner.spec.replicas ?? 1) - active.length;
  if (missing === 0 || isTerminating(owner)) return { kind: "keep" };
  const count = Math.min(Math.abs(missing), MAX_PODS_AT_ONCE);
  if (missing > 0) return { kind: "create", count };
  return { kind: "delete", pods: inDeletionOrder(active, related().filter(isActive), nowMs).slice(0, count) };
}

export interface StatusInputs {
  failure: { reason: string; message: string } | undefined;
  ageOf: AgeOf;
  now: string;
}

/** The status, and when the next ready pod will have been ready for `minReadySeconds`. */
export function planStatus(
  owner: Replicator,
  active: readonly Pod[],
  inputs: StatusInputs,
): { status: ReplicaSetStatus; requeueAfterMs: number | undefined } {
  const { minReadySeconds, template } = owner.spec;
  const ready = active.filter(isPodReady);
  const { isAvailable, requeueAfterMs } = availabilityOf(active, minReadySeconds, inputs.ageOf);
  const fullyLabeled = active.filter(({ metadata }) => hasLabels(template?.metadata?.labels, metadata.labels));
  const status = {
    replicas: active.length,
    fullyLabeledReplicas: fullyLabeled.length || undefined,
    readyReplicas: ready.length || undefined,
    availableReplicas: ready.filter(isAvailable).length || undefined,
    observedGeneration: owner.metadata.generation,
    conditions: planConditions(owner.status.conditions ?? [], inputs),
  };
  return { status, requeueAfterMs };
}

// The first failure's message stays: each names another pod, and would cost a write.
function planConditions(existing: ReplicaSetCondition[], { failure, now }: StatusInputs): ReplicaSetCondition[] {
  if (failure === undefined) return existing.filter(({ type }) => type !== "ReplicaFailure");
  if (findCondition(existing, "ReplicaFailure") !== undefined) return existing;
  const { reason, message } = failure;
  return [...existing, { type: "ReplicaFailure", status: "True", lastTransitionTime: now, reason, message }];
}
