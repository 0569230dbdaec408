import { createHash } from "node:crypto";
import type { Container, Pod, ResourceRequirements } from "../../../api/generated/core-v1.ts";
import { isRecord, own, semanticEqual } from "../../../api/json.ts";
import { POD_UID_LABEL } from "../../runtime/notices.ts";

// What the kubelet needs after a restart is kept on the runtime's objects. crictl and monitoring read upstream's keys.
export const HASH_ANNOTATION = "io.kubernetes.container.hash";
export const GRACE_ANNOTATION = "io.kubernetes.pod.terminationGracePeriod";
export const CRASHES_ANNOTATION = "proa.io/crashes";
const RESOURCES_ANNOTATION = "proa.io/resources";

export const DEFAULT_GRACE_SECONDS = 30;

/** By container name. */
export type AllocatedResources = Readonly<Record<string, ResourceRequirements>>;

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

export function sandboxAnnotations({ metadata, spec }: Pod): Record<string, string> {
  const resources = [...(spec.initContainers ?? []), ...spec.containers].map(({ name, resources }) => [
    name,
    resources,
  ]);
  return { ...metadata.annotations, [RESOURCES_ANNOTATION]: JSON.stringify(Object.fromEntries(resources)) };
}

export function containerAnnotations(
  pod: Pod,
  container: Container,
  { attempt, crashes }: { attempt: number; crashes: number },
): Record<string, string> {
  return {
    [HASH_ANNOTATION]: containerHash(container),
    [CRASHES_ANNOTATION]: String(crashes),
    [GRACE_ANNOTATION]: String(pod.spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS),
    "io.kubernetes.container.restartCount": String(attempt),
    "io.kubernetes.container.terminationMessagePath": container.terminationMessagePath ?? "",
    "io.kubernetes.container.terminationMessagePolicy": container.terminationMessagePolicy ?? "",
  };
}

export function allocatedResourcesOf(sandboxAnnotations: Record<string, string>): AllocatedResources | undefined {
  try {
    const parsed: unknown = JSON.parse(sandboxAnnotations[RESOURCES_ANNOTATION] ?? "");
    return isRecord(parsed) ? (parsed as AllocatedResources) : undefined;
  } catch {
    return undefined;
  }
}

/** The pod with the resources that its sandbox was made for. It is the same object unless the spec was resized. */
export function withAllocatedResources(pod: Pod, allocated: AllocatedResources | undefined): Pod {
  const restore = (container: Container): Container => ({
    ...container,
    resources: own(allocated, container.name) ?? container.resources,
  });
  const { containers, initContainers } = pod.spec;
  const isResized = [...(initContainers ?? []), ...containers].some(
    (container) => !semanticEqual(container.resources, restore(container).resources),
  );
  if (!isResized) return pod;
  return {
    ...pod,
    spec: { ...pod.spec, containers: containers.map(restore), initContainers: initContainers?.map(restore) },
  };
}
