import type { NodeSelector, NodeSelectorTerm, PodSpec } from "./generated/core-v1.ts";
import { hasLabels, type Labels, matchesRequirements } from "./labels.ts";

interface NamedNode {
  metadata: { name: string; labels?: Labels };
}

/** Whether the node meets both the pod's `nodeSelector` and its required node affinity. */
export function matchesRequiredNodeAffinity(
  spec: Pick<PodSpec, "nodeSelector" | "affinity">,
  node: NamedNode,
): boolean {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return hasLabels(spec.nodeSelector, node.metadata.labels) && (!required || matchesNodeSelector(required, node));
}

/** Any one term is enough, so a selector without terms matches nothing. */
export function matchesNodeSelector({ nodeSelectorTerms }: NodeSelector, node: NamedNode): boolean {
  return nodeSelectorTerms?.some((term) => matchesNodeSelectorTerm(term, node)) ?? false;
}

/** Unlike an empty label selector, an empty term matches nothing. */
export function matchesNodeSelectorTerm(term: NodeSelectorTerm, { metadata }: NamedNode): boolean {
  const { matchExpressions = [], matchFields = [] } = term;
  if (matchExpressions.length + matchFields.length === 0) return false;
  return (
    matchesRequirements(matchExpressions, metadata.labels) &&
    matchesRequirements(matchFields, { "metadata.name": metadata.name })
  );
}
