import { expect } from "vitest";
import { DEPLOYMENTS, REPLICA_SETS } from "../../../internal/api/generated/apps-v1.ts";
import { REPLICATION_CONTROLLERS as CONTROLLERS, PODS } from "../../../internal/api/generated/core-v1.ts";
import { controllerReference } from "../../../internal/api/owners.ts";
import { ignoring } from "../../../internal/api/status.ts";
import { namesOf } from "../../support/scenario.ts";
import { patchStrategically } from "../node/parts.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { createWorkload, NO_NODE, ownersOf } from "../support/workloads.ts";

const MANY = 20;

/** Makes an owner named `web` of pods that never run, and returns those. */
async function createOwner(t, resource, replicas) {
  await createWorkload(t, resource, "web", { replicas, pod: NO_NODE });
  await t.until(resource, "web", { status: { replicas } });
  return await t.untilCount(PODS, replicas);
}

/** Waits until the collector has dealt with an owner that was deleted after all else. */
async function untilCollectorHasCaughtUp(t) {
  await createWorkload(t, CONTROLLERS, "witness", { app: "witness", pod: NO_NODE });
  await t.untilCount(PODS, 1, "app=witness");
  await t.delete(CONTROLLERS, "witness", "Background");
  await t.untilCount(PODS, 0, "app=witness");
}

/** The objects of a kind that are left have these names and owners, and none is being deleted. */
async function expectLeft(t, resource, names, owners) {
  const left = await t.list(resource);
  expect(left.map((it) => [it.metadata.name, ownersOf(it), it.metadata.deletionTimestamp])).toEqual(
    names.map((name) => [name, owners, undefined]),
  );
}

for (const [id, resource] of [
  ["0f6dd3", CONTROLLERS],
  ["358411", DEPLOYMENTS],
]) {
  conforms(id, `a ${resource.kind} that goes in the background takes along all that it made`, async (t) => {
    await createOwner(t, resource, 2);
    await t.delete(resource, "web", "Background");
    expect(await t.get(resource, "web")).toBeUndefined();
    await t.untilCount(REPLICA_SETS, 0);
    await t.untilCount(PODS, 0);
  });
}

conforms("d43f35", "orphaned pods stay, without an owner", async (t) => {
  const pods = await createOwner(t, CONTROLLERS, MANY);
  await t.delete(CONTROLLERS, "web", "Orphan");
  await t.untilGone(CONTROLLERS, "web");
  await untilCollectorHasCaughtUp(t);
  await expectLeft(t, PODS, namesOf(pods), []);
});

conforms("a717b7", "an orphaned ReplicaSet stays, with its pods", async (t) => {
  const pods = await createOwner(t, DEPLOYMENTS, 2);
  const sets = namesOf(await t.list(REPLICA_SETS));
  await t.delete(DEPLOYMENTS, "web", "Orphan");
  await t.untilGone(DEPLOYMENTS, "web");
  await untilCollectorHasCaughtUp(t);
  await expectLeft(t, REPLICA_SETS, sets, []);
  await expectLeft(t, PODS, namesOf(pods), sets);
});

conforms("46bc0d", "an owner that goes in the foreground outlasts its last pod", async (t) => {
  const [last] = namesOf(await createOwner(t, CONTROLLERS, MANY));
  const hold = (finalizers) => ignoring("NotFound", t.patch(PODS, last, { metadata: { finalizers } }));
  t.defer(() => hold(null));
  await hold(["conformance.proa.test/hold"]);
  await t.delete(CONTROLLERS, "web", "Foreground");
  await t.untilCount(PODS, 1);
  await untilCollectorHasCaughtUp(t);
  const waiting = { deletionTimestamp: expect.any(String), finalizers: ["foregroundDeletion"] };
  expect(await t.get(CONTROLLERS, "web")).toMatchObject({ metadata: waiting });
  await hold(null);
  await t.untilGone(CONTROLLERS, "web");
  expect(await t.list(PODS)).toEqual([]);
});

conforms("f9f7c9", "pods with a second owner outlive the first, which does not wait for them", async (t) => {
  const shared = namesOf(await createOwner(t, CONTROLLERS, MANY)).slice(MANY / 2);
  const { metadata } = await createWorkload(t, CONTROLLERS, "second", { app: "second", replicas: 0 });
  const ownerReferences = [{ apiVersion: "v1", kind: CONTROLLERS.kind, name: "second", uid: metadata.uid }];
  for (const name of shared) await patchStrategically(t, PODS, name, { metadata: { ownerReferences } });
  // The collector must have seen the last of those patches, or it would act on the owners that the pod had.
  await untilCollectorHasCaughtUp(t);
  await t.delete(CONTROLLERS, "web", "Foreground");
  await t.untilGone(CONTROLLERS, "web");
  await expectLeft(t, PODS, shared, ["second"]);
});

conforms("968361", "three pods that own each other in a ring all go with one", async (t) => {
  const pods = [];
  for (const name of ["a", "b", "c"])
    pods.push(await t.createPod(name, { ...NO_NODE, containers: [container("main")] }));
  for (const [index, { metadata }] of pods.entries()) {
    const ownerReferences = [controllerReference(PODS, pods.at(index - 1))];
    await patchStrategically(t, PODS, metadata.name, { metadata: { ownerReferences } });
  }
  await t.delete(PODS, "a", "Foreground");
  await t.untilCount(PODS, 0);
});
