import { expect } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";

export const ANY_OBJECT = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
export const TEXT = { type: "string" };

export function objectOf(properties, rest = {}) {
  return { type: "object", properties, ...rest };
}

/**
 * A definition that only this test has, and the resource of its first version, which is stored.
 * `versions` gives each version's schema by its name.
 */
export function kindOf(t, options = {}) {
  const { kind = "Widget", family = "shop", versions = { v1: ANY_OBJECT }, namespaced = true, ...rest } = options;
  const { labels, conversion, selectable = {} } = rest;
  const group = `${t.unique(family)}.example.com`;
  const plural = t.unique(`${kind.toLowerCase()}s`);
  const spec = {
    group,
    names: { kind, plural },
    scope: namespaced ? "Namespaced" : "Cluster",
    conversion,
    versions: Object.entries(versions).map(([name, openAPIV3Schema], index) => ({
      name,
      served: true,
      storage: index === 0,
      schema: { openAPIV3Schema },
      selectableFields: selectable[name]?.map((jsonPath) => ({ jsonPath })),
    })),
  };
  const resource = { group, version: spec.versions[0].name, plural, kind, namespaced };
  return { name: `${plural}.${group}`, body: { metadata: { labels }, spec }, resource };
}

/** Creates `kindOf(t, options)`, and resolves with its resource once that is served. */
export async function defineKind(t, options = {}) {
  const { name, body, resource } = kindOf(t, options);
  // Its objects can be deleted only while their conversion webhook is still there.
  t.defer(() => t.untilGone(CUSTOM_RESOURCE_DEFINITIONS, name));
  await t.create(CUSTOM_RESOURCE_DEFINITIONS, name, body);
  await t.untilCondition(CUSTOM_RESOURCE_DEFINITIONS, name, "Established", { status: "True" });
  await t.eventually(async () => {
    expect(await discoveredAs(t, resource)).toMatchObject({ kind: resource.kind });
    await t.list(resource);
  });
  return resource;
}

export function definitionName({ plural, group }) {
  return `${plural}.${group}`;
}

export function patchDefinition(t, resource, steps) {
  const key = { name: definitionName(resource) };
  return t.client.patch(CUSTOM_RESOURCE_DEFINITIONS, key, { type: "json", body: steps });
}

/** Has the second version stored in place of the first. */
export async function storeSecondVersion(t, resource) {
  const before = (await discoveredAs(t, resource)).storageVersionHash;
  const { spec, status } = await patchDefinition(t, resource, [
    { op: "replace", path: "/spec/versions/0/storage", value: false },
    { op: "replace", path: "/spec/versions/1/storage", value: true },
  ]);
  expect(status.storedVersions).toEqual(spec.versions.map(({ name }) => name));
  await t.eventually(async () => expect((await discoveredAs(t, resource)).storageVersionHash).not.toBe(before));
}

async function discoveredAs(t, { group, version, plural }) {
  const { resources } = (await t.send("GET", `/apis/${group}/${version}`)).json();
  return resources.find(({ name }) => name === plural);
}
