import { expect, test } from "vitest";
import { NODES, PODS } from "../../internal/api/generated/core-v1.ts";
import { fullRun } from "../support/full-run.ts";
import { addBeatingNode } from "../support/heartbeat-nodes.ts";
import { namesOf, podOf } from "../support/scenario.ts";

const HELD = { finalizers: ["test.proa.example/held"] };

export function podRemovalScenarios(open) {
  test("a NoExecute taint evicts the pods that do not tolerate it", async () => {
    const s = await open();
    await using node = await addBeatingNode(s, "tainted");
    await node.addPod("tolerant", { tolerations: [{ key: "repair", operator: "Exists" }] });
    await node.addPod("other-value", { tolerations: [{ key: "repair", value: "fan" }] });
    await s.patch(NODES, node.name, { spec: { taints: [{ key: "repair", value: "disk", effect: "NoExecute" }] } });
    await s.until(PODS, "other-value", { metadata: { deletionGracePeriodSeconds: 30 } });
    await s.untilCondition(PODS, "other-value", "DisruptionTarget", {
      status: "True",
      reason: "DeletionByTaintManager",
      message: "Taint manager: deleting due to NoExecute taint",
      observedGeneration: 1,
    });
    await s.untilEvent(
      "other-value",
      `Normal TaintManagerEviction Marking for deletion Pod ${s.namespace}/other-value`,
    );
    await s.create(PODS, "late", podOf("one", { spec: { nodeName: node.name } }));
    await s.until(PODS, "late", { metadata: { deletionGracePeriodSeconds: 30 } });
    expect((await s.get(PODS, "tolerant")).metadata.deletionTimestamp).toBeUndefined();
  });

  test("deleted pods fail and go when they have no node, or one that is out of service", async () => {
    const s = await open();
    await using node = await addBeatingNode(s, "broken");
    await s.create(PODS, "unscheduled", podOf("one", { metadata: HELD }));
    await node.addPod("stranded", { tolerations: [{ operator: "Exists" }] });
    await s.delete(PODS, "unscheduled");
    await s.delete(PODS, "stranded");
    await s.patch(NODES, node.name, {
      spec: { taints: [{ key: "node.kubernetes.io/out-of-service", effect: "NoExecute" }] },
    });
    await node.report("False");
    await s.untilGone(PODS, "stranded");
    await s.until(PODS, "unscheduled", { status: { phase: "Failed" } });
    await s.patch(PODS, "unscheduled", { metadata: { finalizers: null } });
  });

  test("of more finished pods than the threshold, evicted and old ones go", async () => {
    const s = await open();
    const ends = { d: { phase: "Failed", reason: "Evicted" }, a: { phase: "Succeeded" }, b: { phase: "Failed" } };
    for (const name of ["a", "b", "c", "d", "running"]) await s.create(PODS, name, podOf());
    for (const [name, status] of Object.entries({ ...ends, c: ends.a }))
      await s.patch(PODS, name, { status }, "status");
    await expect.poll(async () => namesOf(await s.list(PODS))).toEqual(["b", "c", "running"]);
  });

  test.runIf(fullRun)("a pod whose node is gone fails and goes", { timeout: 300_000 }, async () => {
    const s = await open();
    await s.create(PODS, "orphan", podOf("one", { metadata: HELD, spec: { nodeName: "gone" } }));
    await expect
      .poll(() => s.get(PODS, "orphan"), { timeout: 120_000, interval: 500 })
      .toMatchObject({
        metadata: { deletionGracePeriodSeconds: 0 },
        status: {
          phase: "Failed",
          conditions: [
            { type: "DisruptionTarget", reason: "DeletionByPodGC", message: "PodGC: node no longer exists" },
          ],
        },
      });
  });
}
