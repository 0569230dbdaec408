import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { Agent } from "node:https";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { NODES } from "../../../internal/api/generated/core-v1.ts";
import { STORAGE_CLASSES } from "../../../internal/api/generated/storage-v1.ts";
import { systemClock as clock } from "../../../internal/clock/clock.ts";
import { issueClientCertificate } from "../../../internal/pki/leaf.ts";
import { rawRequest } from "../../support/raw-request.ts";
import { fromClaim } from "../../support/snapshot-kinds.ts";
import { CLAIMS, keyOf, StorageCluster, VOLUMES } from "./setup.ts";

const DEFAULT = "storageclass.kubernetes.io/is-default-class";

function fill(volume) {
  writeFileSync(join(volume.spec.local.path, "row"), "");
  return () => expect(readdirSync(volume.spec.local.path)).toEqual(["row"]);
}

test("a claim gets a directory on its node, grows, is cloned there, and takes the directory with it", async () => {
  await using cluster = await StorageCluster.open();
  await cluster.start();
  const volume = await cluster.provision("data", {}, "b");
  const { name } = volume.metadata;
  expect(volume.spec).toMatchObject({
    storageClassName: "local-path",
    capacity: { storage: "1Gi" },
    local: { path: join(cluster.api.directory, "b/storage", `${name}_default_data`) },
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchFields: [{ values: ["b"] }] }] } },
  });
  fill(volume);

  const resources = { requests: { storage: "2Gi" } };
  await cluster.merge(CLAIMS, "data", { spec: { resources } });
  await expect.poll(() => cluster.find(CLAIMS, "data")).toMatchObject({ status: { capacity: { storage: "2Gi" } } });
  expect((await cluster.find(VOLUMES, name)).spec.capacity).toEqual({ storage: "2Gi" });

  await cluster.claim("small", fromClaim("data"));
  await cluster.untilEvent("small", "ask for at least 2Gi");
  const clone = await cluster.provision("clone", { ...fromClaim("data"), resources }, "a");
  expect(clone.spec.nodeAffinity).toEqual(volume.spec.nodeAffinity);
  expect(readdirSync(clone.spec.local.path)).toEqual(["row"]);

  // Deleting the volume first must not save its data from the policy.
  await cluster.client.delete(VOLUMES, { name });
  for (const claim of ["small", "data", "clone"]) await cluster.remove(CLAIMS, claim);
  await expect.poll(() => cluster.names(VOLUMES)).toEqual([]);
  expect(cluster.traces()).toEqual([]);
});

test("the class yields to another default and to edits, and only an unedited one goes with --disable", async () => {
  await using cluster = await StorageCluster.open();
  const ours = () => cluster.find(STORAGE_CLASSES, "local-path");
  await cluster.start();
  expect(await ours()).toMatchObject({ metadata: { annotations: { [DEFAULT]: "true" } }, reclaimPolicy: "Delete" });
  await cluster.start({ isEnabled: false });
  await cluster.untilGone(STORAGE_CLASSES, "local-path");

  await cluster.addClass("theirs", {
    metadata: { name: "theirs", annotations: { [DEFAULT]: "true" } },
    provisioner: "x",
  });
  await cluster.start();
  expect((await ours()).metadata.annotations).toEqual({ [DEFAULT]: "false" });
  const edited = await cluster.merge(STORAGE_CLASSES, "local-path", { allowVolumeExpansion: false });
  await cluster.start({ isEnabled: false });
  await cluster.start();
  await cluster.provision("proof", { storageClassName: "local-path" });
  expect(await ours()).toEqual(edited);
});

test("what cannot be given is refused with the reason, and the flag and nodePath choose the place", async () => {
  await using cluster = await StorageCluster.open();
  const [root, disk] = ["flag", "disk"].map((name) => join(cluster.api.directory, name));
  await cluster.start({ root });
  await cluster.addClass("patterned", { parameters: { pathPattern: "x" } });
  await cluster.addClass("eager", { volumeBindingMode: "Immediate" });
  await cluster.addClass("disk", { parameters: { nodePath: `${disk}/` } });
  const refusals = [
    ["cannot be ReadWriteMany", { accessModes: ["ReadWriteMany"] }],
    ["cannot be a block device", { volumeMode: "Block" }],
    ["a selector", { selector: { matchLabels: { a: "b" } } }],
    ["pathPattern is not supported", { storageClassName: "patterned" }],
    ["no node is chosen", { storageClassName: "eager" }, ""],
    ["node gone: it is not in the cluster", {}, "gone"],
  ];
  for (const [index, [message, ...rest]] of refusals.entries()) {
    await cluster.claim(`refused-${index}`, ...rest);
    await cluster.untilEvent(`refused-${index}`, message);
  }
  expect((await cluster.find(CLAIMS, "refused-5")).metadata.annotations).not.toHaveProperty([
    "volume.kubernetes.io/selected-node",
  ]);
  await cluster.claim("populated", { dataSourceRef: { apiGroup: "example.com", kind: "Seed", name: "x" } });
  expect(dirname((await cluster.provision("usual")).spec.local.path)).toBe(root);
  expect(dirname((await cluster.provision("other", { storageClassName: "disk" })).spec.local.path)).toBe(disk);
  expect(await cluster.names(VOLUMES)).toHaveLength(2);
});

