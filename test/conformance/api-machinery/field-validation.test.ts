import { expect } from "vitest";
import { DEPLOYMENTS } from "../../../internal/api/generated/apps-v1.ts";
import { conforms } from "../support/conforms.ts";
import { templateOf } from "../support/containers.ts";
import { ANY_OBJECT, defineKind, objectOf, TEXT } from "./definitions.ts";

const STRICTLY = "?fieldManager=conformance&fieldValidation=Strict";
const PARTS = {
  type: "array",
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["name", "size"],
  items: objectOf({ name: TEXT, size: { type: "integer", format: "int32" } }, { required: ["name", "size"] }),
};
const EMBEDDED = objectOf(
  { metadata: objectOf({ name: TEXT }), spec: { type: "object" } },
  { "x-kubernetes-embedded-resource": true },
);
const SPEC = objectOf({ code: { ...TEXT, pattern: "^\\d+(/\\d+)?$" }, parts: PARTS, template: EMBEDDED });
const OPEN_SPEC = { ...SPEC, ...ANY_OBJECT };
const VALID = ["spec:", '  code: "4/2"', "  parts:", "  - name: lid", "    size: 3"];

/** `inMetadata` and `inSpec` are JSON text, since no object can hold a key twice. */
async function expectDeploymentRefused(t, { inMetadata = "", inSpec = "" }, problems) {
  const rest = JSON.stringify({ selector: { matchLabels: { app: "web" } }, template: templateOf() }).slice(1);
  const body = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{${inMetadata}"name":"web"},"spec":{${inSpec}${rest}}`;
  const { code, message } = (await t.send("POST", t.path(DEPLOYMENTS) + STRICTLY, { body })).json();
  expect(message).toContain(`strict decoding error: ${problems}`);
  expect(code).toBe(400);
  expect(await t.get(DEPLOYMENTS, "web")).toBeUndefined();
}

/** Defines a kind. The functions apply an object whose YAML goes on with these lines after its name, on line 4. */
async function strictKind(t, schema) {
  const widgets = await defineKind(t, { namespaced: false, versions: { v1beta1: schema, v1beta2: schema } });
  const head = [`apiVersion: ${widgets.group}/v1beta1`, "kind: Widget", "metadata:", "  name: one"];
  const headers = { "content-type": "application/apply-patch+yaml" };
  const apply = (lines) =>
    t.send("PATCH", t.path(widgets, "one") + STRICTLY, { headers, body: [...head, ...lines].join("\n") });
  return {
    async expectStored(lines, spec) {
      const answer = await apply(lines);
      expect(answer.status, answer.text).toBe(201);
      expect((await t.get(widgets, "one")).spec).toEqual(spec);
    },
    async expectRefused(lines, message) {
      expect((await apply(lines)).json()).toMatchObject({ status: "Failure", message: expect.stringMatching(message) });
      expect(await t.get(widgets, "one")).toBeUndefined();
    },
  };
}

conforms("df0703", "a built-in kind's unknown and repeated fields are refused", async (t) => {
  const inSpec = '"colour":"red","replicas":1,"replicas":2,';
  await expectDeploymentRefused(t, { inSpec }, 'unknown field "spec.colour", duplicate field "spec.replicas"');
});

conforms("ba488e", "a built-in kind's unknown metadata is refused", async (t) => {
  await expectDeploymentRefused(t, { inMetadata: '"colour":"red",' }, 'unknown field "metadata.colour"');
});

conforms("dafcb0 2f60db", "a custom object is applied only if its schema has all its fields", async (t) => {
  const kind = await strictKind(t, objectOf({ spec: SPEC }));
  await kind.expectRefused(["colour: red", ...VALID], /: \.colour: field not declared in schema/);
  await kind.expectRefused([...VALID, "  colour: red"], /\.spec\.colour: field not declared in schema/);
  await kind.expectStored(VALID, { code: "4/2", parts: [{ name: "lid", size: 3 }] });
});

conforms("3c23d3", "a kind with an open schema takes any field", async (t) => {
  const kind = await strictKind(t, ANY_OBJECT);
  await kind.expectStored([...VALID, "  colour: red"], {
    code: "4/2",
    parts: [{ name: "lid", size: 3 }],
    colour: "red",
  });
});

conforms("bb914c", "unknown metadata is refused in a custom object, and in one that it embeds", async (t) => {
  const kind = await strictKind(t, objectOf({ spec: OPEN_SPEC }));
  const outer = ["  colour: red"];
  const inner = ["  template:", "    apiVersion: a/v1", "    kind: Part", "    metadata:", "      shape: round"];
  await kind.expectRefused([...outer, ...VALID], /: \.metadata\.colour: field not declared in schema/);
  await kind.expectRefused([...VALID, ...inner], /\.spec\.template\.metadata\.shape: field not declared in schema/);
  // Even where the embedded object has another fault before it.
  const misspelt = inner.map((line) => line.replace("apiVersion", "apiversion"));
  await kind.expectRefused(
    [...outer, ...VALID, ...misspelt],
    /\.metadata\.(colour|shape): field not declared in schema/,
  );
});

conforms("6cdf07", "a repeated key is refused though unknown ones are kept", async (t) => {
  const kind = await strictKind(t, objectOf({ spec: OPEN_SPEC }));
  await kind.expectRefused([...VALID, "  colour: red", '  code: "1"'], /line 11: key "code" already set in map/);
  await kind.expectRefused([...VALID, "  colour: red", "  colour: blue"], /line 11: key "colour" already set in map/);
});
