import { findCondition } from "../../../api/conditions.ts";
import type { ContainerStatus, Pod } from "../../../api/generated/core-v1.ts";
import { compareBytes } from "../../../api/json.ts";
import { isPodReady, isSidecar } from "../../../api/pod.ts";
import { timeMs } from "../../../api/time.ts";

const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";

/** Those that are missed least come first. `related` are the workload's other pods, which also crowd a node. */
export function inDeletionOrder(pods: readonly Pod[], related: readonly Pod[], nowMs: number): Pod[] {
  const onNode = Map.groupBy([...pods, ...related], ({ spec }) => spec.nodeName);
  return pods
    .map((pod) => ({ pod, worth: worthOf(pod, onNode.get(pod.spec.nodeName)?.length ?? 0, nowMs) }))
    .sort((a, b) => compareInTurn(a.worth, b.worth) || compareBytes(a.pod.metadata.uid, b.pod.metadata.uid))
    .map(({ pod }) => pod);
}

function worthOf(pod: Pod, podsOnItsNode: number, nowMs: number): number[] {
  const { metadata, spec, status } = pod;
  const readySince = isPodReady(pod) ? findCondition(status.conditions, "Ready")?.lastTransitionTime : undefined;
  const sidecars = new Set(spec.initContainers?.filter(isSidecar).map(({ name }) => name));
  return [
    Number(Boolean(spec.nodeName)),
    ["Unknown", "Running"].indexOf(status.phase ?? "Pending"),
    Number(isPodReady(pod)),
    Number(metadata.annotations?.[DELETION_COST]) || 0,
    -podsOnItsNode,
    ageRank(readySince, nowMs),
    -mostRestarts(status.containerStatuses),
    -mostRestarts(status.initContainerStatuses?.filter(({ name }) => sidecars.has(name))),
    ageRank(metadata.creationTimestamp, nowMs),
  ];
}

// Ages within one power of two count as equal, so that scaling down does not always empty the zone that was filled last.
function ageRank(timestamp: string | null | undefined, nowMs: number): number {
  const ageNanos = (nowMs - (timeMs(timestamp) ?? nowMs)) * 1e6;
  return ageNanos > 0 ? Math.floor(Math.log2(ageNanos)) : -1;
}

function mostRestarts(statuses: readonly ContainerStatus[] = []): number {
  return Math.max(0, ...statuses.map(({ restartCount }) => restartCount));
}

function compareInTurn(a: readonly number[], b: readonly number[]): number {
  return a.map((value, index) => value - (b[index] ?? 0)).find((difference) => difference !== 0) ?? 0;
}
