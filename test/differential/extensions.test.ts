import { describe, expect, test } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../internal/api/generated/apiextensions-v1.ts";
import { API_SERVICES } from "../../internal/api/generated/apiregistration-v1.ts";
import { hasCorpus, NO_CORPUS, readCorpusDefinitions } from "../support/corpus.ts";
import {
  boolean,
  definitionOf,
  integer,
  intOrString,
  listOf,
  mapOf,
  number,
  objectOf,
  text,
  tryDefinition,
  tryFields,
  tryRoots,
  versionOf,
} from "./extensions/definitions.ts";
import { judgeBy } from "./extensions/judges.ts";
import { RULE_CASES, RULED_FIELDS, RULED_ROOTS } from "./extensions/rules.ts";
import { FIELDS, ROOTS } from "./extensions/schemas.ts";
import { VALUE_CASES } from "./extensions/values.ts";
import { type Api, AS_TABLE } from "./support/api.ts";
import { READABLE_CA, settleStatus } from "./support/extensions.ts";
import { warningsOf } from "./support/outcome.ts";
import { usePair } from "./support/pair.ts";

const APPROVAL = "api-approved.kubernetes.io";

const ALL_VALUE_CASES = { ...VALUE_CASES, rules: RULE_CASES };
const COST = { message: /exceeds budget by factor of [^(]+/ };

const corpus = readCorpusDefinitions();

const pair = usePair();
const webhook = (clientConfig, conversionReviewVersions = ["v1"]) => ({
  conversion: { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions } },
});

/** Resolves with the path of a new, established definition. */
async function established(api: Api, spec = {}) {
  const { metadata } = (await api.post(api.path(CUSTOM_RESOURCE_DEFINITIONS), definitionOf(api, spec))).json;
  const path = api.path(CUSTOM_RESOURCE_DEFINITIONS, metadata.name);
  await settleStatus(api.quiet, path);
  return path;
}

