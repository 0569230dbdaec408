import type { TopologySpreadConstraint as Constraint, Pod } from "../../../api/generated/core-v1.ts";
import type { LabelSelector } from "../../../api/generated/meta-v1.ts";
import { own } from "../../../api/json.ts";
import { matchesSelector } from "../../../api/labels.ts";
import { matchesRequiredNodeAffinity } from "../../../api/node-selector.ts";
import { findUntoleratedTaint } from "../../../api/taints.ts";
import type { NodeInfo } from "../cache.ts";
import { type Filtering, MAX_SCORE, type Plugin, type Scoring } from "../framework.ts";
import type { OwnerSelector } from "./owners.ts";

const HOSTNAME = "kubernetes.io/hostname";
const MISMATCH = "node(s) didn't match pod topology spread constraints";
const UNSCORED = -1;

export function podTopologySpread(ownerSelector: OwnerSelector): Plugin {
  return {
    name: "PodTopologySpread",
    wakesOn: ["podAdded", "podRemoved", "podLabels", "podTerminating", "nodeRemoved", "nodeLabels", "nodeTaints"],
    preFilter({ pod }, nodes) {
      const constraints = constraintsOf(pod, "DoNotSchedule");
      return constraints.length === 0 ? undefined : limitSkew(pod, constraints, nodes);
    },
    preScore({ pod }, feasible, nodes) {
      const hasOwn = Boolean(pod.spec.topologySpreadConstraints?.length);
      const constraints = hasOwn ? constraintsOf(pod, "ScheduleAnyway") : defaultConstraints(ownerSelector(pod));
      if (constraints.length === 0) return undefined;
      // The defaults must still spread over hosts in a cluster that has no zones.
      const takesPart = (node: NodeInfo): boolean => !hasOwn || hasAllKeys(node, constraints);
      return preferEmptier(pod, constraints, new Set(feasible.filter(takesPart)), nodes.filter(takesPart));
    },
  };
}

function limitSkew(pod: Pod, constraints: readonly Constraint[], nodes: readonly NodeInfo[]): Filtering {
  const labelled = nodes.filter((node) => hasAllKeys(node, constraints));
  const limits = constraints.map((constraint) => {
    const counts = countByDomain(pod, constraint, labelled);
    const fewest = counts.size < (constraint.minDomains ?? 1) ? 0 : Math.min(...counts.values());
    const itself = matchesSelector(constraint.labelSelector, pod.metadata.labels) ? 1 : 0;
    return { constraint, counts, most: fewest + constraint.maxSkew - itself };
  });
  return {
    filter(node) {
      for (const { constraint, counts, most } of limits) {
        const domain = domainOf(node, constraint);
        if (domain === undefined) return `${MISMATCH} (missing required label)`;
        if ((counts.get(domain) ?? 0) > most) return MISMATCH;
      }
      return undefined;
    },
  };
}

function preferEmptier(
  pod: Pod,
  constraints: readonly Constraint[],
  candidates: ReadonlySet<NodeInfo>,
  nodes: readonly NodeInfo[],
): Scoring {
  const crowdings = constraints.map((constraint) => {
    const isPerHost = constraint.topologyKey === HOSTNAME;
    const domains = isPerHost ? candidates : new Set(candidates.values().map((node) => domainOf(node, constraint)));
    const counts = isPerHost ? undefined : countByDomain(pod, constraint, nodes);
    return (node: NodeInfo): number => {
      const domain = domainOf(node, constraint);
      if (domain === undefined) return 0;
      const peers = counts === undefined ? countPeers(pod, constraint, node) : (counts.get(domain) ?? 0);
      // A peer weighs more where there are many domains to choose from, and less where much skew is allowed.
      return peers * Math.log(domains.size + 2) + (constraint.maxSkew - 1);
    };
  });
  return {
    weight: 2,
    score: (node) =>
      candidates.has(node) ? Math.round(crowdings.reduce((sum, crowding) => sum + crowding(node), 0)) : UNSCORED,
    normalize(scores) {
      const scored = scores.filter((score) => score !== UNSCORED);
      const [least, most] = [Math.min(...scored), Math.max(...scored)];
      return scores.map((score) => {
        if (score === UNSCORED) return 0;
        return most === 0 ? MAX_SCORE : Math.floor((MAX_SCORE * (most + least - score)) / most);
      });
    },
  };
}

function constraintsOf({ spec, metadata }: Pod, strictness: Constraint["whenUnsatisfiable"]): Constraint[] {
  const chosen = spec.topologySpreadConstraints?.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === strictness);
  return (chosen ?? []).map((constraint) => {
    const { labelSelector, matchLabelKeys = [] } = constraint;
    if (labelSelector === undefined) return constraint;
    const shared = Object.entries(metadata.labels ?? {}).filter(([key]) => matchLabelKeys.includes(key));
    const matchLabels = { ...labelSelector.matchLabels, ...Object.fromEntries(shared) };
    return { ...constraint, labelSelector: { ...labelSelector, matchLabels } };
  });
}

function defaultConstraints(labelSelector: LabelSelector): Constraint[] {
  if (isBlank(labelSelector)) return [];
  return [
    { topologyKey: HOSTNAME, maxSkew: 3, whenUnsatisfiable: "ScheduleAnyway", labelSelector },
    { topologyKey: "topology.kubernetes.io/zone", maxSkew: 5, whenUnsatisfiable: "ScheduleAnyway", labelSelector },
  ];
}

function countByDomain(pod: Pod, constraint: Constraint, nodes: readonly NodeInfo[]): Map<string, number> {
  const { nodeAffinityPolicy = "Honor", nodeTaintsPolicy = "Ignore" } = constraint;
  const counts = new Map<string, number>();
  for (const info of nodes) {
    const domain = domainOf(info, constraint);
    if (domain === undefined) continue;
    if (nodeAffinityPolicy === "Honor" && !matchesRequiredNodeAffinity(pod.spec, info.node)) continue;
    if (nodeTaintsPolicy === "Honor" && findUntoleratedTaint(info.node.spec.taints, pod.spec.tolerations)) continue;
    counts.set(domain, (counts.get(domain) ?? 0) + countPeers(pod, constraint, info));
  }
  return counts;
}

function countPeers({ metadata: { namespace } }: Pod, { labelSelector }: Constraint, { load }: NodeInfo): number {
  if (isBlank(labelSelector)) return 0;
  let count = 0;
  for (const { pod } of load.pods.values()) {
    const stays = pod.metadata.namespace === namespace && !pod.metadata.deletionTimestamp;
    if (stays && matchesSelector(labelSelector, pod.metadata.labels)) count++;
  }
  return count;
}

function isBlank({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): boolean {
  return Object.keys(matchLabels).length + matchExpressions.length === 0;
}

function hasAllKeys(node: NodeInfo, constraints: readonly Constraint[]): boolean {
  return constraints.every((constraint) => domainOf(node, constraint) !== undefined);
}

function domainOf({ node }: NodeInfo, { topologyKey }: Constraint): string | undefined {
  return own(node.metadata.labels, topologyKey);
}
