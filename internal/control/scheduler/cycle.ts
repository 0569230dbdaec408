import type { NodeInfo } from "./cache.ts";
import { explainRefusals, Filters } from "./filters.ts";
import type { ClusterView, FailedCycle, Plugin, Profile, Refusal, Remedy } from "./framework.ts";
import type { PodInfo } from "./pod-info.ts";

export type Decision = Placed | Unplaced;

export interface Placed {
  kind: "place";
  nodeName: string;
  /** Each feasible node's total, by name. A lone one is not scored, and has 0. */
  readonly scores: ReadonlyMap<string, number>;
  /** How many nodes were filtered. The next cycle starts after them, so that every node gets its turn. */
  examined: number;
}

export interface Unplaced extends Pick<Remedy, "nominatedNodeName" | "victims" | "act"> {
  kind: "unschedulable";
  message: string;
  refusedBy: ReadonlySet<Plugin>;
}

const MIN_NODES_TO_FIND = 100;
const MIN_ADAPTIVE_PERCENTAGE = 5;

/** One scheduling cycle: filters nodes until enough fit, then picks the best of those, at random among equals. */
export function planPlacement(profile: Profile, pod: PodInfo, cluster: ClusterView, firstIndex = 0): Decision {
  const { nodes, nominations } = cluster;
  if (nodes.length === 0) {
    const message = "no nodes available to schedule pods";
    return { kind: "unschedulable", message, refusedBy: new Set(), nominatedNodeName: "" };
  }
  const filters = new Filters(profile, pod, cluster);
  const heldName = nominations.nodeOf(pod.pod);
  const held = heldName === "" ? undefined : nodes.find(({ node }) => node.metadata.name === heldName);
  const feasible = held !== undefined && filters.refusal(held) === undefined ? [held] : [];
  const wanted = feasible.length > 0 ? 1 : nodesToFind(profile, nodes.length);
  const refusals = new Map<string, Refusal>();
  let examined = 0;
  for (; examined < nodes.length && feasible.length < wanted; examined++) {
    const info = nodes[(firstIndex + examined) % nodes.length] as NodeInfo;
    const refusal = filters.refusal(info);
    if (refusal === undefined) feasible.push(info);
    else refusals.set(info.node.metadata.name, refusal);
  }
  if (feasible.length === 0) {
    const cycle = { ...cluster, pod, refusals, tryOut: (node: NodeInfo) => filters.tryOut(node) };
    return seekRemedy(profile, cycle, filters.outright);
  }

  const totals = feasible.length > 1 ? scoreNodes(profile, pod, feasible, nodes) : [0];
  const highest = Math.max(...totals);
  const best = feasible.filter((_, index) => totals[index] === highest);
  return {
    kind: "place",
    nodeName: (best[Math.floor(Math.random() * best.length)] as NodeInfo).node.metadata.name,
    get scores() {
      return new Map(feasible.map(({ node }, at) => [node.metadata.name, totals[at] ?? 0]));
    },
    examined,
  };
}

function nodesToFind({ percentageOfNodesToScore, plugins }: Profile, nodeCount: number): number {
  if (plugins.score.length === 0) return 1;
  const percentage = percentageOfNodesToScore || Math.max(MIN_ADAPTIVE_PERCENTAGE, 50 - Math.floor(nodeCount / 125));
  return Math.max(MIN_NODES_TO_FIND, Math.floor((nodeCount * percentage) / 100));
}

function scoreNodes(
  { plugins, weights }: Profile,
  pod: PodInfo,
  feasible: readonly NodeInfo[],
  nodes: readonly NodeInfo[],
): number[] {
  let totals = feasible.map(() => 0);
  for (const plugin of plugins.score) {
    const scoring = plugin.preScore?.(pod, feasible, nodes);
    if (scoring === undefined) continue;
    const raw = feasible.map((node) => scoring.score(node));
    const scores = scoring.normalize?.(raw) ?? raw;
    const weight = weights.get(plugin.name) ?? 1;
    totals = totals.map((total, index) => total + weight * (scores[index] ?? 0));
  }
  return totals;
}

function seekRemedy({ plugins }: Profile, cycle: FailedCycle, outright: Refusal | undefined): Unplaced {
  const refusals = [...cycle.refusals.values()];
  const refusedBy = new Set(refusals.map(({ plugin }) => plugin));
  const reasons = refusals.map((refusal) => refusal.reasons);
  const message = explainRefusals(reasons, outright?.reasons[0]);
  const remarks: string[] = [];
  let nominatedNodeName: string | undefined;
  for (const plugin of plugins.postFilter) {
    const remedy = plugin.postFilter?.(cycle) ?? {};
    for (const other of remedy.refusedBy ?? []) refusedBy.add(other);
    nominatedNodeName = remedy.nominatedNodeName ?? nominatedNodeName;
    if (remedy.victims)
      return { kind: "unschedulable", message, refusedBy, nominatedNodeName, victims: remedy.victims };
    if (remedy.act)
      return { kind: "unschedulable", message: `${message} ${remedy.remark}`, refusedBy, act: remedy.act };
    if (remedy.remark) remarks.push(remedy.remark);
  }
  return { kind: "unschedulable", message: `${message} ${remarks.join(", ")}`.trimEnd(), refusedBy, nominatedNodeName };
}
