import { expect } from "vitest";
import {
  MUTATING_WEBHOOK_CONFIGURATIONS,
  VALIDATING_WEBHOOK_CONFIGURATIONS,
} from "../../../internal/api/generated/admissionregistration-v1.ts";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../internal/api/generated/apiextensions-v1.ts";
import { SELF_SUBJECT_ACCESS_REVIEWS } from "../../../internal/api/generated/authorization-v1.ts";
import { conforms } from "../support/conforms.ts";
import { expectDiscovered } from "../support/verbs.ts";
import { defineKind, definitionName } from "./definitions.ts";

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const ONE_OF_EACH = {
  v1: "namespaces",
  "admissionregistration.k8s.io/v1": "validatingwebhookconfigurations",
  "apiextensions.k8s.io/v1": "customresourcedefinitions",
  "apiregistration.k8s.io/v1": "apiservices",
  "apps/v1": "deployments",
  "authentication.k8s.io/v1": "tokenreviews",
  "authorization.k8s.io/v1": "selfsubjectaccessreviews",
  "autoscaling/v1": "horizontalpodautoscalers",
  "autoscaling/v2": "horizontalpodautoscalers",
  "batch/v1": "jobs",
  "certificates.k8s.io/v1": "certificatesigningrequests",
  "coordination.k8s.io/v1": "leases",
  "discovery.k8s.io/v1": "endpointslices",
  "events.k8s.io/v1": "events",
  "networking.k8s.io/v1": "ingresses",
  "node.k8s.io/v1": "runtimeclasses",
  "policy/v1": "poddisruptionbudgets",
  "rbac.authorization.k8s.io/v1": "roles",
  "scheduling.k8s.io/v1": "priorityclasses",
  "storage.k8s.io/v1": "csinodes",
};

/** The resources of each group and version, from the aggregated documents. */
async function readAggregated(t) {
  const found = {};
  for (const root of ["/api", "/apis"]) {
    const answer = await t.send("GET", root, { headers: { accept: AGGREGATED } });
    expect(answer.headers["content-type"]).toBe(AGGREGATED);
    const { kind, apiVersion, items } = answer.json();
    expect([apiVersion, kind]).toEqual(["apidiscovery.k8s.io/v2", "APIGroupDiscoveryList"]);
    for (const { metadata, versions } of items) {
      for (const { version, resources } of versions) {
        found[metadata.name ? `${metadata.name}/${version}` : version] = resources;
      }
    }
  }
  return found;
}

/** What the Go client makes of aggregated discovery. It fails, having printed the rest, if a group is unavailable. */
async function listedByKubectl(t) {
  return (await t.kubectl(["api-resources", "--output=name"], { allowFailure: true })).split("\n");
}

conforms("7d6276 273574", "aggregated discovery has the built-in resources, raw and through a client", async (t) => {
  const found = await readAggregated(t);
  const listed = await listedByKubectl(t);
  for (const [groupVersion, resource] of Object.entries(ONE_OF_EACH)) {
    expect(found[groupVersion], groupVersion).toContainEqual(expect.objectContaining({ resource }));
    expect(listed).toContain([resource, ...groupVersion.split("/").slice(0, -1)].join("."));
  }
});

conforms("b88d84 67a7ce", "aggregated discovery follows a definition, raw and through a client", async (t) => {
  const widgets = await defineKind(t);
  const { group, version, kind, plural } = widgets;
  const read = async () => (await readAggregated(t))[`${group}/${version}`];
  const entry = { resource: plural, responseKind: { group, version, kind }, scope: "Namespaced" };
  await t.eventually(async () => expect(await read()).toMatchObject([entry]));
  expect(await listedByKubectl(t)).toContain(definitionName(widgets));
  await t.delete(CUSTOM_RESOURCE_DEFINITIONS, definitionName(widgets));
  await t.eventually(async () => expect(await read()).toBeUndefined());
});

conforms("c26703", "each built-in group and version lists its resources", async (t) => {
  for (const [groupVersion, name] of Object.entries(ONE_OF_EACH)) {
    const list = (await t.send("GET", `/${groupVersion === "v1" ? "api" : "apis"}/${groupVersion}`)).json();
    expect(list).toMatchObject({ kind: "APIResourceList", groupVersion });
    expect(list.resources).toContainEqual(expect.objectContaining({ name }));
  }
});

conforms("1ccbab", "each group prefers a version that it has", async (t) => {
  const { groups } = (await t.send("GET", "/apis/")).json();
  expect(groups.map(({ name }) => name)).toContain("apps");
  for (const { name } of groups) {
    const answer = await t.send("GET", `/apis/${name}/`);
    // Other tests' groups come and go.
    if (answer.status !== 200 && name.includes(".") && !name.endsWith(".k8s.io")) continue;
    expect(answer.json()).toMatchObject({ kind: "APIGroup", name });
    expect(answer.json().versions).toContainEqual(answer.json().preferredVersion);
  }
});

conforms("4ea50c ac0638", "discovery leads to webhook configurations and to definitions", async (t) => {
  await expectDiscovered(t, MUTATING_WEBHOOK_CONFIGURATIONS);
  await expectDiscovered(t, VALIDATING_WEBHOOK_CONFIGURATIONS);
  await expectDiscovered(t, CUSTOM_RESOURCE_DEFINITIONS, ["status"]);
});

conforms("d6a8f0", "the server's major and minor versions are plain numbers", async (t) => {
  const { major, minor, gitVersion } = (await t.send("GET", "/version")).json();
  expect(`${major}.${minor}`).toMatch(/^\d+\.\d+$/);
  expect(gitVersion).toMatch(new RegExp(`^v${major}\\.${minor}\\.\\d+`));
});

conforms("8fb6fd", "a kind that has no table refuses a request for one", async (t) => {
  const body = { spec: { nonResourceAttributes: { path: "/", verb: "get" } } };
  const headers = { accept: "application/json;as=Table;v=v1;g=meta.k8s.io" };
  const answer = await t.send("POST", t.path(SELF_SUBJECT_ACCESS_REVIEWS), { body, headers });
  expect(answer.status).toBe(406);
  expect(answer.json()).toMatchObject({ kind: "Status", code: 406, reason: "NotAcceptable" });
});