describe("a new definition's", () => {
  test("root schema", () =>
    pair.agree(async (api) => {
      await tryRoots(api, ROOTS);
      await tryRoots(api, ROOTS, { subresources: { status: {} } });
    }));

  test("field schemas", () => pair.agree((api) => tryFields(api, FIELDS)));

  test.for(Object.entries(ALL_VALUE_CASES))("defaults: %s", ([, cases]) => {
    const fields = cases.flatMap(([schema, ...values]) => values.map((value) => ({ ...schema, default: value })));
    return pair.agree((api) => tryFields(api, fields));
  });

  test.for(Object.entries(RULED_FIELDS))("rules: %s", ([, fields]) =>
    pair.agree((api) => tryFields(api, fields, COST)),
  );

  test("rules at the root", () => pair.agree((api) => tryRoots(api, RULED_ROOTS, {}, COST)));

  test("names and approval", () =>
    pair.agree(async (api) => {
      for (const kind of ["thing", "A-b", "1A", "A".repeat(59), "A".repeat(60), "Aé"]) {
        await tryDefinition(api, { names: { kind } });
      }
      await tryDefinition(api, { names: { listKind: "Thing" } });
      await tryDefinition(api, { metadata: { generateName: "things-" } });
      for (const group of ["k8s.io", "a.k8s.io", "a.kubernetes.io", "x-k8s.io", "a.x-k8s.io", "apps"]) {
        await tryDefinition(api, { group });
      }
      const urls = [
        "https://a/b",
        "http://a",
        "a/b",
        "/a",
        "a:b",
        "https://",
        "https://a b",
        "https:a",
        "//a",
        "a://b",
      ];
      for (const approval of ["", "unapproved", "unapproved, for tests", "Unapproved", ...urls]) {
        await tryDefinition(api, { group: "a.k8s.io", metadata: { annotations: { [APPROVAL]: approval } } });
      }
    }));

  test("versions, with parts that are shared and parts that are not", () =>
    pair.agree(async (api) => {
      const faults = [
        { schema: { openAPIV3Schema: text } },
        { schema: {} },
        { schema: undefined, served: false },
        {
          subresources: { scale: { specReplicasPath: ".status.a", statusReplicasPath: "a", labelSelectorPath: ".a" } },
        },
        { subresources: { status: {} }, schema: { openAPIV3Schema: { type: "object", minProperties: 1 } } },
        { additionalPrinterColumns: [{ name: "a", type: "object", format: "name", jsonPath: "a" }] },
        { additionalPrinterColumns: [{ name: "a", type: "date", jsonPath: '.a[?(@.b=="c")].d[' }] },
        { selectableFields: [{ jsonPath: ".a" }] },
        { selectableFields: [{ jsonPath: ".a" }], schema: { openAPIV3Schema: objectOf({ a: text }) } },
        ...["", "é😀", "a\tb", "a\u00a0b", "é".repeat(129)].map((it) => ({ deprecated: true, deprecationWarning: it })),
        { deprecationWarning: "a" },
        { name: "v1" },
        { storage: true },
      ];
      for (const fault of faults) {
        const [v1, v2] = ["v1", "v2"].map((name) => versionOf(name));
        await tryDefinition(api, { versions: [v1, { ...v2, ...fault }] });
        await tryDefinition(api, { versions: [v1, v2].map((version) => ({ ...version, ...fault })) });
      }
      const restricted = { type: "object", minProperties: 1 };
      const withStatus = versionOf("v2", restricted, { subresources: { status: {} } });
      await tryDefinition(api, { versions: [versionOf("v1", restricted), withStatus] });
      const selectableFields = [{ jsonPath: ".a" }];
      const versions = ["v1", "v2"].map((it) => versionOf(it, objectOf({ a: text, [it]: text }), { selectableFields }));
      await tryDefinition(api, { versions });
      await tryDefinition(api, { preserveUnknownFields: true, ...webhook({ url: "https://127.0.0.1:1" }) });
    }));

  test("selectable fields", () =>
    pair.agree(async (api) => {
      const spec = objectOf({ a: text, b: boolean, c: number, d: listOf(text), e: intOrString, f: mapOf(integer) });
      const root = objectOf({ spec, metadata: objectOf({ name: text }), "a.b": text });
      const paths = [
        ...["a", "b", "c", "d", "e", "f", "f.a", "f..", "f.'a.b'", "g", "a.", "d[0]"].map((name) => [`.spec.${name}`]),
        ...[["spec.a"], [".spec['a']"], [".metadata.name"], [".a.b"], [".'a.b'"], [".spec.a", ".spec.a"]],
        ...[8, 9].map((length) => Array.from({ length }, (_, index) => `.spec.f.k${index}`)),
      ];
      for (const list of paths) {
        const selectableFields = list.map((jsonPath) => ({ jsonPath }));
        await tryDefinition(api, { versions: [versionOf("v1", root, { selectableFields })] }, { label: `${list}` });
      }
    }));

  test("conversion", () =>
    pair.agree(async (api) => {
      const tails = ["", ":1/b/", "?", "?b", "#", "#b", ":b", ":99999", "/%zz", "/b c", " b", "\\b"];
      const urls = ["http://a", "HTTPS://a", "https://", "https:///a", "https://u@a", "https://[::1]", "https://:1"];
      for (const url of [...urls, ...tails.map((tail) => `https://a${tail}`)])
        await tryDefinition(api, webhook({ url }));
      for (const path of ["", "/", "//", "a", "/a/", "/a//b", "/A", "/a.b/c", "/a?b"]) {
        await tryDefinition(api, webhook({ service: { namespace: "a", name: "b", path } }));
      }
      for (const versions of [[], ["v1beta1"], ["v2"], ["v2", "v1"], ["v1", "v1"], ["V1", "v1"]]) {
        await tryDefinition(api, webhook({ url: "https://a" }, versions));
      }
      for (const given of [{}, { conversionReviewVersions: ["v1"] }, { clientConfig: {} }]) {
        await tryDefinition(api, { conversion: { strategy: "None", webhook: given } });
      }
    }));

  test("unknown formats are each named in a warning, once", () =>
    pair.agree(async (api) => {
      const formatted = (...formats) => ({
        versions: [versionOf("v1", objectOf(Object.fromEntries(formats.map((it) => [it, { ...text, format: it }]))))],
      });
      const note = (answer) =>
        api.note(
          "warnings",
          warningsOf(answer)
            .filter((it) => !it.startsWith("proa "))
            .sort(),
        );
      note(await tryDefinition(api, formatted("a", "date-time", "int32", "u-u-i-d", "k8s-long-name")));
      const path = await established(api, formatted("a"));
      note(await api.patch(path, "merge", { spec: formatted("a", "b") }));
    }));
});

test.for(Object.entries(ALL_VALUE_CASES))("a custom resource is pruned, defaulted and judged alike: %s", ([, cases]) =>
  pair.agree(async (api) => {
    const root = objectOf(Object.fromEntries(cases.map(([schema], index) => [`field${index}`, schema])));
    const judge = await judgeBy(api.quiet, root);
    for (const [index, [schema, ...values]] of cases.entries()) {
      for (const value of [...values, null]) {
        api.note(JSON.stringify([schema, value]).slice(0, 300), await judge(`field${index}`, value));
      }
    }
  }),
);

