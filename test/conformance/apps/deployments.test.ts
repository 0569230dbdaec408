import { expect } from "vitest";
import { DEPLOYMENTS, REPLICA_SETS } from "../../../internal/api/generated/apps-v1.ts";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { comingsAndGoings } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { container, NEXT_BUSYBOX, templateOf } from "../support/containers.ts";
import { createWorkload, NO_NODE, ownersOf, workloadOf } from "../support/workloads.ts";
import { expectRecounts, expectScales, expectTakesConditions, expectWorkloadVerbs } from "./subresources.ts";
import { imageOf, setImage } from "./templates.ts";

const REVISION = "deployment.kubernetes.io/revision";
const revisionOf = ({ metadata }) => metadata.annotations?.[REVISION] ?? "none";
const setTemplate = (t, template) => t.update(DEPLOYMENTS, "web", ({ spec }) => Object.assign(spec, { template }));

/** Waits until the ReplicaSets, by revision, both ask for and have so many pods. */
function untilSizes(t, expected) {
  return t.eventually(async () => {
    const sets = await t.list(REPLICA_SETS);
    for (const part of ["spec", "status"]) {
      expect(Object.fromEntries(sets.map((set) => [revisionOf(set), set[part].replicas]))).toEqual(expected);
    }
  });
}

async function untilRolledOut(t, revision) {
  const { metadata, spec } = await t.get(DEPLOYMENTS, "web");
  const counts = { replicas: spec.replicas, updatedReplicas: spec.replicas, availableReplicas: spec.replicas };
  await t.until(DEPLOYMENTS, "web", {
    metadata: { annotations: { [REVISION]: revision } },
    status: { ...counts, observedGeneration: metadata.generation },
  });
  await t.untilCondition(DEPLOYMENTS, "web", "Progressing", { status: "True", reason: "NewReplicaSetAvailable" });
  return await t.untilCount(PODS, spec.replicas, "app=web");
}

/** A ReplicaSet with one ready pod, for a Deployment to find. */
async function startOrphan(t, annotations = {}) {
  const labels = { app: "web", from: "before" };
  const { spec } = workloadOf(REPLICA_SETS, { selector: { matchLabels: labels }, template: templateOf(labels) });
  await t.create(REPLICA_SETS, "orphan", { metadata: { labels, annotations }, spec });
  await t.until(REPLICA_SETS, "orphan", { status: { availableReplicas: 1 } });
}

/** The fewest ready pods that were not being deleted, from when there first was one. */
function fewestServing(changes) {
  const serving = new Set();
  const counts = changes.map(({ type, object: { metadata, status } }) => {
    const isReady = status.conditions?.some((it) => it.type === "Ready" && it.status === "True");
    serving[isReady && type !== "DELETED" && !metadata.deletionTimestamp ? "add" : "delete"](metadata.name);
    return serving.size;
  });
  return Math.min(...counts.slice(counts.indexOf(1)));
}

conforms("d6ae0e 00a075 3f4696", "Deployments take every verb, a scale and a status", async (t) => {
  await expectWorkloadVerbs(t, DEPLOYMENTS, { replicas: 1 }, ["scale", "status"], async (name) => {
    await expectScales(t, DEPLOYMENTS, name);
    await setImage(t, DEPLOYMENTS, name, NEXT_BUSYBOX);
    expect((await untilRolledOut(t, "2")).map(imageOf)).toEqual([NEXT_BUSYBOX]);
    await expectRecounts(t, DEPLOYMENTS, name);
    await expectTakesConditions(t, DEPLOYMENTS, name);
  });
});

conforms("846e73 02c2fc", "a Deployment rolls on from a ReplicaSet that it finds, and trims its history", async (t) => {
  await using pods = await t.record(PODS);
  // A revision has 64 bits, which is more than a double holds.
  const [found, next] = ["4611686018427387905", "4611686018427387906"];
  await startOrphan(t, { [REVISION]: found });
  await createWorkload(t, DEPLOYMENTS, "web", {
    pod: { containers: [container("main", "", { image: NEXT_BUSYBOX })] },
  });
  expect((await untilRolledOut(t, next)).map(imageOf)).toEqual([NEXT_BUSYBOX]);
  await untilSizes(t, { [found]: 0, [next]: 1 });
  expect(ownersOf(await t.get(REPLICA_SETS, "orphan"))).toEqual(["web"]);
  expect(fewestServing(await pods.seen())).toBe(1);

  await t.patch(DEPLOYMENTS, "web", { spec: { revisionHistoryLimit: 0 } });
  await untilSizes(t, { [next]: 1 });
});

conforms("88b5b1", "with Recreate, the old pod has ended before the new one is made", async (t) => {
  const pod = { containers: [container("main", "trap 'sleep 1; exit 0' TERM; sleep 3600 & wait")] };
  await createWorkload(t, DEPLOYMENTS, "web", { strategy: { type: "Recreate" }, pod });
  await untilRolledOut(t, "1");
  await using pods = await t.record(PODS);
  await setImage(t, DEPLOYMENTS, "web", NEXT_BUSYBOX);
  expect((await untilRolledOut(t, "2")).map(imageOf)).toEqual([NEXT_BUSYBOX]);
  const changes = await pods.seen();
  const untilMade = changes.slice(
    0,
    changes.findIndex(({ type }) => type === "ADDED"),
  );
  expect(untilMade.at(-1).object.status.phase, comingsAndGoings(changes)).toMatch(/Succeeded|Failed/);
});

conforms("6073de", "a rollout that is stuck gives way to the next, and one pod serves throughout", async (t) => {
  await using pods = await t.record(PODS);
  await startOrphan(t);
  const strategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  await createWorkload(t, DEPLOYMENTS, "web", { strategy, minReadySeconds: 1, pod: NO_NODE });
  await untilSizes(t, { none: 1, 1: 1 });
  await t.until(DEPLOYMENTS, "web", { status: { replicas: 2, updatedReplicas: 1, availableReplicas: 1 } });

  await setTemplate(t, templateOf());
  await untilRolledOut(t, "2");
  await untilSizes(t, { none: 0, 1: 0, 2: 1 });
  expect(fewestServing(await pods.seen())).toBe(1);
});

conforms("529988", "scaled in the middle of a rollout, each ReplicaSet grows by its share", async (t) => {
  const strategy = { rollingUpdate: { maxSurge: 1, maxUnavailable: 1 } };
  await createWorkload(t, DEPLOYMENTS, "web", { replicas: 2, strategy });
  await untilRolledOut(t, "1");
  await setTemplate(t, templateOf({ app: "web" }, NO_NODE));
  await untilSizes(t, { 1: 1, 2: 2 });
  await t.until(DEPLOYMENTS, "web", { status: { replicas: 3, updatedReplicas: 2, availableReplicas: 1 } });
  await t.patch(DEPLOYMENTS, "web", { spec: { replicas: 5 } });
  await untilSizes(t, { 1: 2, 2: 4 });
});
