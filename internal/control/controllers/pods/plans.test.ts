import { expect, test } from "vitest";
import { planGarbage, planSurplus } from "./garbage.ts";
import { planStayMs } from "./taint-eviction.ts";

const taint = (key, effect = "NoExecute") => ({ key, effect });
const bear = (key, tolerationSeconds?) => ({ key, operator: "Exists", tolerationSeconds });

test.each([
  ["other effects evict nothing", [taint("a", "NoSchedule")], [], Infinity],
  ["an untolerated taint evicts at once", [taint("a"), taint("b")], [bear("a")], 0],
  ["a toleration without a time holds for good", [taint("a")], [bear("a")], Infinity],
  ["the shortest time holds", [taint("a"), taint("b"), taint("c")], [bear("a", 9), bear("b"), bear("c", 5)], 5000],
  ["the first toleration that matches counts", [taint("a")], [bear("a", 9), bear("", 5)], 9000],
  ["a negative time is none", [taint("a")], [bear("a", -1)], 0],
])("%s", (_name, taints, tolerations, stayMs) => {
  expect(planStayMs(taints, tolerations)).toBe(stayMs);
});

const outOfService = (status) => ({
  spec: { taints: [taint("node.kubernetes.io/out-of-service")] },
  status: { conditions: [{ type: "Ready", status }] },
});

test.each([
  ["waits for a node", {}, "", undefined, undefined],
  ["has lost its node", {}, "n", undefined, "orphan"],
  ["was deleted before it had one", { deletionTimestamp: "t" }, "", undefined, "stranded"],
  [
    "was deleted on a node that is out of service",
    { deletionTimestamp: "t" },
    "n",
    outOfService("Unknown"),
    "stranded",
  ],
  ["still has a kubelet there", { deletionTimestamp: "t" }, "n", outOfService("True"), undefined],
  ["stays there undeleted", {}, "n", outOfService("Unknown"), undefined],
])("a pod that %s", (_name, metadata, nodeName, node, kind) => {
  expect(planGarbage({ metadata, spec: { nodeName } }, node)).toBe(kind);
});

test.each([
  [0, []],
  [1, ["evicted", "old"]],
  [3, []],
])("a limit of %d finished pods removes %j", (limit, names) => {
  const pods = [
    { metadata: { name: "new", creationTimestamp: "2" }, status: {} },
    { metadata: { name: "old", creationTimestamp: "1" }, status: {} },
    { metadata: { name: "evicted", creationTimestamp: "3" }, status: { reason: "Evicted" } },
  ];
  expect(planSurplus(pods, limit).map(({ metadata }) => metadata.name)).toEqual(names);
});
