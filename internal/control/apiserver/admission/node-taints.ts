import { NODES, PODS } from "../../../api/generated/core-v1.ts";
import { type AdmissionPlugin, createdObject, writtenObject } from "./plugin.ts";

const NOT_READY = "node.kubernetes.io/not-ready";
const UNREACHABLE = "node.kubernetes.io/unreachable";
const TOLERATION_SECONDS = 300;

/** A new node takes no pods until a controller has seen it ready. */
export const taintNodesByCondition: AdmissionPlugin = {
  name: "TaintNodesByCondition",
  mutate(request) {
    const spec = createdObject(request, NODES)?.spec;
    if (spec === undefined || spec.taints?.some(({ key, effect }) => key === NOT_READY && effect === "NoSchedule"))
      return;
    spec.taints = [...(spec.taints ?? []), { key: NOT_READY, effect: "NoSchedule" }];
  },
};

/** A pod stays on a failing node for five minutes, unless it says otherwise. */
export const defaultTolerationSeconds: AdmissionPlugin = {
  name: "DefaultTolerationSeconds",
  mutate(request) {
    const spec = writtenObject(request, PODS)?.spec;
    if (spec === undefined) return;
    spec.tolerations ??= [];
    for (const key of [NOT_READY, UNREACHABLE]) {
      if (spec.tolerations.some((it) => (it.key || key) === key && (it.effect || "NoExecute") === "NoExecute"))
        continue;
      spec.tolerations.push({ key, operator: "Exists", effect: "NoExecute", tolerationSeconds: TOLERATION_SECONDS });
    }
  },
};
