import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import { CONTROLLER_REVISIONS, DAEMON_SETS } from "../../../internal/api/generated/apps-v1.ts";
import { NODES, PODS } from "../../../internal/api/generated/core-v1.ts";
import { ignoring } from "../../../internal/api/status.ts";
import { comingsAndGoings, namesOf } from "../../support/scenario.ts";
import { patchStrategically } from "../node/parts.ts";
import { conforms } from "../support/conforms.ts";
import { BUSYBOX, container, NEXT_BUSYBOX } from "../support/containers.ts";
import { createWorkload, NO_NODE, workloadOf } from "../support/workloads.ts";
import { expectTakesConditions, expectWorkloadVerbs } from "./subresources.ts";
import { imageOf, revisionHashOf, setImage, uidsOf } from "./templates.ts";

/** Waits until each of these nodes, and no other, has one ready pod of the latest template. Returns the pods. */
async function untilServing(t, nodeNames) {
  const { generation } = (await t.get(DAEMON_SETS, "web")).metadata;
  const count = nodeNames.length;
  return await t.eventually(async () => {
    const { status } = await t.get(DAEMON_SETS, "web");
    expect({ updatedNumberScheduled: 0, ...status }).toMatchObject({
      observedGeneration: generation,
      desiredNumberScheduled: count,
      currentNumberScheduled: count,
      updatedNumberScheduled: count,
      numberReady: count,
      numberMisscheduled: 0,
    });
    const pods = await t.list(PODS, "app=web");
    const places = pods.map(({ spec, status }) => `${spec.nodeName} ${status.phase}`);
    expect(places.sort()).toEqual(nodeNames.map((name) => `${name} Running`));
    return pods;
  });
}

conforms("fddac1 23e331 4a71f0 219122", "DaemonSets take every verb, and keep a live pod on each node", async (t) => {
  const nodes = namesOf(await t.nodes());
  await expectWorkloadVerbs(t, DAEMON_SETS, {}, ["status"], async (name) => {
    const [deleted, failed] = namesOf(await untilServing(t, nodes));
    await t.delete(PODS, deleted);
    await t.update(PODS, failed, ({ status }) => Object.assign(status, { phase: "Failed" }), "status");
    for (const pod of [deleted, failed]) await t.untilGone(PODS, pod);
    await untilServing(t, nodes);
    await expectTakesConditions(t, DAEMON_SETS, name);
  });
  await t.untilCount(PODS, 0);
});

conforms("fed424", "a DaemonSet's pod comes and goes with a node's label, and with its own selector", async (t) => {
  const [node] = namesOf(await t.nodes());
  const key = `conformance.proa.test/${t.unique("shift")}`;
  const label = (value) => t.patch(NODES, node, { metadata: { labels: { [key]: value } } });
  t.defer(() => label(null));
  const spec = { updateStrategy: { type: "OnDelete" }, pod: { nodeSelector: { [key]: "day" } } };
  await createWorkload(t, DAEMON_SETS, "web", spec);
  await untilServing(t, []);
  await label("day");
  await untilServing(t, [node]);
  await label("night");
  await untilServing(t, []);
  const template = { spec: { nodeSelector: { [key]: "night" } } };
  await patchStrategically(t, DAEMON_SETS, "web", { spec: { template, updateStrategy: { type: "RollingUpdate" } } });
  await untilServing(t, [node]);
});

