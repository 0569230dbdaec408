import type { Taint } from "../../../api/generated/core-v1.ts";
import { findUntoleratedTaint, isTolerated } from "../../../api/taints.ts";
import { MAX_SCORE, type Plugin, scaleToMax } from "../framework.ts";

export const taintToleration: Plugin = {
  name: "TaintToleration",
  wakesOn: ["nodeTaints"],
  preFilter: ({ pod }) => ({
    // The taint is not named: those who can read a pod may have no right to read nodes.
    filter: ({ node }) =>
      findUntoleratedTaint(node.spec.taints, pod.spec.tolerations) && "node(s) had untolerated taint(s)",
  }),
  preScore: ({ pod }) => ({
    weight: 3,
    score: ({ node: { spec } }) =>
      (spec.taints ?? []).filter(
        (taint) => taint.effect === "PreferNoSchedule" && !isTolerated(taint, pod.spec.tolerations),
      ).length,
    normalize: (counts) => scaleToMax(counts).map((score) => MAX_SCORE - score),
  }),
};

const CORDON: Taint = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };

export const nodeUnschedulable: Plugin = {
  name: "NodeUnschedulable",
  wakesOn: ["nodeTaints"],
  preFilter({ pod }) {
    if (isTolerated(CORDON, pod.spec.tolerations)) return undefined;
    return { filter: ({ node }) => (node.spec.unschedulable ? "node(s) were unschedulable" : undefined) };
  },
};
