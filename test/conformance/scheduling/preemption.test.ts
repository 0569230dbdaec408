import { expect } from "vitest";
import { REPLICA_SETS } from "../../../internal/api/generated/apps-v1.ts";
import { NODES, PODS } from "../../../internal/api/generated/core-v1.ts";
import { PRIORITY_CLASSES } from "../../../internal/api/generated/scheduling-v1.ts";
import { ignoring } from "../../../internal/api/status.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { templateOf } from "../support/containers.ts";
import { expectEveryVerb } from "../support/verbs.ts";
import { asking, onlyOn, untilRunningOn, untilUnschedulable } from "./placing.ts";

/**
 * Gives the nodes a resource of the test's own, so that its pods displace only each other. Returns a function that
 * makes the spec of a pod that asks for some.
 */
async function offerSeats(t, nodes, count) {
  const seats = t.unique("proa.test/seats");
  const offer = ({ metadata }, amount) => {
    const patch = { type: "strategic", body: { status: { capacity: { [seats]: amount } } } };
    return t.client.patch(NODES, { name: metadata.name }, patch, { subresource: "status" });
  };
  for (const node of nodes) {
    t.defer(() => offer(node, null));
    await offer(node, String(count));
  }
  for (const { metadata } of nodes) {
    await t.until(NODES, metadata.name, { status: { allocatable: { [seats]: String(count) } } });
  }
  return (amount, priorityClassName) => ({ priorityClassName, ...asking({ [seats]: String(amount) }) });
}

/** Returns the classes' names. */
function createClasses(t, ...values) {
  const create = (value) => t.create(PRIORITY_CLASSES, t.unique(`priority-${value}`), { value });
  return Promise.all(values.map(async (value) => (await create(value)).metadata.name));
}

/** Admission may hear of a new class a moment late. */
function createPod(t, name, spec, metadata = {}) {
  return t.eventually(() => t.createPod(name, spec, metadata));
}

/** Leaves one seat free on each of two nodes. The pod `low` is the only one of its priority. */
async function crowdTwoNodes(t) {
  const [first, second] = await t.nodes();
  const [low, middle, high] = await createClasses(t, 1, 100, 1000);
  const seated = await offerSeats(t, [first, second], 5);
  const pods = [
    ["low", low, first],
    ["middle-0", middle, first],
    ["middle-1", middle, second],
    ["middle-2", middle, second],
  ];
  for (const [name, priority, node] of pods) await createPod(t, name, { ...onlyOn(node), ...seated(2, priority) });
  for (const [name] of pods) await t.untilPod(name, { Ready: "True" });
  return { node: first, seated, high };
}

async function expectOnlyLowGone(t) {
  await t.untilGone(PODS, "low");
  for (const name of ["middle-0", "middle-1", "middle-2"]) {
    const { metadata, status } = await t.get(PODS, name);
    expect([name, metadata.deletionTimestamp, status.phase]).toEqual([name, undefined, "Running"]);
  }
}

conforms("ebed9a", "a pod that fits nowhere takes the place of the one with the lowest priority", async (t) => {
  const { node, seated, high } = await crowdTwoNodes(t);
  await createPod(t, "high", seated(2, high));
  await untilRunningOn(t, "high", node);
  await expectOnlyLowGone(t);
});

conforms("d1d579", "a critical pod of kube-system takes the place of the one with the lowest priority", async (t) => {
  const { node, seated } = await crowdTwoNodes(t);
  const key = { namespace: "kube-system", name: t.unique("critical") };
  t.defer(() => ignoring("NotFound", t.client.delete(PODS, key)));
  await t.createPod(key.name, seated(2, "system-cluster-critical"), key);
  const placed = { spec: { nodeName: node.metadata.name, priority: 2_000_000_000 }, status: { phase: "Running" } };
  await t.eventually(async () => expect(await t.client.get(PODS, key)).toMatchObject(placed));
  await expectOnlyLowGone(t);
});

conforms("76cc08", "a preempted pod says so in a condition, which outlasts its containers", async (t) => {
  const [node] = await t.nodes();
  const [low, high] = await createClasses(t, 1, 1000);
  const seated = await offerSeats(t, [node], 1);
  const release = () => ignoring("NotFound", t.patch(PODS, "low", { metadata: { finalizers: null } }));
  t.defer(release);
  await createPod(t, "low", seated(1, low), { finalizers: ["proa.test/hold"] });
  await t.untilPod("low", { Ready: "True" });

  await createPod(t, "high", seated(1, high));
  const condition = { type: "DisruptionTarget", status: "True", reason: "PreemptionByScheduler" };
  const status = { conditions: expect.arrayContaining([expect.objectContaining(condition)]) };
  expect(await t.until(PODS, "low", { metadata: { deletionTimestamp: expect.any(String) } })).toMatchObject({ status });
  expect(await t.untilPod("low", { phase: expect.stringMatching(/Succeeded|Failed/) })).toMatchObject({ status });
  await release();
  await t.untilGone(PODS, "low");
  await untilRunningOn(t, "high", node);
});

conforms("fe1f2d", "preemption takes from ReplicaSets only what it needs, the lowest first, and once", async (t) => {
  const [node] = await t.nodes();
  const classes = await createClasses(t, 1, 2, 3, 4);
  const seated = await offerSeats(t, [node], 20);
  const sets = { first: 4, second: 6, third: 9 };
  await using watch = await t.record(PODS);
  for (const [index, [app, amount]] of Object.entries(sets).entries()) {
    const template = templateOf({ app }, seated(amount, classes[index]));
    await t.create(REPLICA_SETS, app, { spec: { replicas: 1, selector: { matchLabels: { app } }, template } });
  }
  for (const app of Object.keys(sets)) await t.until(REPLICA_SETS, app, { status: { availableReplicas: 1 } });
  const before = namesOf(await t.list(PODS));

  await createPod(t, "fourth", seated(10, classes[3]), { labels: { app: "fourth" } });
  await untilRunningOn(t, "fourth", node);
  // One seat is left, so the two replacements wait.
  for (const app of ["first", "second"]) {
    const replacement = await t.eventually(async () => {
      const names = namesOf(await t.list(PODS, `app=${app}`));
      expect(names.map((name) => before.includes(name))).toEqual([false]);
      return names[0];
    });
    await untilUnschedulable(t, replacement, "Insufficient proa.test/seats");
  }
  const changes = await watch.seen();
  const appsOf = (some) => some.map(({ object }) => object.metadata.labels.app).sort();
  const added = appsOf(changes.filter(({ type }) => type === "ADDED"));
  expect(added).toEqual(["first", "first", "fourth", "second", "second", "third"]);
  expect(new Set(appsOf(changes.filter(({ object }) => object.metadata.deletionTimestamp)))).toEqual(
    new Set(["first", "second"]),
  );
});

conforms("ab7929", "a PriorityClass takes every verb, but its value never changes", (t) => {
  const between = async (name) => {
    const patch = (body) => t.client.patch(PRIORITY_CLASSES, { name }, { type: "strategic", body });
    const update = (fields) => t.update(PRIORITY_CLASSES, name, (object) => Object.assign(object, fields));
    for (const [description, write] of Object.entries({ patch, update })) {
      const refusal = { reason: "Invalid", details: { causes: [{ field: "value" }] } };
      await expect(write({ value: 10 })).rejects.toMatchObject(refusal);
      await write({ description });
      expect(await t.get(PRIORITY_CLASSES, name)).toMatchObject({ value: 1, description });
    }
  };
  return expectEveryVerb(t, PRIORITY_CLASSES, (_, index) => ({ value: index + 1 }), { between });
});
