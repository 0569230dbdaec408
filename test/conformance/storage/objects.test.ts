import { expect } from "vitest";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, PODS } from "../../../internal/api/generated/core-v1.ts";
import {
  CSI_DRIVERS,
  CSI_NODES,
  CSI_STORAGE_CAPACITIES,
  STORAGE_CLASSES,
  VOLUME_ATTACHMENTS,
} from "../../../internal/api/generated/storage-v1.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { expectEveryVerb } from "../support/verbs.ts";
import { mountsOf, volumesOf } from "./volumes.ts";

const ABSENT_DRIVER = "absent.proa.test";
const NAME_TAKEN = { code: 409, reason: "AlreadyExists" };

/** Every verb, and on the first object each way to label it. `between` then goes on with that object. */
function expectLifecycle(t, resource, bodyOf, { between, ...options } = {}) {
  const relabel = async (name) => {
    await expect(t.create(resource, name, bodyOf(name, 0))).rejects.toMatchObject(NAME_TAKEN);
    for (const type of ["merge", "strategic"]) {
      const body = { metadata: { labels: { [t.namespace]: type } } };
      expect(await t.client.patch(resource, t.keyOf(resource, name), { type, body })).toMatchObject(body);
      expect(namesOf(await t.list(resource, `${t.namespace}=${type}`))).toEqual([name]);
    }
    const labels = { [t.namespace]: "updated" };
    const updated = await t.update(resource, name, ({ metadata }) => Object.assign(metadata.labels, labels));
    expect(updated.metadata.labels).toMatchObject(labels);
    await between?.(name);
  };
  return expectEveryVerb(t, resource, bodyOf, { ...options, between: relabel });
}

async function readStatus(t, resource, name) {
  return (await t.client.get(resource, t.keyOf(resource, name), { subresource: "status" })).status;
}

conforms("05a46b", "StorageClasses take every verb", (t) =>
  expectLifecycle(t, STORAGE_CLASSES, () => ({ provisioner: ABSENT_DRIVER })),
);

conforms("925b4d", "CSIDrivers take every verb, whichever lifetimes their volumes have", (t) => {
  const modes = [["Ephemeral"], ["Persistent", "Ephemeral"], ["Persistent"]];
  return expectLifecycle(t, CSI_DRIVERS, (_, index) => ({
    spec: { volumeLifecycleModes: modes[index], fsGroupPolicy: "ReadWriteOnceWithFSType" },
  }));
});

conforms("312dfb", "CSINodes take every verb, without a Node of their name", (t) =>
  expectLifecycle(t, CSI_NODES, () => ({})),
);

conforms("9ec870", "CSIStorageCapacities take every verb", (t) =>
  expectLifecycle(t, CSI_STORAGE_CAPACITIES, (_, index) => ({
    storageClassName: ABSENT_DRIVER,
    ...(index > 0 && { capacity: "1Gi", nodeTopology: { matchLabels: { zone: "a" } } }),
  })),
);

conforms("b8f459 d71f37", "VolumeAttachments take every verb, and so does their status", async (t) => {
  const [node] = await t.nodes();
  const bodyOf = (name) => ({
    spec: { attacher: ABSENT_DRIVER, nodeName: node.metadata.name, source: { persistentVolumeName: name } },
  });
  const between = async (name) => {
    expect(await readStatus(t, VOLUME_ATTACHMENTS, name)).toEqual({ attached: false });
    const patched = await t.patch(VOLUME_ATTACHMENTS, name, { status: { attached: true } }, "status");
    expect(patched.status).toEqual({ attached: true });
    const detach = ({ status }) => Object.assign(status, { attached: false });
    expect((await t.update(VOLUME_ATTACHMENTS, name, detach, "status")).status).toEqual({ attached: false });
  };
  await expectLifecycle(t, VOLUME_ATTACHMENTS, bodyOf, { subresources: ["status"], between });
});

