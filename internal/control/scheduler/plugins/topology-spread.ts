import type { TopologySpreadConstraint as Constraint, Pod } from "../../../api/generated/core-v1.ts";
import type { LabelSelector } from "../../../api/generated/meta-v1.ts";
import { own } from "../../../api/json.ts";
import { matchesSelector } from "../../../api/labels.ts";
import { matchesRequiredNodeAffinity } from "../../../api/node-selector.ts";
import { findUntoleratedTaint } from "../../../api/taints.ts";
import type { NodeInfo } from "../cache.ts";
import { type Filtering, MAX_SCORE, type Plugin, resolvable, type Scoring, unresolvable } from "../framework.ts";
import { NodeAnswers } from "../node-answers.ts";
import type { PluginArguments } from "../settings.ts";
import type { OwnerSelector } from "./owners.ts";

const HOSTNAME = "kubernetes.io/hostname";
const SKEWED = resolvable("node(s) didn't match pod topology spread constraints");
const UNLABELLED = unresolvable("node(s) didn't match pod topology spread constraints (missing required label)");
const UNSCORED = -1;

const BUILT_IN_CONSTRAINTS: readonly Constraint[] = [
  { topologyKey: HOSTNAME, maxSkew: 3, whenUnsatisfiable: "ScheduleAnyway" },
  { topologyKey: "topology.kubernetes.io/zone", maxSkew: 5, whenUnsatisfiable: "ScheduleAnyway" },
];

const [peerCounts, nodeDomains] = [new NodeAnswers<number>(), new NodeAnswers<string | undefined>()];

export function podTopologySpread(
  { defaultConstraints = BUILT_IN_CONSTRAINTS }: PluginArguments["PodTopologySpread"],
  ownerSelector: OwnerSelector,
): Plugin {
  const constraintsOf = (pod: Pod, strictness: Constraint["whenUnsatisfiable"]): Constraint[] => {
    const all = hasOwnConstraints(pod) ? (pod.spec.topologySpreadConstraints ?? []) : defaultConstraints;
    const chosen = all.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === strictness);
    if (hasOwnConstraints(pod) || chosen.length === 0) return chosen.map((each) => withLabelKeys(each, pod));
    const labelSelector = ownerSelector(pod);
    return isBlank(labelSelector) ? [] : chosen.map((constraint) => ({ ...constraint, labelSelector }));
  };
  return {
    name: "PodTopologySpread",
    mayHelp({ pod }, event) {
      if (event.of !== "pod") return event.of === "node" && event.change !== "allocatable";
      if (event.change === "requests" || event.pod.metadata.namespace !== pod.metadata.namespace) return false;
      const constraints = constraintsOf(pod, "DoNotSchedule");
      const counts = ({ metadata }: Pod) =>
        constraints.some((it) => matchesSelector(it.labelSelector, metadata.labels));
      return constraints.length === 0 || counts(event.pod) || counts(event.old ?? event.pod);
    },
    preFilter({ pod }, nodes) {
      const constraints = constraintsOf(pod, "DoNotSchedule");
      return constraints.length === 0 ? undefined : limitSkew(pod, constraints, nodes);
    },
    preScore({ pod }, feasible, nodes) {
      const constraints = constraintsOf(pod, "ScheduleAnyway");
      if (constraints.length === 0) return undefined;
      // The built-in ones must still spread over hosts in a cluster that has no zones.
      const areBuiltIn = !hasOwnConstraints(pod) && defaultConstraints === BUILT_IN_CONSTRAINTS;
      const takesPart = (node: NodeInfo): boolean => areBuiltIn || hasAllKeys(node, constraints);
      const counted = areBuiltIn ? nodes : nodes.filter(takesPart);
      const scoring = preferEmptier(pod, constraints, feasible.filter(takesPart), counted);
      return { ...scoring, score: (node) => (takesPart(node) ? scoring.score(node) : UNSCORED) };
    },
  };
}

