import { expect } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS as DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { OWNER_LABEL } from "../support/owner.ts";
import { defineKind, definitionName, objectOf, patchDefinition, TEXT } from "./definitions.ts";

conforms("7a6bd1", "a definition serves its kind until it is deleted", async (t) => {
  const widgets = await defineKind(t, { namespaced: false });
  expect(await t.create(widgets, "one", { size: 1 })).toMatchObject({ kind: "Widget", size: 1 });
  await t.delete(DEFINITIONS, definitionName(widgets));
  await t.untilGone(DEFINITIONS, definitionName(widgets));
  for (const path of [t.path(widgets), `/apis/${widgets.group}/v1`]) {
    await t.eventually(async () => expect((await t.send("GET", path)).status).toBe(404));
  }
});

conforms("3605bc", "a selector lists and deletes just the definitions that it picks", async (t) => {
  const labels = { [OWNER_LABEL]: t.namespace };
  const labelSelector = `${OWNER_LABEL}=${t.namespace}`;
  const [spared, ...picked] = await Promise.all([
    defineKind(t),
    ...[..."ABCDEFGHIJ"].map((letter) =>
      defineKind(t, { kind: `Widget${letter}`, family: `shop${letter.toLowerCase()}`, labels }),
    ),
  ]);
  const listed = await t.list(DEFINITIONS, labelSelector);
  expect(namesOf(listed)).toEqual(picked.map(definitionName));
  expect(listed.map(({ spec }) => spec.names.kind)).toEqual(picked.map(({ kind }) => kind));
  await t.client.deleteCollection(DEFINITIONS, { labelSelector });
  await t.untilCount(DEFINITIONS, 0, labelSelector);
  expect((await t.get(DEFINITIONS, definitionName(spared))).metadata).not.toHaveProperty("deletionTimestamp");
});

conforms("bda611", "a definition's status can be read, updated and patched", async (t) => {
  const name = definitionName(await defineKind(t));
  const readStatus = () => t.client.get(DEFINITIONS, { name }, { subresource: "status" });
  const { spec } = await t.get(DEFINITIONS, name);
  expect((await readStatus()).spec).toEqual(spec);

  // The server takes a condition that has no type or status.
  const updated = { type: "", status: "", message: "updated" };
  await t.update(DEFINITIONS, name, ({ status }) => status.conditions.push(updated), "status");
  expect((await readStatus()).status.conditions).toContainEqual(expect.objectContaining({ message: "updated" }));

  const patch = { type: "json", body: [{ op: "add", path: "/status/conditions", value: [{ message: "patched" }] }] };
  const patched = await t.client.patch(DEFINITIONS, { name }, patch, { subresource: "status" });
  expect(patched.status.conditions).toMatchObject([{ message: "patched" }]);
  expect((await readStatus()).status.conditions).toContainEqual(expect.objectContaining({ message: "patched" }));
  expect((await readStatus()).spec).toEqual(spec);
});

conforms("41bbb4", "defaults apply to what is read, and stay in what was written", async (t) => {
  const widgets = await defineKind(t, { namespaced: false, versions: { v1: objectOf({ colour: TEXT, shape: TEXT }) } });
  const defaultOf = (field) => `/spec/versions/0/schema/openAPIV3Schema/properties/${field}/default`;
  expect(await t.create(widgets, "early")).not.toHaveProperty("colour");

  await patchDefinition(t, widgets, [{ op: "add", path: defaultOf("colour"), value: "red" }]);
  await t.until(widgets, "early", { colour: "red" });
  expect((await t.create(widgets, "late")).colour).toBe("red");

  await patchDefinition(t, widgets, [
    { op: "remove", path: defaultOf("colour") },
    { op: "add", path: defaultOf("shape"), value: "round" },
  ]);
  expect((await t.until(widgets, "late", { shape: "round" })).colour).toBe("red");
  expect(await t.until(widgets, "early", { shape: "round" })).not.toHaveProperty("colour");
});
