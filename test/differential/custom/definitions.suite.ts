import { expect, test } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import { API_SERVICES } from "../../../internal/api/generated/apiregistration-v1.ts";
import {
  anything,
  definitionOf,
  embedded,
  integer,
  intOrString,
  keyedList,
  listOf,
  mapOf,
  objectOf,
  ruled,
  text,
  versionOf,
} from "../extensions/definitions.ts";
import type { Api } from "../support/api.ts";
import type { Pair } from "../support/pair.ts";
import { openWatch } from "../support/watch.ts";
import { define, discovered, until, WORDED, withSpec } from "./setup.ts";

const scale = { specReplicasPath: ".spec.a", statusReplicasPath: ".status.a" };
const nullable = { nullable: true };
const PUBLISHED = {
  bounded: { ...text, maxLength: 5, pattern: "^a", enum: ["a"], default: "a", title: "t", example: "a" },
  formatted: { ...text, format: "date-time" },
  number: { ...integer, format: "int32", minimum: 1, exclusiveMinimum: true },
  nullable: objectOf({ a: text }, nullable),
  nullableList: listOf(text, nullable),
  required: objectOf({ a: { ...text, ...nullable }, b: text }, { required: ["a", "b"] }),
  map: mapOf(objectOf({ a: intOrString })),
  free: anything,
  open: objectOf({ a: text }, anything),
  openList: listOf(text, anything),
  intOrString,
  speltOut: { ...intOrString, anyOf: [integer, text] },
  alternatives: objectOf({ a: text, b: text }, { oneOf: [{ required: ["a"] }, { required: ["b"] }] }),
  keyed: keyedList(objectOf({ a: text }, { required: ["a"] }), ["a"]),
  ruled: ruled(integer, "self > 0"),
  embedded: embedded({ properties: { spec: text } }),
  openEmbedded: embedded(),
};

/** The status once these conditions have these reasons. Upstream's controllers add them in any order. */
async function noteStatus(api: Api, path: string, reasons: Record<string, string>) {
  const status = await until(async () => {
    const { status } = (await api.quiet.get(path)).json;
    expect(Object.fromEntries((status.conditions ?? []).map(({ type, reason }) => [type, reason]))).toMatchObject(
      reasons,
    );
    return status;
  });
  api.note(path, { ...status, conditions: status.conditions.sort((a, b) => a.type.localeCompare(b.type)) });
}

const untilCode = (api: Api, path: string, code: number) =>
  until(async () => expect((await api.quiet.get(path)).status).toBe(code));
const withoutText = (value) =>
  JSON.parse(JSON.stringify(value, (key, part) => (key === "description" ? undefined : part)));

