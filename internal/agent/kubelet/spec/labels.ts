import { createHash } from "node:crypto";
import type { Container, Pod, ResourceRequirements } from "../../../api/generated/core-v1.ts";
import { isRecord } from "../../../api/json.ts";
import { POD_UID_LABEL } from "../../runtime/notices.ts";

// What the kubelet needs after a restart is kept on the runtime's objects. crictl and monitoring read upstream's keys.
export const HASH_ANNOTATION = "io.kubernetes.container.hash";
export const GRACE_ANNOTATION = "io.kubernetes.pod.terminationGracePeriod";
export const CRASHES_ANNOTATION = "proa.io/crashes";
export const RANGES_ANNOTATION = "proa.io/pod-ranges";
const RESOURCES_ANNOTATION = "proa.io/resources";

export const DEFAULT_GRACE_SECONDS = 30;

/** A running container is replaced when this changes. Changing the formula would restart them all at an upgrade. */
export function containerHash({ name, image = "" }: Container): string {
  return createHash("sha256").update(`${name}\n${image}`).digest("hex").slice(0, 16);
}

export function podLabels({ metadata }: Pod): Record<string, string> {
  return {
    "io.kubernetes.pod.name": metadata.name,
    "io.kubernetes.pod.namespace": metadata.namespace,
    [POD_UID_LABEL]: metadata.uid,
  };
}

export function containerLabels(pod: Pod, { name }: Container): Record<string, string> {
  return { ...podLabels(pod), "io.kubernetes.container.name": name };
}

export function containerAnnotations(
  pod: Pod,
  container: Container,
  { attempt, crashes }: { attempt: number; crashes: number },
): Record<string, string> {
  return {
    [HASH_ANNOTATION]: containerHash(container),
    [CRASHES_ANNOTATION]: String(crashes),
    [RESOURCES_ANNOTATION]: JSON.stringify(container.resources),
    [GRACE_ANNOTATION]: String(pod.spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS),
    "io.kubernetes.container.restartCount": String(attempt),
    "io.kubernetes.container.terminationMessagePath": container.terminationMessagePath ?? "",
    "io.kubernetes.container.terminationMessagePolicy": container.terminationMessagePolicy ?? "",
  };
}

/** The resources that a container was made with. */
export function createdResourcesOf(annotations: Record<string, string>): ResourceRequirements | undefined {
  try {
    const parsed: unknown = JSON.parse(annotations[RESOURCES_ANNOTATION] ?? "");
    return isRecord(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}
