import type { Node, Taint } from "../../../api/generated/core-v1.ts";
import type { ControllerTuning } from "../../../config/controller-arguments.ts";
import { readyConditionOf } from "./conditions.ts";
import { NOT_READY, UNREACHABLE } from "./taints.ts";

const EXCLUDED_LABEL = "node.kubernetes.io/exclude-disruption";
const KEYS = new Map([
  ["False", NOT_READY],
  ["Unknown", UNREACHABLE],
]);

export interface Retainting {
  node: Node;
  taints: Taint[];
}

export interface EvictionPlan {
  /** No node is ready, which more likely says something about the server than about them. */
  isBlackout: boolean;
  /** Taints to lift or to swap, which need not wait. */
  immediate: Retainting[];
  /** For each zone with nodes to taint: the one that has been down longest, and the zone's pause between two. */
  next: (Retainting & { zone: string; intervalMs: number })[];
}

/** Which nodes should carry the NoExecute taints that drive pods off a node that is not ready or not reachable. */
export function planEvictions(nodes: readonly Node[], tuning: ControllerTuning, now: string): EvictionPlan {
  const counted = nodes.filter(countsForHealth);
  const isBlackout = counted.length > 0 && !counted.some(isNodeReady);
  const plan: EvictionPlan = { isBlackout, immediate: [], next: [] };
  for (const [zone, members] of Map.groupBy(nodes, zoneOf)) {
    const waiting: Retainting[] = [];
    for (const node of members) {
      const status = readyConditionOf(node)?.status;
      const key = isBlackout ? undefined : KEYS.get(status ?? "");
      const ours = node.spec.taints?.filter(isOurs) ?? [];
      if (status === undefined || ours.map((taint) => taint.key).join() === (key ?? "")) continue;
      const others = node.spec.taints?.filter((taint) => !isOurs(taint)) ?? [];
      const taints: Taint[] = key === undefined ? others : [...others, { key, effect: "NoExecute", timeAdded: now }];
      (ours.length > 0 ? plan.immediate : waiting).push({ node, taints });
    }
    const [first] = waiting.sort((a, b) => downSince(a.node).localeCompare(downSince(b.node)));
    const perSecond = rateOf(members.filter(countsForHealth), tuning);
    if (first !== undefined && perSecond > 0) plan.next.push({ ...first, zone, intervalMs: 1000 / perSecond });
  }
  return plan;
}

/** All that the plan depends on, to tell which changes of a node matter. */
export function evictionFactsOf(node: Node): unknown {
  return [readyConditionOf(node)?.status, node.spec.taints?.filter(isOurs), zoneOf(node), countsForHealth(node)];
}

export function isNodeReady(node: Node): boolean {
  return readyConditionOf(node)?.status === "True";
}

// Pods leave a zone that is wholly down at the full rate. One that is mostly down may only be cut off.
function rateOf(zone: readonly Node[], tuning: ControllerTuning): number {
  const down = zone.filter((node) => !isNodeReady(node)).length;
  const isMostlyDown = down > 2 && down < zone.length && down / zone.length >= tuning.unhealthyZoneShare;
  if (!isMostlyDown) return tuning.nodeEvictionsPerSecond;
  return zone.length > tuning.largeZoneNodes ? tuning.secondaryNodeEvictionsPerSecond : 0;
}

function countsForHealth({ metadata }: Node): boolean {
  return metadata.labels?.[EXCLUDED_LABEL] === undefined;
}

function isOurs({ key, effect }: Taint): boolean {
  return effect === "NoExecute" && (key === NOT_READY || key === UNREACHABLE);
}

function downSince(node: Node): string {
  return readyConditionOf(node)?.lastTransitionTime ?? "";
}

function zoneOf({ metadata: { labels } }: Node): string {
  return ["region", "zone"]
    .map(
      (level) => labels?.[`failure-domain.beta.kubernetes.io/${level}`] ?? labels?.[`topology.kubernetes.io/${level}`],
    )
    .join("/");
}
