import type { NodeSelectorTerm } from "../../../api/generated/core-v1.ts";
import { matchesNodeSelectorTerm, matchesRequiredNodeAffinity } from "../../../api/node-selector.ts";
import { type Plugin, scaleToMax } from "../framework.ts";

export const nodeAffinity: Plugin = {
  name: "NodeAffinity",
  wakesOn: ["nodeLabels"],
  preFilter({ pod: { spec } }) {
    const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    if (required === undefined && spec.nodeSelector === undefined) return undefined;
    const onlyNodes = namedNodes(required?.nodeSelectorTerms ?? []);
    if (onlyNodes?.size === 0) return { refusal: "pod affinity terms conflict" };
    return {
      onlyNodes,
      filter: ({ node }) =>
        matchesRequiredNodeAffinity(spec, node) ? undefined : "node(s) didn't match Pod's node affinity/selector",
    };
  },
  preScore({ pod }) {
    const preferred = pod.spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
    if (preferred === undefined) return undefined;
    return {
      weight: 2,
      score: ({ node }) =>
        preferred.reduce((sum, term) => sum + (matchesNodeSelectorTerm(term.preference, node) ? term.weight : 0), 0),
      normalize: scaleToMax,
    };
  },
};

export const nodeName: Plugin = {
  name: "NodeName",
  preFilter({ pod: { spec } }) {
    if (!spec.nodeName) return undefined;
    return {
      filter: ({ node }) =>
        node.metadata.name === spec.nodeName ? undefined : "node(s) didn't match the requested node name",
    };
  },
};

/** The only nodes that can match, when every term names some, as a DaemonSet's does. */
function namedNodes(terms: readonly NodeSelectorTerm[]): Set<string> | undefined {
  let named: Set<string> | undefined;
  for (const { matchFields = [] } of terms) {
    const lists = matchFields.filter(({ key, operator }) => key === "metadata.name" && operator === "In");
    if (lists.length === 0) return undefined;
    const common = lists.map(({ values }) => new Set(values)).reduce((a, b) => a.intersection(b));
    named = named?.union(common) ?? common;
  }
  return named;
}
