import { expect, test } from "vitest";
import { EVENTS, NODES, PODS } from "../../internal/api/generated/core-v1.ts";
import { addBeatingNode } from "../support/heartbeat-nodes.ts";

const NOT_READY = "node.kubernetes.io/not-ready";
const UNREACHABLE = "node.kubernetes.io/unreachable";
const bothEffects = (key) => [`${key}:NoExecute`, `${key}:NoSchedule`];

export function nodeLifecycleScenarios(open) {
  test("a silent node turns Unknown, loses its pods as their tolerations end, and recovers", async () => {
    const s = await open();
    await using healthy = await addBeatingNode(s, "healthy");
    await using node = await addBeatingNode(s, "lost");
    await healthy.addPod("elsewhere");
    await node.addPod("patient");
    await node.addPod("hasty", { tolerations: [{ operator: "Exists", effect: "NoExecute", tolerationSeconds: 1 }] });
    await s.create(NODES, `${s.namespace}-unborn`);
    node.fallSilent();

    const stopped = { status: "Unknown", reason: "NodeStatusUnknown", message: "Kubelet stopped posting node status." };
    const never = { status: "Unknown", reason: "NodeStatusNeverUpdated", message: "Kubelet never posted node status." };
    await s.untilCondition(NODES, node.name, "Ready", stopped);
    await s.untilCondition(NODES, node.name, "PIDPressure", never);
    await s.untilCondition(NODES, `${s.namespace}-unborn`, "Ready", never);
    await s.delete(NODES, `${s.namespace}-unborn`);
    await expect.poll(node.taints).toEqual(bothEffects(UNREACHABLE));
    await s.untilCondition(PODS, "patient", "Ready", { status: "False" });
    await s.untilEvent("patient", "Warning NodeNotReady Node is not ready");
    await s.until(PODS, "hasty", { metadata: { deletionTimestamp: expect.any(String) } });
    expect((await s.get(PODS, "patient")).metadata.deletionTimestamp).toBeUndefined();
    expect((await s.get(PODS, "elsewhere")).status.conditions).toMatchObject([{ type: "Ready", status: "True" }]);
    const options = { namespace: "default", fieldSelector: `involvedObject.name=${node.name}` };
    await expect
      .poll(async () => (await s.client.list(EVENTS, options)).items.map((it) => `${it.reason} ${it.message}`))
      .toEqual([
        `RegisteredNode Node ${node.name} event: Registered Node ${node.name} in Controller`,
        `NodeNotReady Node ${node.name} status is now: NodeNotReady`,
      ]);

    await node.report("False");
    await expect.poll(node.taints).toEqual(bothEffects(NOT_READY));
    await node.report("True");
    await expect.poll(node.taints).toEqual([]);
    await s.untilEvent("patient", `Normal TaintManagerEviction Cancelling deletion of Pod ${s.namespace}/patient`);
  });

  test("when the last ready node goes too, evictions are called off", async () => {
    const s = await open();
    await using first = await addBeatingNode(s, "first");
    await using last = await addBeatingNode(s, "last");
    await first.report("False");
    await expect.poll(first.taints).toEqual(bothEffects(NOT_READY));
    await last.report("False");
    await expect.poll(first.taints).toEqual([`${NOT_READY}:NoSchedule`]);
  });
}
