import type { Node, Pod, PodAffinityTerm } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { type Labels, matchesSelector } from "../../../api/labels.ts";
import type { NodeInfo } from "../cache.ts";
import {
  type ClusterEvent,
  type Filtering,
  MAX_SCORE,
  type Plugin,
  resolvable,
  type Scoring,
  unresolvable,
} from "../framework.ts";
import type { PluginArguments } from "../settings.ts";

export type NamespaceLabels = (namespace: string) => Labels | undefined;

/** Whether a term of `owner` selects `other`. */
type Selects = (owner: Pod, term: PodAffinityTerm, other: Pod) => boolean;

type Arguments = PluginArguments["InterPodAffinity"];

const NO_COMPANY = unresolvable("node(s) didn't match pod affinity rules");
const BAD_COMPANY = resolvable("node(s) didn't match pod anti-affinity rules");
const UNWELCOME = resolvable("node(s) didn't satisfy existing pods anti-affinity rules");

export function interPodAffinity(args: Arguments, labelsOf: NamespaceLabels): Plugin {
  const selects: Selects = (owner, { namespaces = [], namespaceSelector, labelSelector }, { metadata }) => {
    const isInScope =
      namespaces.length === 0 && namespaceSelector === undefined
        ? metadata.namespace === owner.metadata.namespace
        : namespaces.includes(metadata.namespace) || matchesSelector(namespaceSelector, labelsOf(metadata.namespace));
    return isInScope && matchesSelector(labelSelector, metadata.labels);
  };
  return {
    name: "InterPodAffinity",
    mayHelp: ({ pod }, event) => mayHelp(selects, pod, event),
    preFilter: ({ pod }, nodes) => requireTerms(selects, pod, nodes),
    preScore: ({ pod }, _, nodes) => preferTerms(args, selects, pod, nodes),
  };
}

function mayHelp(selects: Selects, pod: Pod, event: ClusterEvent): boolean {
  if (event.of !== "pod") return ["added", "removed", "labels"].includes(event.change);
  const anySelects = (owner: Pod, kind: "podAffinity" | "podAntiAffinity", other: Pod): boolean =>
    requiredTerms(owner, kind).some((term) => selects(owner, term, other));
  const matters = (other: Pod): boolean =>
    anySelects(pod, "podAffinity", other) ||
    anySelects(pod, "podAntiAffinity", other) ||
    anySelects(other, "podAntiAffinity", pod);
  if (event.change === "added") return anySelects(pod, "podAffinity", event.pod);
  if (event.change !== "removed" && event.change !== "labels") return false;
  return matters(event.pod) || (event.old !== undefined && matters(event.old));
}

function requireTerms(selects: Selects, pod: Pod, nodes: readonly NodeInfo[]): Filtering {
  const affinity = requiredTerms(pod, "podAffinity");
  const antiAffinity = requiredTerms(pod, "podAntiAffinity");
  const isCompanion = (other: Pod): boolean => affinity.every((term) => selects(pod, term, other));
  const [wanted, avoided, barred] = [new Domains(), new Domains(), new Domains()];
  const count = (other: Pod, node: Node, change: number): void => {
    if (isCompanion(other)) for (const term of affinity) wanted.add(node, term, change);
    for (const term of antiAffinity) if (selects(pod, term, other)) avoided.add(node, term, change);
    for (const term of requiredTerms(other, "podAntiAffinity")) {
      if (selects(other, term, pod)) barred.add(node, term, change);
    }
  };
  for (const { node, other } of runningPods(nodes, affinity.length + antiAffinity.length > 0)) count(other, node, 1);
  const wantsItsOwnKind = isCompanion(pod);
  // Pods that want only each other could never start, if the first had to wait for one.
  const isMet = (node: Node, { topologyKey }: PodAffinityTerm): boolean =>
    wantsItsOwnKind && wanted.total === 0
      ? own(node.metadata.labels, topologyKey) !== undefined
      : wanted.weightBy(node, topologyKey) > 0;
  return {
    filter({ node }) {
      if (affinity.length === 0 && avoided.isEmpty() && barred.isEmpty()) return undefined;
      if (!affinity.every((term) => isMet(node, term))) return NO_COMPANY;
      if (avoided.weightOf(node) > 0) return BAD_COMPANY;
      return barred.weightOf(node) > 0 ? UNWELCOME : undefined;
    },
    suppose: (other, { node }, change) => count(other, node, change),
  };
}

function preferTerms(args: Arguments, selects: Selects, pod: Pod, nodes: readonly NodeInfo[]): Scoring | undefined {
  const preferences = preferredTerms(pod);
  if (args.ignorePreferredTermsOfExistingPods && preferences.length === 0) return undefined;
  const domains = new Domains();
  for (const { node, other } of runningPods(nodes, preferences.length > 0)) {
    for (const { term, weight } of preferences) if (selects(pod, term, other)) domains.add(node, term, weight);
    const required = requiredTerms(other, "podAffinity").map((term) => ({ term, weight: args.hardPodAffinityWeight }));
    for (const { term, weight } of [...required, ...preferredTerms(other)]) {
      if (selects(other, term, pod)) domains.add(node, term, weight);
    }
  }
  if (domains.isEmpty()) return undefined;
  return {
    score: ({ node }) => domains.weightOf(node),
    normalize(scores) {
      const [least, most] = [Math.min(...scores), Math.max(...scores)];
      return scores.map((score) => (most === least ? 0 : Math.floor(MAX_SCORE * ((score - least) / (most - least)))));
    },
  };
}

/** A pod without terms need only be held against the few that have some. */
function* runningPods(nodes: readonly NodeInfo[], hasTerms: boolean): Generator<{ node: Node; other: Pod }> {
  for (const { node, load } of hasTerms ? nodes : nodes.filter((it) => it.load.hasPodsWithAffinity)) {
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
  total = 0;
  readonly #weights = new Map<string, Map<string | undefined, number>>();

  add(node: Node, { topologyKey }: PodAffinityTerm, weight: number): void {
    const value = own(node.metadata.labels, topologyKey);
    if (value === undefined) return;
    this.total += weight;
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
