import type { Node, NodeSelectorTerm, Pod } from "../../../api/generated/core-v1.ts";
import {
  matchesNodeSelector,
  matchesNodeSelectorTerm,
  matchesRequiredNodeAffinity,
} from "../../../api/node-selector.ts";
import { changedNode, type Objection, type Plugin, scaleToMax, unresolvable } from "../framework.ts";
import { NodeAnswers } from "../node-answers.ts";
import type { PluginArguments } from "../settings.ts";

const NOT_THE_PROFILES = unresolvable("node(s) didn't match scheduler-enforced node affinity");
const NOT_THE_PODS = unresolvable("node(s) didn't match Pod's node affinity/selector");
const NOT_NAMED = unresolvable("node(s) didn't match the requested node name");

export function nodeAffinity({ addedAffinity }: PluginArguments["NodeAffinity"]): Plugin {
  const enforced = addedAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const objectionTo = ({ spec }: Pod, node: Node): Objection | undefined => {
    if (enforced !== undefined && !matchesNodeSelector(enforced, node)) return NOT_THE_PROFILES;
    return matchesRequiredNodeAffinity(spec, node) ? undefined : NOT_THE_PODS;
  };
  const objections = new NodeAnswers<Objection | undefined>();
  return {
    name: "NodeAffinity",
    mayHelp({ pod }, event) {
      const node = changedNode(event, "labels");
      return node !== undefined && objectionTo(pod, node) === undefined;
    },
    preFilter({ pod }) {
      const required = pod.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
      if ((required ?? enforced ?? pod.spec.nodeSelector) === undefined) return undefined;
      const onlyNodes = namedNodes(required?.nodeSelectorTerms ?? []);
      if (onlyNodes?.size === 0) return { refusal: "pod affinity terms conflict" };
      const question = JSON.stringify([required, pod.spec.nodeSelector]);
      return { onlyNodes, filter: objections.to(question, ({ node }) => objectionTo(pod, node)) };
    },
    preScore({ pod }) {
      const preferred = [addedAffinity, pod.spec.affinity?.nodeAffinity].flatMap(
        (affinity) => affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [],
      );
      if (preferred.length === 0) return undefined;
      return {
        score: ({ node }) =>
          preferred.reduce((sum, term) => sum + (matchesNodeSelectorTerm(term.preference, node) ? term.weight : 0), 0),
        normalize: scaleToMax,
      };
    },
  };
}

export const nodeName: Plugin = {
  name: "NodeName",
  mayHelp: (_, event) => changedNode(event, "added") !== undefined,
  preFilter({ pod: { spec } }) {
    if (!spec.nodeName) return undefined;
    return { filter: ({ node }) => (node.metadata.name === spec.nodeName ? undefined : NOT_NAMED) };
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
