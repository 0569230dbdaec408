import type { Node, Pod } from "../../api/generated/core-v1.ts";
import { semanticEqual } from "../../api/json.ts";
import type { ClusterEvent } from "./framework.ts";

type Aspects<T> = readonly (readonly [ClusterEvent, (object: T) => unknown])[];

const NODE_ASPECTS: Aspects<Node> = [
  ["nodeLabels", ({ metadata }) => metadata.labels],
  ["nodeTaints", ({ spec }) => [spec.taints, spec.unschedulable]],
  ["nodeAllocatable", ({ status }) => status.allocatable],
];

const POD_ASPECTS: Aspects<Pod> = [
  ["podLabels", ({ metadata }) => metadata.labels],
  ["podTerminating", ({ metadata }) => metadata.deletionTimestamp],
  // Of all that can change in a running pod, only a resize touches these.
  ["podRequests", ({ spec }) => [spec, ...spec.containers, ...(spec.initContainers ?? [])].map((it) => it.resources)],
];

/** What a node's new version means to waiting pods. A heartbeat means nothing. */
export function nodeEvents(old: Node | undefined, node: Node): ClusterEvent[] {
  return old === undefined ? ["nodeAdded"] : changedAspects(NODE_ASPECTS, old, node);
}

/** The same for a pod that has a node. */
export function podEvents(old: Pod | undefined, pod: Pod): ClusterEvent[] {
  return old?.spec.nodeName ? changedAspects(POD_ASPECTS, old, pod) : ["podAdded"];
}

function changedAspects<T>(aspects: Aspects<T>, old: T, current: T): ClusterEvent[] {
  return aspects.filter(([, read]) => !semanticEqual(read(old), read(current))).map(([event]) => event);
}
