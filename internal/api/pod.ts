import { isConditionTrue } from "./conditions.ts";
import type { Container, ContainerPort, EphemeralContainer, Pod, PodSpec } from "./generated/core-v1.ts";

export function isPodReady(pod: Pod): boolean {
  return isConditionTrue(pod.status.conditions, "Ready");
}

/** It has ended for good, and holds no resources. */
export function isPodFinished({ status }: Pod): boolean {
  return status.phase === "Succeeded" || status.phase === "Failed";
}

/** For an init container: whether it keeps running beside the others. */
export function isSidecar(initContainer: Container): boolean {
  return initContainer.restartPolicy === "Always";
}

export function allContainers(spec: PodSpec): (Container | EphemeralContainer)[] {
  return [...(spec.initContainers ?? []), ...spec.containers, ...(spec.ephemeralContainers ?? [])];
}

/** The host's ports that a pod holds for as long as it runs. */
export function hostPortsOf({ spec }: Pod): ContainerPort[] {
  const lasting = [...(spec.initContainers ?? []).filter(isSidecar), ...spec.containers];
  return lasting.flatMap(({ ports = [] }) => ports).filter(({ hostPort = 0 }) => hostPort > 0);
}

export function hostPortsClash(a: ContainerPort, b: ContainerPort): boolean {
  if (a.hostPort !== b.hostPort || (a.protocol ?? "TCP") !== (b.protocol ?? "TCP")) return false;
  return a.hostIP === b.hostIP || [a, b].some(({ hostIP }) => !hostIP || hostIP === "0.0.0.0");
}