conforms("2234a6", "a pod with inline CSI volumes is stored, listed, patched and deleted", async (t) => {
  const sources = {
    bare: { csi: { driver: ABSENT_DRIVER } },
    typed: { csi: { driver: ABSENT_DRIVER, fsType: "ext4", readOnly: true } },
  };
  const volumes = volumesOf(sources);
  const spec = { volumes, containers: [container("main", "", { volumeMounts: mountsOf(Object.keys(sources)) })] };
  const { metadata } = await t.createPod("inline", spec);
  await expect(t.createPod("inline", spec)).rejects.toMatchObject(NAME_TAKEN);
  const stored = { metadata: { uid: metadata.uid }, spec: { volumes: expect.arrayContaining(volumes) } };
  expect(await t.get(PODS, "inline")).toMatchObject(stored);
  expect(await t.list(PODS)).toMatchObject([stored]);
  const patch = { metadata: { annotations: { step: "patched" } } };
  expect(await t.patch(PODS, "inline", patch)).toMatchObject(patch);
  // Once it is bound, it goes only when its kubelet gives up on the mounts.
  await t.untilPod("inline", { PodScheduled: "True" });
  await t.delete(PODS, "inline");
  await t.untilGone(PODS, "inline");
});

/** The class is the test's own, so that its volumes and claims bind only to each other. */
function volumeOf(t, name) {
  const csi = { driver: ABSENT_DRIVER, volumeHandle: name };
  return { spec: { storageClassName: t.namespace, accessModes: ["ReadWriteOnce"], capacity: { storage: "2Gi" }, csi } };
}

function claimOf(t) {
  const resources = { requests: { storage: "2Gi" } };
  return { spec: { storageClassName: t.namespace, accessModes: ["ReadWriteOnce"], resources } };
}

conforms("0267e0", "PersistentVolumes and their claims take every verb, while bound to each other", async (t) => {
  const untilBound = async (name) => {
    const { spec } = await t.until(PERSISTENT_VOLUME_CLAIMS, name, { status: { phase: "Bound" } });
    await t.until(PERSISTENT_VOLUMES, spec.volumeName, { spec: { claimRef: { name } }, status: { phase: "Bound" } });
  };
  await expectLifecycle(t, PERSISTENT_VOLUMES, (name) => volumeOf(t, name), {
    between: () => expectLifecycle(t, PERSISTENT_VOLUME_CLAIMS, () => claimOf(t), { between: untilBound }),
  });
});

conforms("4406fb", "the status of a PersistentVolume and of its claim is read, patched and updated", async (t) => {
  const name = t.unique("data");
  await t.create(PERSISTENT_VOLUMES, name, { metadata: { labels: { [name]: "yes" } }, ...volumeOf(t, name) });
  await t.create(PERSISTENT_VOLUME_CLAIMS, name, claimOf(t));
  expect(namesOf(await t.list(PERSISTENT_VOLUMES, `${name}=yes`))).toEqual([name]);
  expect(namesOf(await t.list(PERSISTENT_VOLUME_CLAIMS))).toEqual([name]);
  for (const resource of [PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES]) {
    await t.eventually(async () => expect((await readStatus(t, resource, name)).phase).toBe("Bound"));
  }

  const [patched, updated] = ["Patched", "Updated"].map((type) => ({ reason: `${type} by a test`, message: type }));
  const conditionOf = (words) => ({ type: words.message, status: "True", ...words });
  for (const [resource, first, second] of [
    [PERSISTENT_VOLUMES, patched, updated],
    [
      PERSISTENT_VOLUME_CLAIMS,
      { conditions: [conditionOf(patched)] },
      { conditions: [patched, updated].map(conditionOf) },
    ],
  ]) {
    expect((await t.patch(resource, name, { status: first }, "status")).status).toMatchObject({
      phase: "Bound",
      ...first,
    });
    const { status } = await t.update(resource, name, (object) => Object.assign(object.status, second), "status");
    expect(status).toMatchObject({ phase: "Bound", ...second });
  }
});
