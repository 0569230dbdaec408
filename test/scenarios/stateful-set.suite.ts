import { expect, test } from "vitest";
import { CONTROLLER_REVISIONS, STATEFUL_SETS } from "../../internal/api/generated/apps-v1.ts";
import { PERSISTENT_VOLUME_CLAIMS as CLAIMS, PODS } from "../../internal/api/generated/core-v1.ts";
import { ignoring } from "../../internal/api/status.ts";
import { comingsAndGoings, namesOf, podOf, workloadOf } from "../support/scenario.ts";
import { SLOW_TO_STOP } from "../support/simulated-nodes.ts";

export const CLAIM_TEMPLATES = [
  { metadata: { name: "data" }, spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } },
];
const change = (s, spec) => s.patch(STATEFUL_SETS, "web", { spec });
const images = async (s) => (await s.list(PODS)).map(({ spec }) => spec.containers[0].image);
const history = async (s) =>
  Object.fromEntries(
    (await s.list(CONTROLLER_REVISIONS)).map((it) => [it.data.spec.template.spec.containers[0].image, it.revision]),
  );

async function settled(s, status = {}) {
  const { metadata, spec } = await s.get(STATEFUL_SETS, "web");
  const counts = { replicas: spec.replicas, availableReplicas: spec.replicas, updatedReplicas: spec.replicas };
  return await s.until(STATEFUL_SETS, "web", {
    status: { ...counts, observedGeneration: metadata.generation, ...status },
  });
}

async function deploy(s, replicas, spec = {}) {
  await s.create(STATEFUL_SETS, "web", workloadOf(replicas, { serviceName: "peers", ...spec }));
  return await settled(s);
}

/** Stands in for the volume controllers, which let a deleted claim go once no pod uses it. */
async function untilClaimIsGone(s, name) {
  await expect.poll(() => s.get(CLAIMS, name)).toSatisfy((claim) => !claim || claim.metadata.deletionTimestamp);
  await ignoring("NotFound", s.patch(CLAIMS, name, { metadata: { finalizers: null } }));
  await s.untilGone(CLAIMS, name);
}

