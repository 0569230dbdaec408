import { expect, test } from "vitest";
import { clone, deepFreeze } from "../../../api/json.ts";
import { definitionFormat } from "./stored.ts";
import { checkDefinition } from "./validation.ts";

const names = { plural: "things", singular: "thing", kind: "Thing", listKind: "ThingList" };

function definitionOf(root, spec = {}) {
  const versions = [{ name: "v1", served: true, storage: true, schema: root && { openAPIV3Schema: root } }];
  return {
    metadata: { name: "things.example.com" },
    spec: { group: "example.com", names, scope: "Cluster", versions, conversion: { strategy: "None" }, ...spec },
    status: { acceptedNames: names, storedVersions: ["v1"] },
  };
}

const withField = (field, rest) => ({ type: "object", properties: { field }, ...rest });
const setOf = (items) => ({ type: "array", items, "x-kubernetes-list-type": "set" });

// Only older releases of Kubernetes could store these, so no test can ask upstream 1.34 about them.
test.for([
  ["an unknown type", withField({ type: "text" })],
  ["a set of objects that merge", withField(setOf({ type: "object" }))],
  ["a set that may hold null", withField(setOf({ type: "string", nullable: true }))],
  ["a default with an unknown field", withField({ type: "object", default: { a: 1 } })],
  ["a schema that is not structural", withField({}), { preserveUnknownFields: true }],
  ["no schema", undefined, { preserveUnknownFields: true }],
])("a definition with %s is refused when new, and stays writable once stored", async ([, root, spec]) => {
  const old = deepFreeze(definitionOf(root, spec));
  const changed = () => definitionOf(root && { ...clone(root), description: "Changed." }, spec);
  expect(await checkDefinition(changed())).not.toEqual([]);
  expect(await checkDefinition(changed(), definitionOf({ type: "object" }))).not.toEqual([]);
  expect(await checkDefinition(changed(), old)).toEqual([]);
});

test("an old definition needs a structural schema before it is pruned", async () => {
  const old = definitionOf(withField({}), { preserveUnknownFields: true });
  const fields = (await checkDefinition(definitionOf(withField({})), old)).map(({ field }) => field);
  expect(fields).toEqual(["spec.validation.openAPIV3Schema.properties[field].type"]);
});

test("one mistake in many places gives a bounded answer", async () => {
  const properties = Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`p${index}`, {}]));
  expect(await checkDefinition(definitionOf({ type: "object", properties }))).toHaveLength(1000);
});

test("a definition that an early release stored gets that release's defaults", () => {
  const spec = { group: "example.com", version: "v1", names, scope: "Cluster", subresources: { status: {} } };
  const stored = { kind: "CustomResourceDefinition", apiVersion: "apiextensions.k8s.io/v1beta1", metadata: {}, spec };
  expect(definitionFormat.decode(Buffer.from(JSON.stringify(stored))).spec).toMatchObject({
    versions: [{ name: "v1", served: true, storage: true, subresources: { status: {} } }],
    conversion: { strategy: "None" },
    preserveUnknownFields: true,
  });
});
