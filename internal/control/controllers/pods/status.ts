import { findCondition, withCondition } from "../../../api/conditions.ts";
import { PODS, type Pod, type PodCondition } from "../../../api/generated/core-v1.ts";
import type { Client } from "../../../client/client.ts";

export const DISRUPTION_TARGET = "DisruptionTarget";

/** The pod's conditions with one that says why it is being removed. Jobs' failure policies match on it. */
export function withDisruption(pod: Pod, reason: string, message: string, now: string): PodCondition[] {
  const observedGeneration = pod.metadata.generation;
  const condition = { type: DISRUPTION_TARGET, status: "True", reason, message, observedGeneration };
  return withCondition(pod.status.conditions, condition, now);
}

/** Changes the given fields of one condition. */
export function setPodCondition(
  client: Client,
  pod: Pod,
  change: PodCondition,
  now: string,
  signal: AbortSignal,
): Promise<Pod> {
  const condition = { ...findCondition(pod.status.conditions, change.type), ...change };
  return patchPodStatus(client, pod, { conditions: withCondition(pod.status.conditions, condition, now) }, signal);
}

/** Fails with a `Conflict` if the pod has changed since this copy, so that its kubelet's word is never overwritten. */
export function patchPodStatus(
  client: Client,
  { metadata }: Pod,
  status: Partial<Pod["status"]>,
  signal: AbortSignal,
): Promise<Pod> {
  const body = { metadata: { resourceVersion: metadata.resourceVersion }, status };
  return client.patch(PODS, metadata, { type: "merge", body }, { subresource: "status", signal });
}
