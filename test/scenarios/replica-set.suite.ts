import { expect, test } from "vitest";
import { REPLICA_SETS } from "../../internal/api/generated/apps-v1.ts";
import { PODS, REPLICATION_CONTROLLERS, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";
import { countOf, namesOf, podOf, workloadOf } from "../support/scenario.ts";
import { UNREADY_IMAGE } from "../support/simulated-nodes.ts";

export function replicaSetScenarios(open) {
  test.each([
    { resource: REPLICA_SETS, selector: { matchLabels: { app: "web" } } },
    { resource: REPLICATION_CONTROLLERS, selector: { app: "web" } },
  ])("a $resource.kind makes, replaces and removes exactly the pods it needs", async ({ resource, selector }) => {
    const s = await open();
    await using pods = await s.record(PODS);
    const { metadata } = await s.create(resource, "web", workloadOf(5, { selector }));
    const status = { replicas: 5, fullyLabeledReplicas: 5, readyReplicas: 5, availableReplicas: 5 };
    await s.until(resource, "web", { status: { ...status, observedGeneration: 1 } });
    const [first] = await s.list(PODS);
    const owner = { kind: resource.kind, uid: metadata.uid, controller: true, blockOwnerDeletion: true };
    expect(first.metadata).toMatchObject({ generateName: "web-", ownerReferences: [owner] });
    await s.untilEvent("web", `Normal SuccessfulCreate Created pod: ${first.metadata.name}`);

    await s.delete(PODS, first.metadata.name);
    await s.untilGone(PODS, first.metadata.name);
    await s.untilCount(PODS, 5);
    await s.patch(resource, "web", { spec: { replicas: 2 } });
    await s.until(resource, "web", { status: { replicas: 2, observedGeneration: 2 } });
    await s.untilCount(PODS, 2);
    expect(countOf(await pods.seen(), "ADDED")).toBe(6);
  });

  test("replaces a pod that has failed, and leaves it for its owner to read", async () => {
    const s = await open();
    await s.create(REPLICA_SETS, "web", workloadOf(1));
    await s.until(REPLICA_SETS, "web", { status: { readyReplicas: 1 } });
    const [name] = namesOf(await s.list(PODS));
    await s.patch(PODS, name, { status: { phase: "Failed" } }, "status");
    expect(namesOf(await s.untilCount(PODS, 2))).toContain(name);
  });

  test("deletes unready pods first, then the cheapest", async () => {
    const s = await open();
    const costing = (cost) => ({ metadata: { annotations: { "controller.kubernetes.io/pod-deletion-cost": cost } } });
    await s.create(PODS, "dear", podOf("one", costing("5")));
    await s.create(PODS, "cheap", podOf("one", costing("-5")));
    await s.create(PODS, "unready", podOf(UNREADY_IMAGE, costing("9")));
    for (const name of ["dear", "cheap", "unready"]) await s.until(PODS, name, { status: { phase: "Running" } });
    await s.create(REPLICA_SETS, "web", workloadOf(3));
    await s.until(REPLICA_SETS, "web", { status: { replicas: 3, readyReplicas: 2 } });
    await s.patch(REPLICA_SETS, "web", { spec: { replicas: 2 } });
    expect(namesOf(await s.untilCount(PODS, 2))).toEqual(["cheap", "dear"]);
    await s.patch(REPLICA_SETS, "web", { spec: { replicas: 1 } });
    expect(namesOf(await s.untilCount(PODS, 1))).toEqual(["dear"]);
    await s.untilEvent("web", "Normal SuccessfulDelete Deleted pod: cheap");
  });

  test("counts a pod as available only after minReadySeconds", async () => {
    const s = await open();
    await s.create(REPLICA_SETS, "web", workloadOf(1, { minReadySeconds: 3600 }));
    const { status } = await s.until(REPLICA_SETS, "web", { status: { readyReplicas: 1 } });
    expect(status.availableReplicas).toBeUndefined();
    await s.patch(REPLICA_SETS, "web", { spec: { minReadySeconds: 2 } });
    await s.until(REPLICA_SETS, "web", { status: { availableReplicas: 1 } });
  });

  test("says why it cannot create pods, until it can", async () => {
    const s = await open();
    await s.create(
      REPLICA_SETS,
      "web",
      workloadOf(3, { template: podOf("one", { spec: { serviceAccountName: "late" } }) }),
    );
    const failure = { status: "True", reason: "FailedCreate", message: expect.stringContaining("late") };
    await s.untilCondition(REPLICA_SETS, "web", "ReplicaFailure", failure);
    await s.untilEvent(
      "web",
      expect.stringMatching(/^Warning FailedCreate Error creating: pods "web-.*" is forbidden/),
    );
    await s.create(SERVICE_ACCOUNTS, "late");
    const { status } = await s.until(REPLICA_SETS, "web", { status: { readyReplicas: 3 } });
    expect(status.conditions).toBeUndefined();
  });
}
