import { expect } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import { conforms } from "../support/conforms.ts";
import { ANY_OBJECT, defineKind, definitionName, objectOf, patchDefinition, TEXT } from "./definitions.ts";
import { untilPublished, untilWithdrawn } from "./published-schemas.ts";

const PART = objectOf(
  {
    name: { ...TEXT, description: "What the part is called.", pattern: "^[a-z]+$" },
    finish: { ...TEXT, description: "How it looks.", enum: ["Matt", "Gloss"] },
    tags: { type: "array", description: "Words to find it by.", items: TEXT },
  },
  { required: ["name"] },
);
const PARTS = { type: "array", description: "What it is made of.", items: PART };
const WIDGET = objectOf(
  { spec: objectOf({ parts: PARTS }, { description: "The wanted widget." }) },
  { description: "A thing made of parts." },
);
const GADGET = objectOf({ status: objectOf({ isOn: { type: "boolean" }, notes: { type: "object" } }) });

function manifestOf({ group, version, kind }, fields) {
  return { stdin: JSON.stringify({ apiVersion: `${group}/${version}`, kind, metadata: { name: "one" }, ...fields }) };
}

/** Waits until kubectl can explain the kind, after which it leaves validation to the server. */
async function defineAndExplain(t, schema) {
  const resource = await defineKind(t, { versions: { v1: schema } });
  await t.eventually(async () => {
    expect((await t.send("GET", "/openapi/v3")).json().paths).toHaveProperty([`apis/${resource.group}/v1`]);
  });
  return { resource, explained: await t.eventually(() => t.kubectl(["explain", resource.plural])) };
}

async function expectKubectlStores(t, resource, fields, stored = fields) {
  for (const verb of ["create", "apply"]) {
    await t.kubectl([verb, "--filename=-"], manifestOf(resource, fields));
    expect(await t.get(resource, "one")).toMatchObject(stored);
    await t.delete(resource, "one");
  }
}

conforms("3f1224", "kubectl validates and explains a kind by its schema", async (t) => {
  const { resource, explained } = await defineAndExplain(t, WIDGET);
  await untilPublished(t, resource, WIDGET);
  await expectKubectlStores(t, resource, { spec: { parts: [{ name: "lid" }] } });
  for (const [verbs, spec, message] of [
    [["create"], { parts: [{ name: "lid", finish: "Rough" }] }, 'Unsupported value: "Rough"'],
    [["create", "apply"], { colour: "red" }, 'unknown field "spec.colour"'],
    [["create", "apply"], { parts: [{ finish: "Matt" }] }, "spec.parts[0].name: Required value"],
  ]) {
    for (const verb of verbs) {
      await expect(t.kubectl([verb, "--filename=-"], manifestOf(resource, { spec }))).rejects.toThrow(message);
    }
  }
  expect(await t.list(resource)).toEqual([]);

  const explain = (field) => t.kubectl(["explain", `${resource.plural}.${field}`]);
  expect(explained).toMatch(/DESCRIPTION:\s+A thing made of parts.*spec\s+<Object>\s+The wanted widget/s);
  expect(explained).toMatch(/FIELDS:\s+apiVersion\s+<string>\s+APIVersion defines/);
  expect(await explain("metadata")).toMatch(
    /DESCRIPTION:\s+Standard object's metadata.*creationTimestamp\s+<string>\s+CreationTimestamp is a timestamp/s,
  );
  expect(await explain("spec.parts")).toMatch(
    /parts <\[\]Object>.*What it is made of.*name\s+<string> -required-\s+What the part.*tags\s+<\[\]string>\s+Words/s,
  );
  await expect(explain("spec.pieces")).rejects.toThrow('field "pieces" does not exist');
});

conforms("466a45", "kubectl takes any field of a kind that has no schema to speak of", async (t) => {
  const { resource, explained } = await defineAndExplain(t, ANY_OBJECT);
  await untilPublished(t, resource, { type: "object" });
  await expectKubectlStores(t, resource, { any: { list: [{ of: "things" }] } });
  expect(explained).toMatch(/DESCRIPTION:\s+<empty>/);
});

conforms("a9e209", "kubectl takes any field of a kind whose root keeps unknown ones", async (t) => {
  const { resource, explained } = await defineAndExplain(t, { ...WIDGET, ...ANY_OBJECT });
  await expectKubectlStores(t, resource, { any: { list: [{ of: "things" }] } });
  expect(explained).toMatch(/KIND:\s+Widget\n/);
});

conforms("59886d", "kubectl takes any field within an object that keeps unknown ones", async (t) => {
  const schema = objectOf({ spec: objectOf({ parts: PARTS }, ANY_OBJECT) }, { description: "Its spec is open." });
  const { resource, explained } = await defineAndExplain(t, schema);
  await untilPublished(t, resource, {
    ...schema,
    properties: { spec: { "x-kubernetes-preserve-unknown-fields": true } },
  });
  const spec = { list: [{ of: "things" }] };
  // kubectl's apply leaves a null out.
  await expectKubectlStores(t, resource, { spec: { ...spec, nothing: null } }, { spec });
  expect(explained).toMatch(/DESCRIPTION:\s+Its spec is open/);
});

conforms("530918 703f60 538607", "OpenAPI has each group, version and kind for as long as it is defined", async (t) => {
  const kinds = [
    { family: "shop", kind: "Widget", versions: { v2: WIDGET, v3: WIDGET } },
    { family: "shop", kind: "Gadget", versions: { v2: GADGET } },
    { family: "shop", kind: "Gizmo", versions: { v4: GADGET } },
    { family: "mill", kind: "Gadget", versions: { v1beta1: WIDGET } },
  ];
  const resources = await Promise.all(kinds.map((options) => defineKind(t, options)));
  const published = kinds.flatMap(({ versions }, index) =>
    Object.entries(versions).map(([version, schema]) => [{ ...resources[index], version }, schema]),
  );
  await Promise.all(published.map(([resource, schema]) => untilPublished(t, resource, schema)));
  for (const resource of resources) await t.delete(CUSTOM_RESOURCE_DEFINITIONS, definitionName(resource));
  await Promise.all(published.map(([resource]) => untilWithdrawn(t, resource)));
});

conforms("022d37 4988ae", "OpenAPI follows a version that is renamed, and then no longer served", async (t) => {
  const stored = await defineKind(t, { versions: { v2: WIDGET, v3: WIDGET } });
  const [before, after] = ["v3", "v4"].map((version) => ({ ...stored, version }));
  await untilPublished(t, before, WIDGET);

  await patchDefinition(t, stored, [
    { op: "test", path: "/spec/versions/1/name", value: "v3" },
    { op: "replace", path: "/spec/versions/1/name", value: "v4" },
  ]);
  await Promise.all([untilPublished(t, after, WIDGET), untilWithdrawn(t, before)]);
  await untilPublished(t, stored, WIDGET);

  await t.update(CUSTOM_RESOURCE_DEFINITIONS, definitionName(stored), ({ spec }) => {
    spec.versions[1].served = false;
  });
  await untilWithdrawn(t, after);
  await untilPublished(t, stored, WIDGET);
});
