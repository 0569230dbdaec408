import { expect, test } from "vitest";
import { inDeletionOrder } from "../ownership/deletion-order.ts";
import { planReplicas, planStatus } from "./plan.ts";

const NOW_MS = Date.parse("2030-01-02T00:00:00Z");
const [LONG_AGO, JUST_NOW] = ["2030-01-01T00:00:00Z", "2030-01-01T23:59:58Z"];

function pod(
  uid,
  {
    nodeName = uid,
    phase = "Running",
    ready = "True",
    since = LONG_AGO,
    created = LONG_AGO,
    restartCount = 0,
    cost = "0",
  } = {},
) {
  return {
    metadata: { uid, creationTimestamp: created, annotations: { "controller.kubernetes.io/pod-deletion-cost": cost } },
    spec: { nodeName },
    status: {
      phase,
      conditions: [{ type: "Ready", status: ready, lastTransitionTime: since }],
      containerStatuses: [{ restartCount }],
    },
  };
}

test("deletes the pods that are missed least", () => {
  const pods = [
    pod("unbound", { nodeName: "" }),
    pod("pending", { phase: "Pending" }),
    pod("unready", { ready: "False" }),
    pod("cheap", { cost: "-1" }),
    pod("crowded"),
    pod("just ready", { since: JUST_NOW }),
    pod("restarting", { restartCount: 3 }),
    pod("young", { created: JUST_NOW }),
    pod("old"),
  ];
  expect(inDeletionOrder(pods.toReversed(), [pod("neighbour", { nodeName: "crowded" })], NOW_MS)).toEqual(pods);
});

test("creates 500 pods at most, and none for an owner that is being deleted", () => {
  const plan = (metadata) => planReplicas({ metadata, spec: { replicas: 9000 } }, [], () => [], NOW_MS);
  expect(plan({})).toEqual({ kind: "create", count: 500 });
  expect(plan({ deletionTimestamp: JUST_NOW })).toEqual({ kind: "keep" });
});

test("wakes exactly when the next pod becomes available", () => {
  const owner = { metadata: { generation: 2 }, spec: { minReadySeconds: 10 }, status: {} };
  const pods = [pod("a"), pod("b", { since: JUST_NOW }), pod("c", { ready: "False" })];
  expect(planStatus(owner, pods, { ageOf: (time) => NOW_MS - Date.parse(time) })).toMatchObject({
    status: { replicas: 3, readyReplicas: 2, availableReplicas: 1, observedGeneration: 2 },
    requeueAfterMs: 8000,
  });
});
