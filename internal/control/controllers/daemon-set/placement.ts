import type { DaemonSet } from "../../../api/generated/apps-v1.ts";
import type { Node, Pod, PodSpec, PodTemplateSpec, Toleration } from "../../../api/generated/core-v1.ts";
import { matchesRequiredNodeAffinity } from "../../../api/node-selector.ts";
import { findUntoleratedTaint } from "../../../api/taints.ts";
import { REVISION_LABEL } from "../history/plan.ts";

export const GENERATION_LABEL = "pod-template-generation";
const GENERATION_ANNOTATION = "deprecated.daemonset.template.generation";

/** `tolerated`: a daemon that is there may stay, but no new one may start. */
export type Fit = "wanted" | "tolerated" | "refused";

/** Judges nodes for one DaemonSet. Whether its pod has room there is for the scheduler to say. */
export function fitOf(set: DaemonSet): (node: Node) => Fit {
  const spec = daemonSpec(set);
  return (node) => {
    const isSelected =
      (spec.nodeName || node.metadata.name) === node.metadata.name && matchesRequiredNodeAffinity(spec, node);
    if (!isSelected || findUntoleratedTaint(node.spec.taints, spec.tolerations, ["NoExecute"])) return "refused";
    return findUntoleratedTaint(node.spec.taints, spec.tolerations) ? "tolerated" : "wanted";
  };
}

/** The pod is tied to its node by affinity, so that the scheduler binds it, and preempts for it. */
export function templateForNode(set: DaemonSet, hash: string, nodeName: string): PodTemplateSpec {
  const { metadata } = set.spec.template;
  const spec = daemonSpec(set);
  const nodeSelectorTerms = [{ matchFields: [{ key: "metadata.name", operator: "In" as const, values: [nodeName] }] }];
  const nodeAffinity = {
    ...spec.affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  };
  const generation = templateGenerationOf(set);
  const labels = { ...metadata?.labels, [REVISION_LABEL]: hash, ...(generation && { [GENERATION_LABEL]: generation }) };
  return { metadata: { ...metadata, labels }, spec: { ...spec, affinity: { ...spec.affinity, nodeAffinity } } };
}

/** The node that a pod is on, or is meant for. */
export function nodeNameOf({ spec }: Pod): string | undefined {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const fields = terms.flatMap(({ matchFields = [] }) => matchFields);
  return spec.nodeName || fields.find(({ key, operator }) => key === "metadata.name" && operator === "In")?.values?.[0];
}

export function templateGenerationOf({ metadata }: DaemonSet): string | undefined {
  return metadata.annotations?.[GENERATION_ANNOTATION];
}

// A daemon stays through a node's troubles, and may be what ends them.
const TOLERATED = [
  ["not-ready", "NoExecute"],
  ["unreachable", "NoExecute"],
  ["disk-pressure", "NoSchedule"],
  ["memory-pressure", "NoSchedule"],
  ["pid-pressure", "NoSchedule"],
  ["unschedulable", "NoSchedule"],
  ["network-unavailable", "NoSchedule"],
] as const;

function daemonSpec(set: DaemonSet): PodSpec {
  const spec = set.spec.template.spec as PodSpec;
  const tolerations = [...(spec.tolerations ?? [])];
  for (const [name, effect] of TOLERATED) {
    if (name === "network-unavailable" && !spec.hostNetwork) continue;
    const added: Toleration = { key: `node.kubernetes.io/${name}`, operator: "Exists", effect };
    const at = tolerations.findIndex((it) => it.key === added.key && it.operator === "Exists" && it.effect === effect);
    tolerations[at < 0 ? tolerations.length : at] = added;
  }
  return { ...spec, tolerations };
}