test("no way of deleting things takes a Retain volume's data", async () => {
  await using cluster = await StorageCluster.open();
  await cluster.start();
  await cluster.addClass("kept", { reclaimPolicy: "Retain" });
  const born = await cluster.provision("born", { storageClassName: "kept" });
  const [turned, late, shared] = await Promise.all(["turned", "late", "shared"].map((name) => cluster.provision(name)));
  const checks = [born, turned, late, shared].map(fill);
  const retain = ({ metadata }) =>
    cluster.merge(VOLUMES, metadata.name, { spec: { persistentVolumeReclaimPolicy: "Retain" } });

  await cluster.remove(CLAIMS, "born");
  await cluster.remove(VOLUMES, born.metadata.name);

  await cluster.client.delete(VOLUMES, turned.metadata);
  await retain(turned);
  await cluster.remove(CLAIMS, "turned");
  await cluster.untilGone(VOLUMES, turned.metadata.name);

  await cluster.client.delete(NODES, { name: "a" });
  await cluster.remove(CLAIMS, "late");
  await cluster.untilEvent(late.metadata.name, "it is not in the cluster");
  await retain(late);
  await cluster.register("a");
  await cluster.remove(VOLUMES, late.metadata.name);

  const spec = {
    ...shared.spec,
    claimRef: undefined,
    storageClassName: "none",
    persistentVolumeReclaimPolicy: "Retain",
  };
  await cluster.client.create(VOLUMES, { metadata: { name: "alias" }, spec });
  await cluster.remove(CLAIMS, "shared");
  await cluster.untilEvent(shared.metadata.name, "the volume alias uses it too");
  for (const check of checks) check();
});

test("a volume that a user wrote leads to nothing that local-path did not make for it", async () => {
  await using cluster = await StorageCluster.open();
  await cluster.start();
  const real = await cluster.provision("real");
  const isWhole = fill(real);
  const write = (name, path, claimRef) =>
    cluster.client.create(VOLUMES, {
      metadata: { name, annotations: real.metadata.annotations },
      spec: { ...real.spec, local: { path }, claimRef },
    });
  const [name, twin, bound] = [1, 2, 3].map(() => `pvc-${randomUUID()}`);
  const folders = [name, bound].map((it) => join(cluster.api.directory, "a/storage", `${it}_default_x`));
  for (const folder of folders) mkdirSync(folder);
  const missing = { ...keyOf("x"), uid: randomUUID() };
  await write(twin, real.spec.local.path, missing);
  await write(name, folders[0], missing);
  await cluster.untilEvent(name, "local-path did not make it");

  await write(bound, folders[1], keyOf("source"));
  await cluster.provision("source", { volumeName: bound });
  await cluster.claim("copy", fromClaim("source"));
  await cluster.untilEvent("copy", `this node has no directory for ${bound}`);
  await cluster.remove(CLAIMS, "copy");

  await cluster.merge(VOLUMES, real.metadata.name, { status: { phase: "Released" } }, "status");
  await expect.poll(() => cluster.find(VOLUMES, real.metadata.name)).toMatchObject({ status: { phase: "Bound" } });
  isWhole();
  expect(folders.map(existsSync)).toEqual([true, true]);
});

test("a node takes orders from the provisioner alone, and only those meant for it", async () => {
  await using cluster = await StorageCluster.open();
  await cluster.start();
  const volume = await cluster.provision("data");
  const isWhole = fill(volume);
  const { clientCa: authority } = cluster.api.certificates;
  const body = { action: "remove", name: volume.metadata.name };
  const order = async (user, groups, more = {}) => {
    const { certificate: cert, key } = await issueClientCertificate({ authority, user, groups, clock });
    const target = { url: `https://127.0.0.1:${cluster.ports.a}`, agent: new Agent({ rejectUnauthorized: false }) };
    return (await rawRequest(target, "POST", "/local-path?node=a", { tls: { cert, key }, body: { ...body, ...more } }))
      .status;
  };
  expect(await order("system:node:b", ["system:nodes"])).toBe(403);
  expect((await cluster.api.request("POST", "/api/v1/nodes/a/proxy/local-path?node=a", { body })).status).not.toBe(200);
  expect(await order("system:apiserver", [])).toBe(403);
  expect(await order("system:local-path-provisioner", [], { name: "../a" })).toBe(400);
  isWhole();

  await cluster.register("c", cluster.ports.a);
  await cluster.claim("astray", {}, "c");
  await cluster.untilEvent("astray", "this is the node a");

  const answer = JSON.stringify({ path: volume.spec.local.path, capacity: "1Gi", madeMs: 0 });
  await cluster.start({
    askKubelet: async () => Object.assign(Readable.from([answer], { objectMode: false }), { statusCode: 200 }),
  });
  await cluster.untilEvent("astray", "another directory than it was told to make");
  expect(await cluster.names(VOLUMES)).toEqual([volume.metadata.name]);
});

test("a death after any step of a volume's life leaks nothing and loses nothing", async () => {
  await using cluster = await StorageCluster.open();
  await cluster.start();
  const untilEmpty = async () => {
    await expect.poll(async () => [...(await cluster.names(CLAIMS)), ...(await cluster.names(VOLUMES))]).toEqual([]);
    expect(cluster.traces()).toEqual([]);
  };
  // The mark, the directory, the volume and the unmarking; then the directory, the volume and its finalizer.
  for (const diesAfter of [1, 2, 3, 4]) {
    for (const isAbandoned of [true, false]) {
      const life = await cluster.start({ diesAfter });
      await cluster.claim("data");
      await expect.poll(() => life.aborted).toBe(true);
      if (isAbandoned) await cluster.client.delete(CLAIMS, keyOf("data"));
      await cluster.start();
      if (!isAbandoned) {
        const isWhole = fill(await cluster.bound("data"));
        const next = await cluster.start({ diesAfter: Math.min(diesAfter, 3) });
        isWhole();
        await cluster.client.delete(CLAIMS, keyOf("data"));
        await expect.poll(() => next.aborted).toBe(true);
        await cluster.start();
      }
      await untilEmpty();
    }
  }
});
