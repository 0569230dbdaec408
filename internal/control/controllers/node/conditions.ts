import { findCondition, withCondition } from "../../../api/conditions.ts";
import type { Node, NodeCondition } from "../../../api/generated/core-v1.ts";

const KUBELET_CONDITIONS = ["Ready", "MemoryPressure", "DiskPressure", "PIDPressure"];

export function readyConditionOf({ status }: Node): NodeCondition | undefined {
  return findCondition(status.conditions, "Ready");
}

/** All conditions of a node whose kubelet is silent, or undefined if they say so already. */
export function planUnknownConditions({ metadata, status }: Node, now: string): NodeCondition[] | undefined {
  let conditions: NodeCondition[] | undefined;
  for (const type of KUBELET_CONDITIONS) {
    const old = findCondition(status.conditions, type);
    if (old?.status === "Unknown") continue;
    const why =
      old === undefined
        ? { reason: "NodeStatusNeverUpdated", message: "Kubelet never posted node status." }
        : { reason: "NodeStatusUnknown", message: "Kubelet stopped posting node status." };
    const lastHeartbeatTime = old === undefined ? metadata.creationTimestamp : old.lastHeartbeatTime;
    const unknown = { type, status: "Unknown", lastHeartbeatTime, ...why };
    conditions = withCondition(conditions ?? status.conditions, unknown, now);
  }
  return conditions;
}