conforms("2662bc beb58f", "a DaemonSet rolls node by node, and an undo spares the pods not yet reached", async (t) => {
  const nodes = namesOf(await t.nodes());
  await createWorkload(t, DAEMON_SETS, "web", { pod: { containers: [container("main")] } });
  const first = await untilServing(t, nodes);

  const neverReady = (readinessGates) =>
    t.patch(DAEMON_SETS, "web", { spec: { template: { spec: { readinessGates } } } });
  await neverReady([{ conditionType: "conformance.proa.test/never" }]);
  const stuck = { updatedNumberScheduled: 1, currentNumberScheduled: nodes.length, numberUnavailable: 1 };
  await t.until(DAEMON_SETS, "web", { status: { observedGeneration: 2, ...stuck } });
  const spared = (await t.untilCount(PODS, nodes.length)).filter(({ spec }) => spec.readinessGates === undefined);
  expect(spared).toHaveLength(nodes.length - 1);
  await neverReady(null);
  const undone = await untilServing(t, nodes);
  expect(uidsOf(undone)).toEqual(expect.arrayContaining(uidsOf(spared)));
  expect(undone.map(revisionHashOf)).toEqual(first.map(revisionHashOf));
  expect(undone.flatMap(({ status }) => status.containerStatuses.filter((it) => it.restartCount > 0))).toEqual([]);

  await using pods = await t.record(PODS);
  await setImage(t, DAEMON_SETS, "web", NEXT_BUSYBOX);
  const rolled = await untilServing(t, nodes);
  const steps = comingsAndGoings(await pods.seen(), imageOf).split(" ");
  expect(steps.toSorted()).toEqual(nodes.flatMap(() => [`-${BUSYBOX}`, `+${NEXT_BUSYBOX}`]).sort());
  const latest = (await t.untilCount(CONTROLLER_REVISIONS, 3)).find(({ revision }) => revision === 4);
  expect(rolled.map(revisionHashOf)).toEqual(nodes.map(() => revisionHashOf(latest)));
  expect(rolled.map(({ metadata }) => metadata.labels["pod-template-generation"])).toEqual(nodes.map(() => "4"));
});

conforms("d38105", "ControllerRevisions take every verb, and a DaemonSet numbers on from the highest", async (t) => {
  const app = t.unique("web");
  const untilRevisions = (expected) =>
    t.eventually(async () => {
      const { items } = await t.client.list(CONTROLLER_REVISIONS, { labelSelector: `app=${app}` });
      expect(items.map(({ revision }) => revision).sort()).toEqual(expected);
      return items;
    });
  const set = await t.create(DAEMON_SETS, "web", workloadOf(DAEMON_SETS, { app, pod: NO_NODE }));
  const [{ metadata, data }] = await untilRevisions([1]);
  expect(metadata.ownerReferences).toMatchObject([{ kind: "DaemonSet", uid: set.metadata.uid }]);
  const patch = { metadata: { labels: { step: "patched" } } };
  expect(await patchStrategically(t, CONTROLLER_REVISIONS, metadata.name, patch)).toMatchObject(patch);

  // Upstream removes the older of two that hold the same when it next looks, but a new one does not make it look.
  const createCopy = (name, hash, revision) => {
    const own = { labels: { app, "controller-revision-hash": hash }, ownerReferences: metadata.ownerReferences };
    return ignoring("AlreadyExists", t.create(CONTROLLER_REVISIONS, name, { metadata: own, data, revision }));
  };
  await createCopy("web-copy", "copy", 2);
  await t.eventually(async () => {
    await createCopy(metadata.name, revisionHashOf({ metadata }), 1);
    await setTimeout(500);
    expect(await t.list(CONTROLLER_REVISIONS)).toHaveLength(2);
  }, 30_000);
  await ignoring("NotFound", t.delete(CONTROLLER_REVISIONS, metadata.name));
  await untilRevisions([2]);

  const relabel = (copy) => Object.assign(copy.metadata.labels, { step: "updated" });
  expect((await t.update(CONTROLLER_REVISIONS, "web-copy", relabel)).metadata.labels.step).toBe("updated");
  await setImage(t, DAEMON_SETS, "web", NEXT_BUSYBOX);
  await untilRevisions([2, 3]);
  await t.client.deleteCollection(CONTROLLER_REVISIONS, { namespace: t.namespace, labelSelector: "step=updated" });
  await untilRevisions([3]);
});
