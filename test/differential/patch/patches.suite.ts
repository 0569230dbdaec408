import { test } from "vitest";
import { DEPLOYMENTS } from "../../../internal/api/generated/apps-v1.ts";
import { CONFIG_MAPS } from "../../../internal/api/generated/core-v1.ts";
import { POD_DISRUPTION_BUDGETS } from "../../../internal/api/generated/policy-v1.ts";
import { make } from "../access/setup.ts";
import { PATCH_TYPES } from "../support/api.ts";
import { inContainer, inPod, RICH_DEPLOYMENT } from "./samples.ts";
import { STRATEGIC_CASES } from "./strategic-cases.ts";

const ARGS = "/spec/template/spec/containers/0/args";
const POINTERS = [
  ...[
    "",
    "/",
    "spec",
    "/none",
    "/none/a",
    "/spec/replicas",
    "/spec/paused",
    "/spec/replicas/a",
    "/metadata/labels/b~1c",
  ],
  ...[
    "/metadata/labels/a~",
    "/metadata/annotations/a",
    "x/metadata/labels/a",
    "/metadata/labels/__proto__",
    "/metadata/labels/constructor",
  ],
  ...["0", "2", "3", "4", "-", "-1", "-3", "-4", "-5", "01", "+1", "1.0", "a", "", "length"].map(
    (index) => `${ARGS}/${index}`,
  ),
];
const JSON_CASES = [
  ...POINTERS.flatMap((path) => [
    ...["add", "replace", "test"].flatMap((op) => [
      [{ op, path, value: "1" }],
      [{ op, path, value: null }],
      [{ op, path }],
    ]),
    [{ op: "remove", path }],
    ...["move", "copy"].flatMap((op) => [
      [{ op, from: path, path: "/metadata/labels/to" }],
      [{ op, from: `${ARGS}/0`, path }],
    ]),
  ]),
  ...[1, 1.5, "1", true].map((value) => [{ op: "test", path: "/spec/replicas", value }]),
  ...[{ "b/c": "2", a: "1" }, { a: "1" }, { a: "1", "b/c": "2", z: null }].map((value) => [
    { op: "test", path: "/metadata/labels", value },
  ]),
  [{ op: "test", path: ARGS, value: ["1", "2", "3"] }],
  [{ op: "move", from: "/spec", path: "/spec/template" }],
  [
    { op: "copy", from: "/metadata/labels", path: "/metadata/annotations" },
    { op: "remove", path: "/metadata/labels/a" },
  ],
  [
    { op: "replace", path: "/spec/replicas", value: 2 },
    { op: "test", path: "/spec/replicas", value: 1 },
  ],
  [{ op: "replace", path: "", value: { metadata: { name: "web" }, spec: RICH_DEPLOYMENT.spec } }],
  ...[
    {},
    null,
    { op: "other", path: "/spec" },
    { op: "Add", path: "/a" },
    { op: "add" },
    { op: "add", path: 1 },
    { op: "copy", path: "/a" },
  ].map((it) => [it]),
  ...["kind", "apiVersion", "metadata", "metadata/name", "metadata/managedFields", "metadata/resourceVersion"].map(
    (path) => [{ op: "remove", path: `/${path}` }],
  ),
];

/** What merge patches and strategic merge patches must both cope with. */
const MERGE_CASES = [
  {},
  { spec: null },
  { metadata: null },
  { spec: { replicas: null, paused: true } },
  { spec: { replicas: "2" } },
  { spec: { replicas: 2.5 } },
  { spec: { other: 1 }, other: { a: null } },
  { spec: [] },
  { status: { replicas: 1 } },
  ...[
    { kind: "Pod" },
    { kind: "Other" },
    { kind: null },
    { apiVersion: "apps/v2" },
    { apiVersion: "v1" },
    { apiVersion: null },
  ],
  ...[{ name: "other" }, { name: null }, { namespace: "other" }, { namespace: null }, { uid: "1" }, { uid: null }].map(
    (metadata) => ({ metadata }),
  ),
  ...["1", "0", "", null, "a"].map((resourceVersion) => ({ metadata: { resourceVersion } })),
  inContainer({ image: "a:2", args: null, env: [{ name: "Z", value: null }] }),
  inContainer({ image: "a:2", args: ["a", null] }),
  inPod({ nodeSelector: { a: null, b: "1" }, affinity: { nodeAffinity: null } }),
  '{"metadata":{"annotations":{"constructor":"a","toString":null}},"__proto__":{"a":1}}',
  '{"spec":{"replicas":2,"replicas":3}}',
  '{"spec":{"replicas":2.0}}',
  '{"spec":{"template":{"spec":{"terminationGracePeriodSeconds":9007199254740993}}}}',
];
const NOT_PATCHES = ["", "null", "[]", "{}", "1", '"a"', "{", "[1]", "{} {}", "spec: {}"];

