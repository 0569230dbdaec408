import type { NodeInfo } from "./cache.ts";
import type { Filtering, Plugin, Refusal } from "./framework.ts";
import type { PodInfo } from "./pod-info.ts";

export type Decision =
  { kind: "place"; nodeName: string } | { kind: "unschedulable"; message: string; refusedBy: ReadonlySet<Plugin> };

type NodeFilter = Exclude<Filtering, { refusal: string }> & { plugin: Plugin };

/** One scheduling cycle: filters the nodes, then picks the best of the rest, at random among equals. */
export function planPlacement(plugins: readonly Plugin[], pod: PodInfo, nodes: readonly NodeInfo[]): Decision {
  if (nodes.length === 0) {
    return { kind: "unschedulable", message: "no nodes available to schedule pods", refusedBy: new Set() };
  }
  const { refusals, summary } = filterNodes(plugins, pod, nodes);
  const feasible = nodes.filter(({ node }) => !refusals.has(node.metadata.name));
  const best = feasible.length > 1 ? bestNodes(plugins, pod, feasible, nodes) : feasible;
  const chosen = best[Math.floor(Math.random() * best.length)];
  if (chosen !== undefined) return { kind: "place", nodeName: chosen.node.metadata.name };

  const remarks = plugins.flatMap((plugin) => plugin.postFilter?.(pod, refusals) ?? []);
  const message = [`0/${nodes.length} nodes are available: ${summary ?? tally(refusals)}.`, ...remarks].join(" ");
  return { kind: "unschedulable", message, refusedBy: new Set(refusals.values().map(({ plugin }) => plugin)) };
}

function filterNodes(
  plugins: readonly Plugin[],
  pod: PodInfo,
  nodes: readonly NodeInfo[],
): { refusals: Map<string, Refusal>; summary?: string } {
  const filters: NodeFilter[] = [];
  for (const plugin of plugins) {
    const filtering = plugin.preFilter?.(pod, nodes);
    if (filtering === undefined) continue;
    if ("refusal" in filtering) {
      const refusal = { plugin, reasons: [filtering.refusal] };
      return { refusals: new Map(nodes.map(({ node }) => [node.metadata.name, refusal])), summary: filtering.refusal };
    }
    filters.push({ ...filtering, plugin });
  }
  const refusals = new Map<string, Refusal>();
  for (const info of nodes) {
    const refusal = firstRefusal(filters, info);
    if (refusal !== undefined) refusals.set(info.node.metadata.name, refusal);
  }
  return { refusals };
}

function firstRefusal(filters: readonly NodeFilter[], info: NodeInfo): Refusal | undefined {
  for (const { plugin, onlyNodes } of filters) {
    if (onlyNodes?.has(info.node.metadata.name) === false) {
      return { plugin, reasons: [`node(s) didn't satisfy plugin(s) [${plugin.name}]`] };
    }
  }
  for (const { plugin, filter } of filters) {
    const reasons = filter(info);
    if (reasons?.length) return { plugin, reasons: typeof reasons === "string" ? [reasons] : reasons };
  }
  return undefined;
}

function bestNodes(
  plugins: readonly Plugin[],
  pod: PodInfo,
  feasible: readonly NodeInfo[],
  nodes: readonly NodeInfo[],
): NodeInfo[] {
  let totals = feasible.map(() => 0);
  for (const plugin of plugins) {
    const scoring = plugin.preScore?.(pod, feasible, nodes);
    if (scoring === undefined) continue;
    const raw = feasible.map((node) => scoring.score(node));
    const scores = scoring.normalize?.(raw) ?? raw;
    totals = totals.map((total, index) => total + scoring.weight * (scores[index] ?? 0));
  }
  const highest = Math.max(...totals);
  return feasible.filter((_, index) => totals[index] === highest);
}

function tally(refusals: ReadonlyMap<string, Refusal>): string {
  const all = [...refusals.values()].flatMap(({ reasons }) => reasons);
  const counted = [...Map.groupBy(all, (reason) => reason)].map(([reason, { length }]) => `${length} ${reason}`);
  return counted.sort().join(", ");
}