describe("an established definition", () => {
  test("keeps its scope and kind, and every version that was ever stored", () =>
    pair.agree(async (api) => {
      const path = await established(api);
      const patch = (body, at = path) => api.patch(at, "merge", body, { message: /field is immutable/ });
      await patch({ spec: { scope: "Namespaced", group: "other.example.com", names: { kind: "A", plural: "as" } } });
      const v2 = versionOf("v2", undefined, { storage: true });
      await patch({ spec: { versions: [v2] } });
      await patch({ spec: { versions: [versionOf("v1", undefined, { storage: false }), v2] } });
      await patch({ spec: { versions: [v2] } });
      await patch({ status: { storedVersions: ["v2"] } }, `${path}/status`);
      await patch({ spec: { versions: [v2] } });
      await patch({ status: { storedVersions: [] } }, `${path}/status`);
      await patch({ metadata: { labels: { a: "b" } }, spec: { scope: "Namespaced" } }, `${path}/status`);
      await api.put(path, definitionOf(api));
      await api.get(path, { headers: AS_TABLE });
    }));

  test("takes only a CA that can be read", () =>
    pair.agree(async (api) => {
      const path = await established(api);
      for (const caBundle of [btoa("\n"), READABLE_CA, btoa(`junk\n${atob(READABLE_CA)}\njunk`), btoa("junk")]) {
        await api.patch(`${path}?dryRun=All`, "merge", { spec: webhook({ url: "https://a", caBundle }) });
      }
    }));

  test("makes no revision when a default's keys change places", () =>
    pair.agree(async (api) => {
      const spec = (value) => ({ versions: [versionOf("v1", objectOf({ a: mapOf(integer, { default: value }) }))] });
      const path = await established(api, spec({ a: 1, b: 2 }));
      const before = (await api.get(path)).json.metadata.resourceVersion;
      const after = (await api.patch(path, "merge", { spec: spec({ b: 2, a: 1 }) })).json.metadata.resourceVersion;
      api.note("is the same version", before === after);
    }));

  test.for([
    [{}, undefined],
    [{ finalizers: ["customresourcecleanup.apiextensions.k8s.io"] }, undefined],
    [{}, { propagationPolicy: "Foreground" }],
    [{ finalizers: ["hold"] }, undefined],
  ])("with the metadata %j goes when deleted with %j", ([metadata, options]) =>
    pair.agree(async (api) => {
      const path = await established(api, { metadata });
      await api.delete(path, { preconditions: { uid: "other" } });
      await api.delete(path, { dryRun: ["All"] });
      await api.delete(path, options);
      if (metadata.finalizers?.includes("hold")) {
        const finalizers = async () => (await api.quiet.get(path)).json.metadata.finalizers;
        await expect.poll(finalizers, { timeout: 30_000 }).toEqual(["hold"]);
        await api.quiet.patch(path, "merge", { metadata: { finalizers: null } });
      }
      await expect.poll(async () => (await api.quiet.get(path)).status, { timeout: 30_000 }).toBe(404);
    }),
  );
});

test("every definition in the corpus is stored as upstream stores it", { timeout: 300_000 }, ({ skip }) => {
  skip(!hasCorpus, NO_CORPUS);
  expect(corpus).not.toHaveLength(0);
  return pair.agree(async (api) => {
    for (const definition of corpus) {
      const label = definition.metadata.name;
      const { status } = await api.post(`${api.path(CUSTOM_RESOURCE_DEFINITIONS)}?dryRun=All`, definition, { label });
      expect(status, label).toBe(201);
    }
  });
});

test("an APIService is named for its group and version", () =>
  pair.agree(async (api) => {
    for (const [name, group, version] of [
      ["v1.", "", "v1"],
      ["v2.", "", "v2"],
      ["v1.a", "a", "v1"],
      ["v1.a", "b", "v1"],
      ["1.a", "a", "1"],
      [".", "", ""],
    ]) {
      const spec = { group, version, groupPriorityMinimum: 20_000, versionPriority: 1000 };
      await api.post(`${api.path(API_SERVICES)}?dryRun=All`, { metadata: { name }, spec });
    }
  }));

describe("with some versions turned off", () => {
  const reduced = usePair({ "runtime-config": "batch/v1=false,autoscaling/v2=false,apps/v1/daemonsets=false" });

  test("a new cluster has an APIService for each that is left", () =>
    reduced.agree(async (api) => {
      const { items } = (await api.quiet.get(api.path(API_SERVICES))).json;
      for (const { metadata, spec, status } of items)
        api.note(metadata.name, { labels: metadata.labels, spec, status });
      api.note("count", items.length);
      await api.get(api.path(API_SERVICES, "v1."), { headers: { accept: `${AS_TABLE.accept}` }, mask: cellsOnly });
    }));
});

function cellsOnly(outcome) {
  outcome.body = outcome.body.rows.map(({ cells }) => cells);
}