function limitSkew(pod: Pod, constraints: readonly Constraint[], nodes: readonly NodeInfo[]): Filtering {
  const labelled = nodes.filter((node) => hasAllKeys(node, constraints));
  const limits = constraints.map((constraint) => {
    const counts = countByDomain(pod, constraint, labelled);
    const [emptiest, runnerUp] = [...counts].sort(([, a], [, b]) => a - b);
    const hasEnough = counts.size >= (constraint.minDomains ?? 1);
    const itself = matchesSelector(constraint.labelSelector, pod.metadata.labels) ? 1 : 0;
    // A domain is held against the emptiest of the others, which supposing a pod in or out of it cannot change.
    const mostIn = (domain: string): number => {
      const fewest = (domain === emptiest?.[0] ? runnerUp : emptiest)?.[1] ?? Infinity;
      return (hasEnough ? fewest : 0) + constraint.maxSkew - itself;
    };
    return { constraint, counts, mostIn };
  });
  return {
    filter(node) {
      for (const { constraint, counts, mostIn } of limits) {
        const domain = domainOf(node, constraint);
        if (domain === undefined) return UNLABELLED;
        if ((counts.get(domain) ?? 0) > mostIn(domain)) return SKEWED;
      }
      return undefined;
    },
    suppose(other, node, change) {
      if (!hasAllKeys(node, constraints)) return;
      for (const { constraint, counts } of limits) {
        const domain = domainOf(node, constraint) ?? "";
        if (isCounted(pod, constraint, node) && isPeer(pod, constraint, other)) {
          counts.set(domain, (counts.get(domain) ?? 0) + change);
        }
      }
    },
  };
}

function preferEmptier(
  pod: Pod,
  constraints: readonly Constraint[],
  candidates: readonly NodeInfo[],
  nodes: readonly NodeInfo[],
): Scoring {
  const crowdings = constraints.map((constraint) => {
    const isPerHost = constraint.topologyKey === HOSTNAME;
    const domainAt = domainReader(constraint);
    const domains = isPerHost ? undefined : new Set(candidates.map(domainAt));
    // A peer weighs more where there are many domains to choose from, and less where much skew is allowed.
    const peerWeight = Math.log((domains?.size ?? candidates.length) + 2);
    const peersOn = peerCounter(pod, constraint);
    // In a cluster without zones there is nothing to count.
    const isUnused = domains?.size === 1 && domains.has(undefined);
    const counts = isPerHost || isUnused ? undefined : countByDomain(pod, constraint, nodes);
    return (node: NodeInfo): number => {
      const domain = domainAt(node);
      if (domain === undefined) return 0;
      const peers = counts === undefined ? peersOn(node) : (counts.get(domain) ?? 0);
      return peers * peerWeight + (constraint.maxSkew - 1);
    };
  });
  return {
    score: (node) => Math.round(crowdings.reduce((sum, crowding) => sum + crowding(node), 0)),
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

function hasOwnConstraints({ spec }: Pod): boolean {
  return Boolean(spec.topologySpreadConstraints?.length);
}

function withLabelKeys(constraint: Constraint, { metadata }: Pod): Constraint {
  const { labelSelector, matchLabelKeys = [] } = constraint;
  if (labelSelector === undefined) return constraint;
  const shared = Object.entries(metadata.labels ?? {}).filter(([key]) => matchLabelKeys.includes(key));
  const matchLabels = { ...labelSelector.matchLabels, ...Object.fromEntries(shared) };
  return { ...constraint, labelSelector: { ...labelSelector, matchLabels } };
}

function countByDomain(pod: Pod, constraint: Constraint, nodes: readonly NodeInfo[]): Map<string, number> {
  const counts = new Map<string, number>();
  const [peersOn, domainAt] = [peerCounter(pod, constraint), domainReader(constraint)];
  for (const info of nodes) {
    const domain = domainAt(info);
    if (domain === undefined || !isCounted(pod, constraint, info)) continue;
    counts.set(domain, (counts.get(domain) ?? 0) + peersOn(info));
  }
  return counts;
}

function isCounted({ spec }: Pod, constraint: Constraint, { node }: NodeInfo): boolean {
  const { nodeAffinityPolicy = "Honor", nodeTaintsPolicy = "Ignore" } = constraint;
  if (nodeAffinityPolicy === "Honor" && !matchesRequiredNodeAffinity(spec, node)) return false;
  return nodeTaintsPolicy !== "Honor" || !findUntoleratedTaint(node.spec.taints, spec.tolerations);
}

function peerCounter(pod: Pod, constraint: Constraint): (node: NodeInfo) => number {
  const id = `peers ${pod.metadata.namespace} ${JSON.stringify(constraint.labelSelector)}`;
  const test = (other: Pod): boolean => isPeer(pod, constraint, other);
  return peerCounts.to(id, ({ load }) => load.countOf(id, test));
}

function domainReader(constraint: Constraint): (node: NodeInfo) => string | undefined {
  return nodeDomains.to(constraint.topologyKey, (node) => domainOf(node, constraint));
}

function isPeer(pod: Pod, { labelSelector }: Constraint, { metadata }: Pod): boolean {
  const stays = metadata.namespace === pod.metadata.namespace && !metadata.deletionTimestamp;
  return stays && matchesSelector(labelSelector, metadata.labels) && !isBlank(labelSelector);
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
