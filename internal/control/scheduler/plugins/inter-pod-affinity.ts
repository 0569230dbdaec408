import type { Node, Pod, PodAffinityTerm } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { type Labels, matchesSelector } from "../../../api/labels.ts";
import type { NodeInfo } from "../cache.ts";
import { type Filtering, MAX_SCORE, type Plugin, type Scoring } from "../framework.ts";

export type NamespaceLabels = (namespace: string) => Labels | undefined;

/** Whether a term of `owner` selects `other`. */
type Selects = (owner: Pod, term: PodAffinityTerm, other: Pod) => boolean;

// How much a running pod's required affinity draws the pods that it selects.
const REQUIRED_AFFINITY_WEIGHT = 1;

export function interPodAffinity(labelsOf: NamespaceLabels): Plugin {
  const selects: Selects = (owner, { namespaces = [], namespaceSelector, labelSelector }, { metadata }) => {
    const isInScope =
      namespaces.length === 0 && namespaceSelector === undefined
        ? metadata.namespace === owner.metadata.namespace
        : namespaces.includes(metadata.namespace) || matchesSelector(namespaceSelector, labelsOf(metadata.namespace));
    return isInScope && matchesSelector(labelSelector, metadata.labels);
  };
  return {
    name: "InterPodAffinity",
    wakesOn: ["podAdded", "podRemoved", "podLabels", "nodeRemoved", "nodeLabels", "namespaceLabels"],
    preFilter: ({ pod }, nodes) => requireTerms(selects, pod, nodes),
    preScore: ({ pod }, _, nodes) => preferTerms(selects, pod, nodes),
  };
}

function requireTerms(selects: Selects, pod: Pod, nodes: readonly NodeInfo[]): Filtering {
  const affinity = requiredTerms(pod, "podAffinity");
  const antiAffinity = requiredTerms(pod, "podAntiAffinity");
  const isCompanion = (other: Pod): boolean => affinity.every((term) => selects(pod, term, other));
  const [wanted, avoided, barred] = [new Domains(), new Domains(), new Domains()];
  for (const { node, other } of runningPods(nodes, affinity.length + antiAffinity.length > 0)) {
    if (isCompanion(other)) for (const term of affinity) wanted.add(node, term);
    for (const term of antiAffinity) if (selects(pod, term, other)) avoided.add(node, term);
    for (const term of requiredTerms(other, "podAntiAffinity")) if (selects(other, term, pod)) barred.add(node, term);
  }
  // Pods that want only each other could never start, if the first had to wait for one.
  const isFirst = wanted.isEmpty() && isCompanion(pod);
  const isMet = (node: Node, { topologyKey }: PodAffinityTerm): boolean =>
    isFirst ? own(node.metadata.labels, topologyKey) !== undefined : wanted.weightBy(node, topologyKey) > 0;
  return {
    filter({ node }) {
      if (!affinity.every((term) => isMet(node, term))) return "node(s) didn't match pod affinity rules";
      if (avoided.weightOf(node) > 0) return "node(s) didn't match pod anti-affinity rules";
      return barred.weightOf(node) > 0 ? "node(s) didn't satisfy existing pods anti-affinity rules" : undefined;
    },
  };
}

function preferTerms(selects: Selects, pod: Pod, nodes: readonly NodeInfo[]): Scoring | undefined {
  const preferences = preferredTerms(pod);
  const domains = new Domains();
  for (const { node, other } of runningPods(nodes, preferences.length > 0)) {
    for (const { term, weight } of preferences) if (selects(pod, term, other)) domains.add(node, term, weight);
    const required = requiredTerms(other, "podAffinity").map((term) => ({ term, weight: REQUIRED_AFFINITY_WEIGHT }));
    for (const { term, weight } of [...required, ...preferredTerms(other)]) {
      if (selects(other, term, pod)) domains.add(node, term, weight);
    }
  }
  if (domains.isEmpty()) return undefined;
  return {
    weight: 2,
    score: ({ node }) => domains.weightOf(node),
    normalize(scores) {
      const [least, most] = [Math.min(...scores), Math.max(...scores)];
      return scores.map((score) => (most === least ? 0 : Math.floor(MAX_SCORE * ((score - least) / (most - least)))));
    },
  };
}

/** A pod without terms need only be held against the few that have some. */
function* runningPods(nodes: readonly NodeInfo[], hasTerms: boolean): Generator<{ node: Node; other: Pod }> {
  for (const { node, load } of nodes) {
    for (const { pod } of hasTerms ? load.pods.values() : load.podsWithAffinity) yield { node, other: pod };
  }
}

function requiredTerms({ spec }: Pod, kind: "podAffinity" | "podAntiAffinity"): PodAffinityTerm[] {
  return spec.affinity?.[kind]?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
}

function preferredTerms({ spec }: Pod): { term: PodAffinityTerm; weight: number }[] {
  return (["podAffinity", "podAntiAffinity"] as const).flatMap((kind) => {
    const terms = spec.affinity?.[kind]?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
    return terms.map(({ podAffinityTerm: term, weight }) => ({
      term,
      weight: kind === "podAffinity" ? weight : -weight,
    }));
  });
}

/** Weights of topology domains: groups of nodes that have the same value for a label. */
class Domains {
  readonly #weights = new Map<string, Map<string | undefined, number>>();

  add(node: Node, { topologyKey }: PodAffinityTerm, weight = 1): void {
    const value = own(node.metadata.labels, topologyKey);
    if (value === undefined) return;
    const byValue = this.#weights.get(topologyKey) ?? new Map();
    this.#weights.set(topologyKey, byValue.set(value, this.weightBy(node, topologyKey) + weight));
  }

  weightBy(node: Node, topologyKey: string): number {
    return this.#weights.get(topologyKey)?.get(own(node.metadata.labels, topologyKey)) ?? 0;
  }

  weightOf(node: Node): number {
    return this.#weights.keys().reduce((sum, topologyKey) => sum + this.weightBy(node, topologyKey), 0);
  }

  isEmpty(): boolean {
    return this.#weights.size === 0;
  }
}
