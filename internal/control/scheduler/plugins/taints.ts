import type { Taint } from "../../../api/generated/core-v1.ts";
import { findUntoleratedTaint, isTolerated } from "../../../api/taints.ts";
import { changedNode, MAX_SCORE, type Objection, type Plugin, scaleToMax, unresolvable } from "../framework.ts";
import { NodeAnswers } from "../node-answers.ts";

// The taint is not named: those who can read a pod may have no right to read nodes.
const TAINTED = unresolvable("node(s) had untolerated taint(s)");
const CORDONED = unresolvable("node(s) were unschedulable");

const objections = new NodeAnswers<Objection | undefined>();
const dislikes = new NodeAnswers<number>();
const cordons = new NodeAnswers<Objection | undefined>();

export const taintToleration: Plugin = {
  name: "TaintToleration",
  mayHelp({ pod }, event) {
    const node = changedNode(event, "taints");
    return node !== undefined && !findUntoleratedTaint(node.spec.taints, pod.spec.tolerations);
  },
  preFilter: ({ pod: { spec } }) => ({
    filter: objections.to(
      JSON.stringify(spec.tolerations ?? []),
      ({ node }) => findUntoleratedTaint(node.spec.taints, spec.tolerations) && TAINTED,
    ),
  }),
  preScore: ({ pod: { spec } }) => ({
    score: dislikes.to(
      JSON.stringify(spec.tolerations ?? []),
      ({ node }) =>
        (node.spec.taints ?? []).filter(
          (taint) => taint.effect === "PreferNoSchedule" && !isTolerated(taint, spec.tolerations),
        ).length,
    ),
    normalize: (counts) => scaleToMax(counts).map((score) => MAX_SCORE - score),
  }),
};

const CORDON: Taint = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };

export const nodeUnschedulable: Plugin = {
  name: "NodeUnschedulable",
  mayHelp(_, event) {
    const node = changedNode(event, "taints");
    return node !== undefined && !node.spec.unschedulable;
  },
  preFilter({ pod }) {
    if (isTolerated(CORDON, pod.spec.tolerations)) return undefined;
    return { filter: cordons.to("", ({ node }) => (node.spec.unschedulable ? CORDONED : undefined)) };
  },
};
