import { expect } from "vitest";
import { CONFIG_MAPS, NAMESPACES, SECRETS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import {
  CONFIG_MAP,
  fieldFile,
  mountsOf,
  projection,
  readVolumes,
  resourceFile,
  SECRET,
  store,
  volumesOf,
} from "./volumes.ts";

const TEXTS = { a: "one", b: "two" };
const MOVED = { key: "b", path: "deep/er/b" };

for (const [ids, title, kind, sourceOf] of [
  ["3e76ec d5254d 19afec 71aea9 994789", "a ConfigMap volume", CONFIG_MAP, CONFIG_MAP.plain],
  ["f51cfa 78a534 eb1597 d748dd 00ea33", "a projected ConfigMap", CONFIG_MAP, CONFIG_MAP.projected],
  ["a61667 8562b4 756bb7 323ee1 4a29f9", "a Secret volume", SECRET, SECRET.plain],
  ["1cc441 599382 7e50ce 40c35d e128d1", "a projected Secret", SECRET, SECRET.projected],
]) {
  conforms(ids, `${title} has the keys at the paths and modes asked for, as often as it is mounted`, async (t) => {
    await store(t, kind, "keys", TEXTS);
    const files = await readVolumes(t, "reader", {
      whole: sourceOf("keys"),
      again: sourceOf("keys"),
      strict: sourceOf("keys", { defaultMode: 0o400 }),
      moved: sourceOf("keys", { items: [MOVED] }),
      mixed: sourceOf("keys", {
        items: [
          { ...MOVED, mode: 0o400 },
          { key: "a", path: "a" },
        ],
      }),
    });
    expect(files).toEqual({
      "whole/a": "644 one",
      "whole/b": "644 two",
      "again/a": "644 one",
      "again/b": "644 two",
      "strict/a": "400 one",
      "strict/b": "400 two",
      "moved/deep/er/b": "644 two",
      "mixed/deep/er/b": "400 two",
      "mixed/a": "644 one",
    });
  });
}

conforms("e31169 1dd496 a7a13f 59c0e6", "a user other than root reads a ConfigMap's files", async (t) => {
  await store(t, CONFIG_MAP, "keys", { b: "two" });
  const sources = {
    plain: CONFIG_MAP.plain("keys"),
    "plain-moved": CONFIG_MAP.plain("keys", { items: [MOVED] }),
    projected: CONFIG_MAP.projected("keys"),
    "projected-moved": CONFIG_MAP.projected("keys", { items: [MOVED] }),
  };
  expect(await readVolumes(t, "reader", sources, { securityContext: { runAsUser: 1000 } })).toEqual({
    "plain/b": "644 two",
    "plain-moved/deep/er/b": "644 two",
    "projected/b": "644 two",
    "projected-moved/deep/er/b": "644 two",
  });
});

conforms("cb0679 815718", "a user other than root reads a Secret's files through the pod's fsGroup", async (t) => {
  await store(t, SECRET, "keys", TEXTS);
  const sources = {
    plain: SECRET.plain("keys", { defaultMode: 0o440 }),
    projected: SECRET.projected("keys", { defaultMode: 0o440 }),
  };
  const script = "id -u; for file in /volumes/*/a; do stat -L -c '%a %g' $file; cat $file; echo; done";
  const { main } = await t.runPod("reader", {
    securityContext: { runAsUser: 1000, fsGroup: 1001 },
    volumes: volumesOf(sources),
    containers: [container("main", script, { volumeMounts: mountsOf(Object.keys(sources)) })],
  });
  expect(main).toBe("1000\n440 1001\none\n440 1001\none\n");
});

conforms("742757", "a pod gets the Secret of its own namespace, and not its namesake", async (t) => {
  const namespace = t.unique("conformance-other");
  await t.create(NAMESPACES, namespace);
  await t.create(SECRETS, "keys", { metadata: { namespace }, stringData: { a: "foreign", c: "foreign" } });
  await store(t, SECRET, "keys", TEXTS);
  expect(await readVolumes(t, "reader", { own: SECRET.plain("keys") })).toEqual({
    "own/a": "644 one",
    "own/b": "644 two",
  });
});

conforms("dacb52", "a ConfigMap's bytes reach their file unchanged, beside its text", async (t) => {
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, index) => 255 - index));
  await t.create(CONFIG_MAPS, "keys", { data: { text: "naïve\n" }, binaryData: { bytes: bytes.toString("base64") } });
  const script = "cd /volumes/keys; cat text; od -An -v -tx1 bytes | tr -d ' \\n'; echo";
  const { main } = await t.runPod("reader", {
    volumes: volumesOf({ keys: CONFIG_MAP.plain("keys") }),
    containers: [container("main", script, { volumeMounts: mountsOf(["keys"]) })],
  });
  expect(main).toBe(`naïve\n${bytes.toString("hex")}\n`);
});

conforms("1bde0d 6e1105", "Secrets, ConfigMaps and a pod's facts share one volume, or lie side by side", async (t) => {
  await store(t, SECRET, "keys", { hidden: "one" });
  await store(t, CONFIG_MAP, "keys", { open: "two" });
  const amounts = ["limits.cpu", "limits.memory", "requests.cpu", "requests.memory"].map(resourceFile);
  const facts = { downwardAPI: { items: [fieldFile("name", "metadata.name"), ...amounts] } };
  const sources = {
    all: projection([facts, { secret: { name: "keys" } }, { configMap: { name: "keys" } }]),
    secret: SECRET.plain("keys"),
    config: CONFIG_MAP.plain("keys"),
  };
  const resources = { requests: { cpu: "10m", memory: "16Mi" }, limits: { cpu: "1100m", memory: "64Mi" } };
  expect(await readVolumes(t, "reader", sources, { resources })).toEqual({
    "all/name": "644 reader",
    "all/limits.cpu": "644 2",
    "all/limits.memory": `644 ${64 * 2 ** 20}`,
    "all/requests.cpu": "644 1",
    "all/requests.memory": `644 ${16 * 2 ** 20}`,
    "all/hidden": "644 one",
    "all/open": "644 two",
    "secret/hidden": "644 one",
    "config/open": "644 two",
  });
});

for (const [id, { resource, dataOf }] of [
  ["54dcf3", CONFIG_MAP],
  ["371a14", SECRET],
]) {
  conforms(id, `an immutable ${resource.kind} can only be relabelled or deleted`, async (t) => {
    const change = (fields) => t.update(resource, "keys", (object) => Object.assign(object, fields));
    const refusal = (field) => ({ reason: "Invalid", details: { causes: [{ field }] } });
    const data = dataOf({ a: "changed", c: "new" });
    await t.create(resource, "keys", { data: dataOf(TEXTS) });
    expect((await change({ data })).data).toEqual(data);
    expect((await change({ immutable: true })).immutable).toBe(true);

    await expect(change({ data: dataOf(TEXTS) })).rejects.toMatchObject(refusal("data"));
    await expect(change({ immutable: false })).rejects.toMatchObject(refusal("immutable"));
    await t.update(resource, "keys", ({ metadata }) => Object.assign(metadata, { labels: { tier: "web" } }));
    expect(await t.get(resource, "keys")).toMatchObject({
      metadata: { labels: { tier: "web" } },
      immutable: true,
      data,
    });
    await t.delete(resource, "keys");
    expect(await t.get(resource, "keys")).toBeUndefined();
  });
}
