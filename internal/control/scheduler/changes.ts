import type { Node, Pod } from "../../api/generated/core-v1.ts";
import { semanticEqual } from "../../api/json.ts";
import type { ClusterEvent, NodeChange, PodChange } from "./framework.ts";
import { amountOf, type PodInfo } from "./pod-info.ts";

type Aspects<Change, T> = readonly (readonly [Change, (object: T) => unknown])[];

const NODE_ASPECTS: Aspects<NodeChange, Node> = [
  ["labels", ({ metadata }) => metadata.labels],
  ["taints", ({ spec }) => [spec.taints, spec.unschedulable]],
  ["allocatable", ({ status }) => status.allocatable],
];

const POD_ASPECTS: Aspects<PodChange, Pod> = [
  ["labels", ({ metadata }) => metadata.labels],
  ["terminating", ({ metadata }) => metadata.deletionTimestamp],
];

/** What a node's new version means to waiting pods. A heartbeat means nothing. */
export function nodeEvents(old: Node | undefined, node: Node): ClusterEvent[] {
  const changes = old === undefined ? (["added"] as const) : changedAspects(NODE_ASPECTS, old, node);
  return changes.map((change) => ({ of: "node", change, node }));
}

/** The same for a pod that has a node. `old` is how it was counted before, if it was. */
export function podEvents(old: PodInfo | undefined, { pod, requests }: PodInfo): ClusterEvent[] {
  const changes = old === undefined ? [] : changedAspects(POD_ASPECTS, old.pod, pod);
  if (!old?.pod.spec.nodeName) changes.push("added");
  if (old?.requests.entries().some(([name, amount]) => amountOf(requests, name) < amount)) changes.push("requests");
  return changes.map((change) => ({ of: "pod", change, pod, old: old?.pod }));
}

export function podRemoved(pod: Pod): ClusterEvent {
  return { of: "pod", change: "removed", pod };
}

function changedAspects<Change, T>(aspects: Aspects<Change, T>, old: T, current: T): Change[] {
  return aspects.filter(([, read]) => !semanticEqual(read(old), read(current))).map(([change]) => change);
}
