import { expect } from "vitest";
import { PODS, REPLICATION_CONTROLLERS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container, templateOf } from "../support/containers.ts";
import { CONFIG_MAP, fieldFile, mountsOf, SECRET, store, volumesOf } from "./volumes.ts";

conforms("573965 f9454e d6fcd3 00fc6b eea4d0", "a subPath mounts one file, also over one that is there", async (t) => {
  await store(t, CONFIG_MAP, "keys", { a: "open", b: "projected", c: "over" });
  await store(t, SECRET, "keys", { a: "hidden" });
  const sources = {
    config: CONFIG_MAP.plain("keys"),
    secret: SECRET.plain("keys"),
    downward: { downwardAPI: { items: [fieldFile("deep/name", "metadata.name")] } },
    projected: CONFIG_MAP.projected("keys", { items: [{ key: "b", path: "deep/b" }] }),
  };
  const parts = [
    { name: "config", subPath: "a", mountPath: "/config" },
    { name: "secret", subPath: "a", mountPath: "/secret" },
    { name: "downward", subPath: "deep/name", mountPath: "/downward" },
    { name: "projected", subPath: "deep/b", mountPath: "/projected" },
    { name: "config", subPath: "c", mountPath: "/etc/resolv.conf" },
  ];
  const reader = (name, paths, volumeMounts) =>
    container(name, `for path in ${paths.join(" ")}; do cat $path; echo; done`, { volumeMounts });
  const printed = await t.runPod("reader", {
    volumes: volumesOf(sources),
    containers: [
      reader(
        "parts",
        parts.map(({ mountPath }) => mountPath),
        parts,
      ),
      reader(
        "whole",
        parts.map(({ name, subPath }) => `/volumes/${name}/${subPath}`),
        mountsOf(Object.keys(sources)),
      ),
    ],
  });
  const texts = "open\nhidden\nreader\nprojected\nover\n";
  expect(printed).toEqual({ parts: texts, whole: texts });
});

conforms("2c45e7", "five pods that start at once on a node each get fifty ConfigMap volumes", async (t) => {
  const names = Array.from({ length: 50 }, (_, index) => `keys-${index + 10}`);
  for (const name of names) await store(t, CONFIG_MAP, name, { own: `${name}\n` });
  const [node] = await t.nodes();
  const template = templateOf(undefined, {
    nodeSelector: { "kubernetes.io/hostname": node.metadata.labels["kubernetes.io/hostname"] },
    volumes: names.map((name) => ({ name, ...CONFIG_MAP.plain(name) })),
    containers: [container("main", "", { volumeMounts: mountsOf(names) })],
  });
  await t.create(REPLICATION_CONTROLLERS, "readers", { spec: { replicas: 5, template } });
  await t.until(REPLICATION_CONTROLLERS, "readers", { status: { readyReplicas: 5 } });
  for (const { metadata, status } of await t.untilCount(PODS, 5)) {
    expect(status.containerStatuses).toMatchObject([{ restartCount: 0 }]);
    expect(await t.exec(metadata.name, "cat /volumes/*/own")).toBe(`${names.join("\n")}\n`);
  }
  await t.delete(REPLICATION_CONTROLLERS, "readers", "Background");
  await t.untilCount(PODS, 0);
});
