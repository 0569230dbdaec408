import { test } from "vitest";
import { CONFIG_MAPS } from "../../../internal/api/generated/core-v1.ts";
import { apply } from "./samples.ts";

const entry = (change) => ({
  manager: "given",
  operation: "Apply",
  apiVersion: "v1",
  fieldsType: "FieldsV1",
  fieldsV1: { "f:data": { "f:a": {} } },
  ...change,
});
const SETS = [
  undefined,
  {},
  { ".": {} },
  { "f:data": {} },
  { "f:data": { ".": {} } },
  { "f:data": { "f:a": { "f:b": {} }, "f:none": {} } },
  { "f:data": null },
  { "f:data": 1 },
  { data: {} },
  { "x:data": {}, "f:data": { "f:a": {} } },
  {
    "f:metadata": {
      "f:name": {},
      "f:finalizers": { 'v: "a"': {}, "i:0": {} },
      "f:ownerReferences": { 'k:{"z":1, "uid":"1"}': {} },
    },
  },
  { "f:metadata": { "f:finalizers": { "k:{": {} } } },
];
const GIVEN = [
  [],
  [{}],
  [{}, {}],
  null,
  [entry(), entry({ fieldsV1: { "f:data": { "f:b": {} } } })],
  ...[
    {},
    { operation: "Update", time: "2001-02-03T04:05:06Z" },
    { operation: "Other" },
    { apiVersion: "" },
    { apiVersion: "v2" },
    { apiVersion: "apps/v1" },
    { fieldsType: "" },
    { fieldsType: "FieldsV2" },
    { manager: "" },
    { manager: "x".repeat(129) },
    { subresource: "status" },
    ...SETS.map((fieldsV1) => ({ fieldsV1 })),
  ].map((change) => [entry(change)]),
];

export function managedFieldsSuite(pair) {
  test("a client may rewrite or clear the entries", () =>
    pair.agree(async (api) => {
      const data = { a: "1", b: "1" };
      for (const [index, managedFields] of GIVEN.entries()) {
        const [name, label] = [`map-${index}`, JSON.stringify(managedFields)];
        await api.post(`${api.path(CONFIG_MAPS)}?dryRun=All`, { metadata: { name, managedFields }, data }, { label });
        await apply(api.quiet, CONFIG_MAPS, name, "first", { data });
        await api.patch(api.path(CONFIG_MAPS, name), "merge", { metadata: { managedFields } }, { label });
        await api.patch(api.path(CONFIG_MAPS, name), "merge", { data: { c: "1" } }, { label });
        await apply(api, CONFIG_MAPS, name, "other", { data: { a: "2" } }, { label });
        await apply(api, CONFIG_MAPS, name, "given", {}, { label });
      }
    }));

  test("a writer without a manager goes by its user agent", () =>
    pair.agree(async (api) => {
      for (const agent of ["tool/v1.2 (linux)", "", "/", "a b", "x".repeat(200), "a\tb"]) {
        const options = { headers: { "user-agent": agent }, label: agent };
        await api.post(`${api.path(CONFIG_MAPS)}?dryRun=All`, { metadata: { name: "a" }, data: { a: "1" } }, options);
      }
    }));

  test("past ten updaters, the oldest are folded into one", () =>
    pair.agree(async (api) => {
      await apply(api, CONFIG_MAPS, "web", "applier", { data: { applied: "1" } });
      for (const letter of "bcdefghijklmno") {
        await api.patch(api.path(CONFIG_MAPS, `web?fieldManager=${letter}`), "merge", { data: { [letter]: "1" } });
      }
      await apply(api, CONFIG_MAPS, "web", "applier", { data: { b: "2", o: "2" } });
    }));
}
