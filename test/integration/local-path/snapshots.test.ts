import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import {
  CONTENTS,
  fromSnapshot,
  SNAPSHOT_CLASSES,
  SNAPSHOTS,
  snapshotDefinitions,
  snapshotOf,
} from "../../support/snapshot-kinds.ts";
import { CLAIMS, keyOf, StorageCluster, VOLUMES } from "./setup.ts";

const definitions = snapshotDefinitions();
const apiVersion = "snapshot.storage.k8s.io/v1";
const fileOf = (volume) => join(volume.spec.local.path, "row");

async function define(cluster) {
  for (const definition of definitions) await cluster.client.create(CUSTOM_RESOURCE_DEFINITIONS, definition);
  for (const kind of [SNAPSHOTS, CONTENTS]) await expect.poll(() => cluster.names(kind)).toEqual([]);
  await expect.poll(() => cluster.find(SNAPSHOT_CLASSES, "local-path")).toBeDefined();
}

/** A cluster with the claim `data` on the node b. */
async function openCluster() {
  const cluster = await StorageCluster.open();
  await cluster.start();
  const volume = await cluster.provision("data", {}, "b");
  writeFileSync(fileOf(volume), "first");
  await define(cluster);
  const ready = async (name) => {
    await expect.poll(() => cluster.find(SNAPSHOTS, name)).toMatchObject({ status: { readyToUse: true } });
    return await cluster.find(SNAPSHOTS, name);
  };
  const take = async (name, ...rest) => {
    await cluster.client.create(SNAPSHOTS, snapshotOf(name, ...rest));
    return await ready(name);
  };
  const addSnapshotClass = (name, more) => {
    const usual = { driver: "rancher.io/local-path", deletionPolicy: "Delete" };
    return cluster.client.create(SNAPSHOT_CLASSES, {
      apiVersion,
      kind: SNAPSHOT_CLASSES.kind,
      metadata: { name },
      ...usual,
      ...more,
    });
  };
  const addContent = (name, snapshotHandle) => {
    const spec = {
      driver: "rancher.io/local-path",
      deletionPolicy: "Delete",
      source: { snapshotHandle },
      volumeSnapshotRef: keyOf(name),
    };
    return cluster.client.create(CONTENTS, { apiVersion, kind: CONTENTS.kind, metadata: { name }, spec });
  };
  const untilFailure = (name, text) =>
    expect.poll(async () => (await cluster.find(SNAPSHOTS, name)).status?.error?.message).toContain(text);
  return Object.assign(cluster, { volume, ready, take, addSnapshotClass, addContent, untilFailure });
}

test("a snapshot outlives its claim, is restored on its node, and is kept for a claim that waits for it", async () => {
  await using cluster = await openCluster();
  const { metadata, spec, status } = await cluster.take("monday", "data");
  expect(spec.volumeSnapshotClassName).toBe("local-path");
  expect(status).toMatchObject({ boundVolumeSnapshotContentName: `snapcontent-${metadata.uid}`, restoreSize: "1Gi" });
  expect(Math.abs(Date.parse(status.creationTime) - Date.now())).toBeLessThan(60_000);
  writeFileSync(fileOf(cluster.volume), "second");
  await cluster.remove(CLAIMS, "data");

  await cluster.claim("restored", fromSnapshot("monday"), "");
  await cluster.client.delete(SNAPSHOTS, keyOf("monday"));
  await cluster.untilEvent("monday", "the claim restored has yet to be restored");
  await cluster.merge(CLAIMS, "restored", { metadata: { annotations: { "volume.kubernetes.io/selected-node": "a" } } });
  const restored = await cluster.bound("restored");
  expect(restored.spec.nodeAffinity).toEqual(cluster.volume.spec.nodeAffinity);
  expect(readFileSync(fileOf(restored), "utf8")).toBe("first");
  await cluster.untilGone(SNAPSHOTS, "monday");
  await cluster.remove(CLAIMS, "restored");
  await expect.poll(() => cluster.traces()).toEqual([]);
  expect(await cluster.names(CONTENTS)).toEqual([]);
});

