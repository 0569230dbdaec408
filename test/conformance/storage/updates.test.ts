import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import {
  CONFIG_MAP,
  fieldFile,
  filesIn,
  LIST_FILES,
  mountsOf,
  projection,
  SECRET,
  store,
  volumesOf,
} from "./volumes.ts";

// Upstream's kubelet looks at a quiet pod's volumes every 60 to 90 s.
const REFRESH_WAIT_MS = 300_000;

/** The same files in a volume of its own kind and in a projected one. */
const inBoth = (files) =>
  Object.fromEntries(
    ["plain", "projected"].flatMap((form) => Object.entries(files).map(([path, file]) => [`${form}-${path}`, file])),
  );

for (const [ids, kind] of [
  ["c1017d b75789 8a26ba e0afe7", CONFIG_MAP],
  ["53581b 3fe769", SECRET],
]) {
  conforms(ids, `a running pod's files follow a ${kind.resource.kind} that comes, changes or goes`, async (t) => {
    const names = ["coming", "changing", "going"];
    const sources = {};
    for (const form of ["plain", "projected"]) {
      for (const name of names) sources[`${form}-${name}`] = kind[form](name, { optional: true });
      sources[`${form}-changing-required`] = kind[form]("changing");
    }
    const containers = names.map((name) =>
      container(name, "", { volumeMounts: mountsOf(Object.keys(sources).filter((volume) => volume.includes(name))) }),
    );
    const untilFiles = (name, files) =>
      t.eventually(
        async () => expect(filesIn(await t.exec("reader", LIST_FILES, name))).toEqual(inBoth(files)),
        REFRESH_WAIT_MS,
      );
    await store(t, kind, "changing", { a: "old", dropped: "old" });
    await store(t, kind, "going", { a: "old" });
    await t.startPod("reader", { volumes: volumesOf(sources), containers });
    await untilFiles("coming", {});
    await untilFiles("going", { "going/a": "644 old" });
    await untilFiles("changing", {
      "changing/a": "644 old",
      "changing/dropped": "644 old",
      "changing-required/a": "644 old",
      "changing-required/dropped": "644 old",
    });

    await store(t, kind, "coming", { a: "new" });
    const data = kind.dataOf({ a: "new", added: "new" });
    await t.update(kind.resource, "changing", (object) => Object.assign(object, { data }));
    await t.delete(kind.resource, "going");
    await untilFiles("coming", { "coming/a": "644 new" });
    await untilFiles("going", {});
    await untilFiles("changing", {
      "changing/a": "644 new",
      "changing/added": "644 new",
      "changing-required/a": "644 new",
      "changing-required/added": "644 new",
    });
  });
}

for (const [ids, field] of [
  ["c2d19c f58129", "labels"],
  ["a8ae59 a95d56", "annotations"],
]) {
  conforms(ids, `a running pod's files follow its own ${field}`, async (t) => {
    const downwardAPI = { items: [fieldFile("own", `metadata.${field}`)] };
    const sources = { plain: { downwardAPI }, projected: projection([{ downwardAPI }]) };
    const main = container("main", "", { volumeMounts: mountsOf(Object.keys(sources)) });
    // A kubelet or a network plugin may add entries of its own.
    const read = () => t.exec("reader", "cd /volumes; grep ^test- plain/own projected/own");
    const printed = (...lines) => Object.keys(sources).flatMap((name) => lines.map((line) => `${name}/own:${line}\n`));
    const metadata = { [field]: { "test-a": "old", "test-b": "kept" } };
    await t.startPod("reader", { volumes: volumesOf(sources), containers: [main] }, metadata);
    expect(await read()).toBe(printed('test-a="old"', 'test-b="kept"').join(""));

    await t.update(PODS, "reader", (pod) => Object.assign(pod.metadata[field], { "test-a": "new", "test-c": "added" }));
    const expected = printed('test-a="new"', 'test-b="kept"', 'test-c="added"').join("");
    await t.eventually(async () => expect(await read()).toBe(expected), REFRESH_WAIT_MS);
  });
}
