import type { Pod } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";

export const SOURCE_ANNOTATION = "kubernetes.io/config.source";
const CRITICAL_PRIORITY = 2_000_000_000;

// Anyone can put the annotation on a pod, but only the API server gives out resource versions.
export function isStatic({ metadata }: Pod): boolean {
  return !metadata.resourceVersion && own(metadata.annotations, SOURCE_ANNOTATION) === "file";
}

/** Such a pod is never evicted for the node's sake, and others make room for it. */
export function isCritical(pod: Pod): boolean {
  return isStatic(pod) || (pod.spec.priority ?? 0) >= CRITICAL_PRIORITY;
}

export function mayPreempt(pod: Pod, other: Pod): boolean {
  if (!isCritical(pod) || isStatic(other)) return false;
  return !isCritical(other) || (other.spec.priority ?? 0) < (pod.spec.priority ?? 0);
}