export function statefulSetScenarios(open) {
  test("gives each pod its name, host name and claim, with the status, revision and Events that tools read", async () => {
    const s = await open();
    const template = podOf("one", {
      metadata: { annotations: { script: "a > b && c" } },
      spec: { volumes: [{ name: "data", emptyDir: {} }] },
    });
    const { status } = await deploy(s, 2, { template, volumeClaimTemplates: CLAIM_TEMPLATES });
    const revision = "web-c69d86f88";
    expect(status).toEqual({
      observedGeneration: 1,
      replicas: 2,
      readyReplicas: 2,
      availableReplicas: 2,
      currentReplicas: 2,
      updatedReplicas: 2,
      currentRevision: revision,
      updateRevision: revision,
      collisionCount: 0,
    });
    const { metadata, spec } = await s.get(PODS, "web-1");
    expect(metadata.labels).toEqual({
      app: "web",
      "apps.kubernetes.io/pod-index": "1",
      "controller-revision-hash": revision,
      "statefulset.kubernetes.io/pod-name": "web-1",
    });
    expect(spec).toMatchObject({ hostname: "web-1", subdomain: "peers" });
    expect(spec.volumes.filter(({ name }) => name === "data")).toEqual([
      { name: "data", persistentVolumeClaim: { claimName: "data-web-1" } },
    ]);
    expect(await s.get(CLAIMS, "data-web-1")).toMatchObject({
      metadata: { labels: { app: "web" } },
      spec: CLAIM_TEMPLATES[0].spec,
    });
    expect(await s.get(CONTROLLER_REVISIONS, revision)).toMatchObject({
      metadata: {
        labels: { app: "web", "controller.kubernetes.io/hash": revision.slice(4) },
        ownerReferences: [{ name: "web" }],
      },
      data: { spec: { template: { $patch: "replace", ...template } } },
      revision: 1,
    });
    await s.untilEvent("web", "Normal SuccessfulCreate create Claim data-web-1 Pod web-1 in StatefulSet web success");
    await s.untilEvent("web", "Normal SuccessfulCreate create Pod web-1 in StatefulSet web successful");
    await change(s, { replicas: 1 });
    await s.untilEvent("web", "Normal SuccessfulDelete delete Pod web-1 in StatefulSet web successful");
    await s.untilGone(PODS, "web-1");
    expect((await s.list(CLAIMS)).map((claim) => claim.metadata.ownerReferences)).toEqual([undefined, undefined]);
  });

  test("starts upwards, and updates and stops downwards, one pod at a time", async () => {
    const s = await open();
    await using pods = await s.record(PODS);
    await deploy(s, 3);
    await change(s, { template: podOf("two") });
    const { status } = await settled(s, { currentReplicas: 3 });
    expect(status.currentRevision).toBe(status.updateRevision);
    await change(s, { replicas: 1 });
    await settled(s);
    await expect
      .poll(async () => comingsAndGoings(await pods.seen()).replaceAll("web-", ""))
      .toBe("+0 +1 +2 -2 +2 -1 +1 -0 +0 -2 -1");
  });

  test("waits for minReadySeconds before the next pod", async () => {
    const s = await open();
    await s.create(STATEFUL_SETS, "web", workloadOf(2, { minReadySeconds: 3600 }));
    await s.until(STATEFUL_SETS, "web", { status: { replicas: 1, readyReplicas: 1, availableReplicas: 0 } });
    await change(s, { minReadySeconds: 1 });
    await settled(s);
  });

  test("OnDelete updates only the pods that are deleted, and a pod that has failed is replaced", async () => {
    const s = await open();
    await deploy(s, 3, { updateStrategy: { type: "OnDelete" } });
    await change(s, { template: podOf("two") });
    await s.until(STATEFUL_SETS, "web", { status: { observedGeneration: 2 } });
    await s.delete(PODS, "web-0");
    await s.patch(PODS, "web-2", { status: { phase: "Failed" } }, "status");
    await settled(s, { currentReplicas: 1, updatedReplicas: 2 });
    expect(await images(s)).toEqual(["two", "one", "two"]);
  });

  test("an undo brings the old revision back under a new number, and history is trimmed", async () => {
    const s = await open();
    const first = await deploy(s, 1, { revisionHistoryLimit: 1 });
    for (const image of ["two", "one"]) {
      await change(s, { template: podOf(image) });
      await settled(s);
    }
    await s.until(STATEFUL_SETS, "web", { status: { currentRevision: first.status.currentRevision } });
    expect(await history(s)).toEqual({ two: 2, one: 3 });
    await change(s, { template: podOf("three") });
    await expect.poll(() => history(s)).toEqual({ one: 3, three: 4 });
  });

  test("takes another name when its revision's is taken", async () => {
    const s = await open();
    const { status } = await deploy(s, 1, { template: podOf("two") });
    const other = await open();
    await other.create(CONTROLLER_REVISIONS, status.updateRevision, { data: { other: true }, revision: 1 });
    expect((await deploy(other, 1, { template: podOf("two") })).status.collisionCount).toBe(1);
  });

  test("numbers its pods from ordinals.start", async () => {
    const s = await open();
    await deploy(s, 2, { ordinals: { start: 5 } });
    await change(s, { ordinals: { start: 6 } });
    await expect.poll(async () => namesOf(await s.list(PODS))).toEqual(["web-6", "web-7"]);
  });

  test("made again, it adopts its pods and revisions, and no pod of another name", async () => {
    const s = await open();
    await s.create(PODS, "web-stray", podOf());
    await deploy(s, 2);
    await using pods = await s.record(PODS);
    await s.delete(STATEFUL_SETS, "web", "Orphan");
    await s.untilGone(STATEFUL_SETS, "web");
    await s.patch(PODS, "web-1", { metadata: { labels: { "statefulset.kubernetes.io/pod-name": null } } });
    const { metadata } = await deploy(s, 2);
    await s.until(PODS, "web-1", { metadata: { labels: { "statefulset.kubernetes.io/pod-name": "web-1" } } });
    const owners = async (resource) => (await s.list(resource)).map((it) => it.metadata.ownerReferences?.[0].uid);
    expect(await owners(PODS)).toEqual([metadata.uid, metadata.uid, undefined]);
    await expect.poll(() => owners(CONTROLLER_REVISIONS)).toEqual([metadata.uid]);
    expect(comingsAndGoings(await pods.seen())).toBe("");
  });

  test("makes no new pod for an ordinal while the old one is stopping", async () => {
    const s = await open();
    const template = podOf("one", { metadata: { annotations: { [SLOW_TO_STOP]: "yes" } } });
    await deploy(s, 1, { template, podManagementPolicy: "Parallel" });
    const { uid } = (await s.delete(PODS, "web-0")).metadata;
    await expect.poll(async () => (await s.get(STATEFUL_SETS, "web")).status.updatedReplicas).toBeUndefined();
    expect(await s.list(PODS)).toMatchObject([{ metadata: { uid } }]);
    await s.patch(PODS, "web-0", { metadata: { annotations: null } });
    await settled(s);
  });

  test("deletes claims when scaled and when deleted, if its policy says so", async () => {
    const s = await open();
    await deploy(s, 2, { volumeClaimTemplates: CLAIM_TEMPLATES });
    await change(s, { persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete", whenDeleted: "Delete" } });
    const ownedBySet = { metadata: { ownerReferences: [{ kind: "StatefulSet", name: "web", controller: true }] } };
    const { uid } = (await s.until(CLAIMS, "data-web-1", ownedBySet)).metadata;
    await change(s, { replicas: 1 });
    await untilClaimIsGone(s, "data-web-1");
    await change(s, { replicas: 2 });
    await settled(s);
    expect((await s.until(CLAIMS, "data-web-1", ownedBySet)).metadata.uid).not.toBe(uid);
    await s.delete(STATEFUL_SETS, "web");
    await untilClaimIsGone(s, "data-web-0");
    await s.untilCount(CONTROLLER_REVISIONS, 0);
  });

  test("says why it cannot create a pod", async () => {
    const s = await open();
    await s.create(
      STATEFUL_SETS,
      "web",
      workloadOf(1, { template: podOf("one", { spec: { serviceAccountName: "none" } }) }),
    );
    const refusal = /^Warning FailedCreate create Pod web-0 in StatefulSet web failed error: pods "web-0" is forbidden/;
    await s.untilEvent("web", expect.stringMatching(refusal));
    await s.delete(STATEFUL_SETS, "web");
  });
}