test("a retained snapshot can be taken up again, but only by the one that its content names", async () => {
  await using cluster = await openCluster();
  await cluster.addSnapshotClass("kept", { deletionPolicy: "Retain" });
  const content = (await cluster.take("old", "data", { volumeSnapshotClassName: "kept" })).status
    .boundVolumeSnapshotContentName;
  const { snapshotHandle } = (await cluster.find(CONTENTS, content)).status;
  await cluster.client.create(SNAPSHOTS, snapshotOf("other", { volumeSnapshotContentName: content }));
  await cluster.untilFailure("other", "belongs to another");
  await cluster.merge(
    SNAPSHOTS,
    "other",
    { status: { readyToUse: true, boundVolumeSnapshotContentName: content } },
    "status",
  );
  await cluster.claim("denied", fromSnapshot("other"));
  await cluster.untilEvent("denied", "waiting for the snapshot other to be ready");
  for (const name of ["other", "old"]) await cluster.remove(SNAPSHOTS, name);
  await cluster.remove(CONTENTS, content);

  await cluster.addContent("imported", snapshotHandle);
  expect((await cluster.take("imported", { volumeSnapshotContentName: "imported" })).status.restoreSize).toBe("1Gi");
  expect(readFileSync(fileOf(await cluster.provision("again", fromSnapshot("imported"))), "utf8")).toBe("first");
  await cluster.remove(SNAPSHOTS, "imported");
  expect(cluster.traces().filter((name) => name.startsWith("snapshot"))).toEqual([]);

  await cluster.addContent("misaimed", `b/${cluster.volume.metadata.name}`);
  await cluster.untilEvent("misaimed", "has the form NODE/snapshot-UID");
  await cluster.remove(CONTENTS, "misaimed");
  expect(readFileSync(fileOf(cluster.volume), "utf8")).toBe("first");
});

test("a failure is shown, another controller's message stays, and another driver's snapshot is left alone", async () => {
  await using cluster = await openCluster();
  await cluster.addSnapshotClass("theirs", { driver: "example.com" });
  await cluster.addSnapshotClass("odd", { parameters: { speed: "high" } });
  const foreign = await cluster.client.create(
    SNAPSHOTS,
    snapshotOf("foreign", "on-csi", { volumeSnapshotClassName: "theirs" }),
  );
  for (const [name, text] of Object.entries({
    theirs: "is another driver's",
    odd: "speed is not supported",
    later: "is missing",
  })) {
    await cluster.client.create(SNAPSHOTS, snapshotOf(name, "data", { volumeSnapshotClassName: name }));
    await cluster.untilFailure(name, text);
  }
  // What the standard controller does to a snapshot of a volume that is not CSI's.
  const error = { message: "cannot find CSI PersistentVolumeSource" };
  const finalizers = ["snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection"];
  await cluster.merge(SNAPSHOTS, "later", { metadata: { finalizers } });
  const theirs = await cluster.merge(SNAPSHOTS, "later", { status: { error } }, "status");
  await cluster.take("proof", "data");
  expect(await cluster.find(SNAPSHOTS, "later")).toEqual(theirs);
  await cluster.addSnapshotClass("later");
  expect((await cluster.ready("later")).status.error).toBeUndefined();
  await cluster.merge(SNAPSHOTS, "later", { status: { error, readyToUse: false } }, "status");
  expect((await cluster.ready("later")).status.error).toBeUndefined();
  expect(await cluster.find(SNAPSHOTS, "foreign")).toEqual(foreign);

  await cluster.client.delete(CLAIMS, keyOf("data"));
  await expect
    .poll(async () => (await cluster.find(CLAIMS, "data")).metadata.finalizers)
    .toEqual(["proa.io/local-path-source"]);
  for (const { metadata } of definitions) await cluster.client.delete(CUSTOM_RESOURCE_DEFINITIONS, metadata);
  await expect.poll(() => cluster.names(CUSTOM_RESOURCE_DEFINITIONS)).toEqual([]);
  await expect.poll(() => cluster.names(VOLUMES)).toEqual([]);
  expect(cluster.traces()).toEqual([]);
  await define(cluster);
});

test("a death after any step of a snapshot's life leaks nothing and loses nothing", async () => {
  await using cluster = await openCluster();
  const before = cluster.traces();
  const live = async (diesAfter, act, isDone) => {
    const life = await cluster.start({ diesAfter });
    await act();
    await expect.poll(async () => life.aborted || (await isDone())).toBe(true);
    await cluster.stop();
    return life.aborted;
  };
  const create = () => cluster.client.create(SNAPSHOTS, snapshotOf("s", "data"));
  const remove = () => cluster.client.delete(SNAPSHOTS, keyOf("s"));
  const isFree = async () => (await cluster.find(CLAIMS, "data")).metadata.finalizers.length === 1;
  const isTaken = async () => (await cluster.find(SNAPSHOTS, "s")).status?.readyToUse === true && (await isFree());
  const isGone = async () => (await cluster.find(SNAPSHOTS, "s")) === undefined;
  let diesAfter = 0;
  for (let hasDied = true; hasDied; ) {
    diesAfter++;
    for (const isAbandoned of [true, false]) {
      hasDied = await live(diesAfter, create, isTaken);
      if (isAbandoned) await remove();
      else {
        await cluster.start();
        await expect.poll(isTaken).toBe(true);
        const taken = cluster.traces().find((name) => name.startsWith("snapshot"));
        expect(readFileSync(join(cluster.api.directory, "b/storage", taken, "row"), "utf8")).toBe("first");
        await live(diesAfter, remove, isGone);
      }
      await cluster.start();
      await cluster.untilGone(SNAPSHOTS, "s");
      expect([await cluster.names(CONTENTS), cluster.traces(), await isFree()]).toEqual([[], before, true]);
    }
  }
  expect(diesAfter).toBeGreaterThan(6);
});