// Without an apiVersion, upstream also warns of every field as unknown.
function mask(outcome) {
  if (outcome.code === 400) outcome.warnings = [];
}

async function tryAll(api, type, cases, query = "") {
  for (const body of cases) {
    const label = typeof body === "string" ? body : JSON.stringify(body).replace('{"spec":{"template":{"spec":', "");
    await api.patch(api.path(DEPLOYMENTS, `web?dryRun=All${query}`), type, body, { label, mask });
  }
}

export function patchesSuite(pair) {
  const kinds = { json: JSON_CASES, merge: MERGE_CASES, strategic: [...MERGE_CASES, ...STRATEGIC_CASES] };
  test.for(Object.keys(kinds))("%s", (type) =>
    pair.agree(async (api) => {
      await make(api, DEPLOYMENTS, "web", RICH_DEPLOYMENT);
      await tryAll(api, type, [...kinds[type], ...NOT_PATCHES]);
      const unknown =
        type === "json" ? [[{ op: "add", path: "/a", value: 1 }]] : [{ a: 1 }, { a: null }, '{"spec":{},"spec":{}}'];
      for (const query of ["fieldValidation=Strict", "fieldValidation=Ignore", "force=true", "force=false"])
        await tryAll(api, type, unknown, `&${query}`);
      await api.patch(api.path(DEPLOYMENTS, "none"), type, unknown[0]);
    }),
  );

  test("a selector that is marked to be replaced is not merged", () =>
    pair.agree(async (api) => {
      await make(api, POD_DISRUPTION_BUDGETS, "web", { spec: { selector: { matchLabels: { a: "1" } } } });
      for (const type of ["merge", "strategic"]) {
        await api.patch(api.path(POD_DISRUPTION_BUDGETS, "web?dryRun=All"), type, {
          spec: { selector: { matchLabels: { b: "2", c: null } } },
        });
      }
    }));

  test("each type reaches status and scale, and changes nothing else", () =>
    pair.agree(async (api) => {
      await make(api, DEPLOYMENTS, "web", RICH_DEPLOYMENT);
      const change = {
        metadata: { labels: { z: "1" }, annotations: { z: "1" } },
        spec: { replicas: 2 },
        status: { replicas: 3 },
      };
      const operations = ["spec", "status"].map((part) => ({ op: "add", path: `/${part}/replicas`, value: 4 }));
      for (const part of ["status", "scale"]) {
        for (const [type, body] of Object.entries({ merge: change, strategic: change, json: operations })) {
          await api.patch(api.path(DEPLOYMENTS, `web/${part}?fieldManager=${type}`), type, body);
          await api.get(api.path(DEPLOYMENTS, "web"));
        }
      }
    }));

  test("the media type picks the patch", () =>
    pair.agree(async (api) => {
      await make(api, CONFIG_MAPS, "web");
      for (const type of [
        "application/json",
        "",
        `${PATCH_TYPES.merge}; charset=utf-8`,
        "application/apply-patch+json",
      ]) {
        await api.call("PATCH", api.path(CONFIG_MAPS, "web"), {
          body: {},
          headers: { "content-type": type },
          label: type,
        });
      }
    }));

  test("a JSON patch is bounded in its operations and its copies", () =>
    pair.agree(async (api) => {
      await make(api, CONFIG_MAPS, "web", { data: { a: "x".repeat(100_000) } });
      const mask = (outcome) => delete outcome.body.data;
      const send = (label, operations) =>
        api.patch(api.path(CONFIG_MAPS, "web?dryRun=All"), "json", operations, { label, mask });
      for (const count of [10_000, 10_001])
        await send(`${count} operations`, Array(count).fill({ op: "add", path: "/data/b", value: "" }));
      for (const count of [31, 32])
        await send(`${count} copies`, Array(count).fill({ op: "copy", from: "/data/a", path: "/data/b" }));
      await send(
        "doubling",
        Array.from({ length: 50 }, (_, index) => ({ op: "copy", from: "/data", path: `/data/${index}` })),
      );
    }));
}