export function definitionCases(pair: Pair) {
  test("names go to the first that asks, and to the next once they are free", () =>
    pair.agree(async (api) => {
      const first = await define(api, { names: { shortNames: ["s", "t"] } });
      const rivals = [
        ["PluralConflict", { plural: "thing", kind: "A" }],
        ["SingularConflict", { plural: "bs", kind: "B", singular: "things" }],
        ["ShortNamesConflict", { plural: "cs", kind: "C", shortNames: ["s", "free", "t"] }],
        ["KindConflict", { plural: "ds", kind: "ThingList", singular: "d", categories: ["all"] }],
      ];
      const pathOf = ({ plural }) => api.path(CUSTOM_RESOURCE_DEFINITIONS, `${plural}.${first.group}`);
      for (const [reason, names] of rivals) {
        await api.post(api.path(CUSTOM_RESOURCE_DEFINITIONS), definitionOf(api, { names }));
        await noteStatus(api, pathOf(names), { NamesAccepted: reason });
        await api.get(`/apis/${first.group}/v1/${names.plural}`);
      }
      await api.quiet.patch(first.definitionPath, "merge", { spec: { names: { listKind: "B", shortNames: ["t"] } } });
      await noteStatus(api, first.definitionPath, { NamesAccepted: "ListKindConflict" });
      await until(async () => expect((await api.quiet.get(first.at())).json.kind).toBe("ThingList"));
      await api.quiet.delete(pathOf(rivals[3][1]));
      await untilCode(api, pathOf(rivals[3][1]), 404);
      await api.quiet.delete(first.definitionPath);
      for (const [, names] of rivals.slice(0, 3))
        await noteStatus(api, pathOf(names), { Established: "InitialNamesAccepted" });
    }));

  test.for([
    ["https://example.com/review", "ApprovedAnnotation"],
    ["unapproved, a test", "UnapprovedAnnotation"],
  ])("a protected group with the approval %s says so", ([approval, reason]) =>
    pair.agree(async (api) => {
      const metadata = { annotations: { "api-approved.kubernetes.io": approval } };
      const definition = definitionOf(api, { group: `${api.namespace}.k8s.io`, metadata });
      await api.post(api.path(CUSTOM_RESOURCE_DEFINITIONS), definition);
      const reasons = { Established: "InitialNamesAccepted", KubernetesAPIApprovalPolicyConformant: reason };
      await noteStatus(api, api.path(CUSTOM_RESOURCE_DEFINITIONS, definition.metadata.name), reasons);
    }),
  );

  test("deleting one deletes its objects, waits for their finalizers, and takes no new ones", () =>
    pair.agree(async (api) => {
      const { at, thing, group, definitionPath } = await define(api);
      await api.quiet.post(at(), thing("free"));
      await api.quiet.post(`/apis/${group}/v1/namespaces/default/things`, thing("elsewhere"));
      const held = await api.quiet.post(at(), thing("held", { metadata: { finalizers: ["a/b"] } }));
      using watch = await openWatch(api, `${at()}?watch=1&resourceVersion=${held.json.metadata.resourceVersion}`);
      await api.delete(definitionPath);
      await noteStatus(api, definitionPath, { Terminating: "InstanceDeletionInProgress" });
      api.note("events", await watch.until(({ object }) => object.metadata.name === "held"));
      await until(async () =>
        expect((await discovered(api, group)).versions[0].resources[0].verbs).not.toContain("create"),
      );
      await untilCode(api, `/apis/${group}/v1/namespaces/default/things/elsewhere`, 404);
      await api.get(`/apis/${group}/v1`);
      await api.get(`/apis/${group}/v1/things`);
      await api.post(at(), thing("late"), WORDED);
      await api.patch(`${at("late")}?fieldManager=a`, "apply", thing("late"), WORDED);
      await api.patch(at("held"), "merge", { metadata: { finalizers: null } });
      api.note("last", await watch.next());
      for (const path of [definitionPath, at(), `/apis/${group}`, api.path(API_SERVICES, `v1.${group}`)])
        await untilCode(api, path, 404);
      await define(api);
      await api.get(at());
    }));

  test("discovery, and an APIService for each version that is served", () =>
    pair.agree(async (api) => {
      const names = ["v1", "v10", "v2beta1", "v2beta10", "v11alpha1", "other", "v2", "abc"];
      const versions = names.map((name) =>
        versionOf(name, undefined, name === "v1" ? { subresources: { status: {}, scale } } : {}),
      );
      const unserved = versionOf("v3", undefined, { served: false });
      const { group, redefine } = await define(api, {
        versions: [...versions, unserved],
        names: { shortNames: ["th"], categories: ["all"] },
      });
      await define(api, { scope: "Cluster", names: { plural: "others", kind: "Other" } });
      const note = async (served) => {
        await until(async () => {
          const found = (await discovered(api, group)).versions;
          expect(found.filter(({ resources }) => resources)).toHaveLength(found.length);
          expect(found.find(({ version }) => version === "v1").resources).toHaveLength(2);
          expect([found.length, (await api.quiet.get(`/apis/${group}`)).json.versions.length]).toEqual([
            served.length,
            served.length,
          ]);
          expect(found[0].version).toBe(served[0]);
        });
        api.note("aggregated", await discovered(api, group));
        await api.get(`/apis/${group}`);
        api.note(
          "listed",
          (await api.quiet.get("/apis")).json.groups.find(({ name }) => name === group),
        );
        const mask = ({ body }) => body.resources?.sort((a, b) => a.name.localeCompare(b.name));
        for (const version of [...served, "v3"]) await api.get(`/apis/${group}/${version}`, { mask });
        for (const version of served) {
          await untilCode(api, api.path(API_SERVICES, `${version}.${group}`), 200);
          await api.get(api.path(API_SERVICES, `${version}.${group}`));
        }
      };
      await note(["v10", ...names.filter((name) => name !== "v10")]);
      await redefine({ versions: [versions[0], versions[2]] });
      await untilCode(api, api.path(API_SERVICES, `v10.${group}`), 404);
      await note(["v1", "v2beta1"]);
      await api.delete(api.path(API_SERVICES, `v1.${group}`));
      await untilCode(api, api.path(API_SERVICES, `v1.${group}`), 200);
    }));

  test("OpenAPI", () =>
    pair.agree(async (api) => {
      const more = { subresources: { status: {}, scale }, selectableFields: [{ jsonPath: ".spec.bounded" }] };
      const { group } = await define(api, withSpec(objectOf(PUBLISHED), more));
      await define(api, {
        scope: "Cluster",
        names: { plural: "opens", kind: "Open" },
        versions: [versionOf("v1", objectOf({ a: text }, anything))],
      });
      const prefix = `com.example.${api.namespace}.v1.`;
      for (const path of [`/openapi/v3/apis/${group}/v1`, "/openapi/v2"]) {
        const { paths, schemas } = await until(async () => {
          const { paths, definitions, components } = (await api.quiet.get(path)).json;
          const schemas = definitions ?? components.schemas;
          expect([`${prefix}Thing`, `${prefix}Open`].filter((name) => name in schemas)).toHaveLength(2);
          return { paths, schemas };
        });
        const fields = schemas[`${prefix}Thing`].properties.spec.properties;
        for (const name of Object.keys(PUBLISHED)) api.note(`${path} ${name}`, withoutText(fields[name]));
        delete schemas[`${prefix}Thing`].properties.spec;
        for (const kind of ["Thing", "ThingList", "Open", "OpenList"])
          api.note(`${path} ${kind}`, withoutText(schemas[prefix + kind]));
        for (const url of Object.keys(paths)
          .filter((it) => it.includes(group))
          .sort()) {
          const operations = Object.entries(paths[url]).filter(([method]) => method !== "parameters");
          api.note(url, Object.fromEntries(operations.map(([method, it]) => [method, summaryOf(method, it)])));
        }
      }
    }));
}

/** What clients choose by. */
function summaryOf(method, operation) {
  const { operationId, tags, consumes, requestBody, responses } = operation;
  const answer = responses[200].schema ?? responses[200].content["application/json"].schema;
  const patchTypes = method === "patch" ? (consumes ?? Object.keys(requestBody.content)).toSorted() : undefined;
  return {
    operationId,
    tags,
    answer,
    patchTypes,
    action: operation["x-kubernetes-action"],
    kind: operation["x-kubernetes-group-version-kind"],
  };
}
