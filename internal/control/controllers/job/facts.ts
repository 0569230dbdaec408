import type { Job, JobCondition } from "../../../api/generated/batch-v1.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import type { KubeObject } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";

/** It keeps a pod until the Job's status holds how the pod ended. */
export const TRACKING_FINALIZER = "batch.kubernetes.io/job-tracking";
/** Both a label and an annotation. */
export const COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index";

export function trueCondition({ status }: Job, ...types: string[]): JobCondition | undefined {
  return status.conditions?.find((condition) => types.includes(condition.type) && condition.status === "True");
}

/** Undefined until the Job has finished. */
export function endOf(job: Job): JobCondition | undefined {
  return trueCondition(job, "Complete", "Failed");
}

export function isManagedElsewhere({ spec }: Job): boolean {
  return (spec.managedBy ?? "kubernetes.io/job-controller") !== "kubernetes.io/job-controller";
}

export function isIndexed({ spec }: Job): boolean {
  return spec.completionMode === "Indexed";
}

/** Whether a deleted pod holds its place until it has really stopped. */
export function awaitsTermination({ spec }: Job): boolean {
  return spec.podReplacementPolicy === "Failed" || spec.podFailurePolicy !== undefined;
}

export function isTracked({ metadata }: KubeObject): boolean {
  return metadata.finalizers?.includes(TRACKING_FINALIZER) ?? false;
}

/** A deleted pod counts too, since one on a lost node never reaches a last phase. */
export function hasFailed(job: Job, pod: Pod): boolean {
  const { phase } = pod.status;
  return phase === "Failed" || (phase !== "Succeeded" && isTerminating(pod) && !awaitsTermination(job));
}

/** Undefined unless the pod has one of the Job's indexes. */
export function indexOf(job: Job, pod: Pod): number | undefined {
  const index = annotatedCount(pod, COMPLETION_INDEX);
  return isIndexed(job) && index !== undefined && index < (job.spec.completions ?? 0) ? index : undefined;
}

export function annotatedCount({ metadata }: Pod, annotation: string): number | undefined {
  const text = metadata.annotations?.[annotation] ?? "";
  return /^\d{1,10}$/.test(text) ? Number(text) : undefined;
}
