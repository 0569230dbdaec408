import { expect } from "vitest";
import { apiVersionOf } from "../../../internal/api/object.ts";
import { namesOf } from "../../support/scenario.ts";

const LABEL = "conformance.proa.test/verbs";

/** Shows that discovery leads to the resource, and to these subresources of it. */
export async function expectDiscovered(t, resource, subresources = []) {
  const { group, version, plural, kind, namespaced } = resource;
  const groupVersion = apiVersionOf(resource);
  const read = async (path) => (await t.send("GET", path)).json();
  if (group !== "") {
    const versions = expect.arrayContaining([{ groupVersion, version }]);
    expect((await read("/apis")).groups).toContainEqual(expect.objectContaining({ name: group, versions }));
    expect(await read(`/apis/${group}`)).toMatchObject({ versions });
  }
  const { resources } = await read(`/${group === "" ? "api" : "apis"}/${groupVersion}`);
  expect(resources).toContainEqual(expect.objectContaining({ name: plural, kind, namespaced }));
  expect(resources.map(({ name }) => name)).toEqual(
    expect.arrayContaining(subresources.map((it) => `${plural}/${it}`)),
  );
}

/**
 * Takes three objects through discovery, create, get, list, watch, patch, update, delete and deletecollection.
 * `bodyOf(name, index)` gives each. `between(name)` tries what is the kind's own on the first, before it is deleted.
 */
export async function expectEveryVerb(t, resource, bodyOf, options = {}) {
  const { names = ["one", "two", "three"].map((name) => t.unique(name)), subresources, between } = options;
  const labelSelector = `${LABEL}=${t.namespace}`;
  const [first] = names;
  await expectDiscovered(t, resource, subresources);

  await using watch = await t.record(resource);
  for (const [index, name] of names.entries()) {
    const body = bodyOf(name, index);
    const metadata = { ...body.metadata, labels: { ...body.metadata?.labels, [LABEL]: t.namespace } };
    const created = await t.create(resource, name, { ...body, metadata });
    expect(created).toMatchObject({ ...body, metadata: { ...metadata, name } });
    expect((await t.get(resource, name)).metadata.uid).toBe(created.metadata.uid);
  }
  expect(namesOf(await t.list(resource, labelSelector))).toEqual(names.toSorted());
  expect(namesOf((await t.client.list(resource, { labelSelector })).items)).toEqual(names.toSorted());

  const patched = await t.patch(resource, first, { metadata: { annotations: { step: "patched" } } });
  expect(patched.metadata.annotations.step).toBe("patched");
  const updated = await t.update(resource, first, ({ metadata }) =>
    Object.assign(metadata.annotations, { step: "updated" }),
  );
  expect(updated.metadata.annotations.step).toBe("updated");
  await between?.(first);

  await t.delete(resource, first);
  await t.untilGone(resource, first);
  expect(await t.list(resource, labelSelector)).toHaveLength(names.length - 1);
  await t.client.deleteCollection(resource, { ...t.keyOf(resource), labelSelector });
  await t.untilCount(resource, 0, labelSelector);
  await t.eventually(async () => {
    const own = (await watch.seen()).filter(({ object }) => object.metadata.name === first);
    const steps = own.map(({ type, object }) => `${type} ${object.metadata.annotations?.step ?? "new"}`);
    expect([...new Set(steps)].filter((step) => step !== "MODIFIED new")).toEqual([
      "ADDED new",
      "MODIFIED patched",
      "MODIFIED updated",
      "DELETED updated",
    ]);
  });
}
