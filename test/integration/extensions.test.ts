import { expect, test } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../internal/api/generated/apiextensions-v1.ts";
import { API_SERVICES } from "../../internal/api/generated/apiregistration-v1.ts";
import { CONFIG_MAPS, NAMESPACES, RESOURCE_QUOTAS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { POD_METRICS } from "../../internal/api/generated/metrics-v1beta1.ts";
import { authenticatedUser } from "../../internal/api/user.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { definitionFormat } from "../../internal/control/resources/apiextensions/stored.ts";
import { openMemoryStore } from "../../internal/kine/sqlite/memory.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { EXTENSION_SERVICE, openExtensionServer } from "../support/extension-server.ts";
import { Scenario } from "../support/scenario.ts";
import { startControllers } from "../support/scenario-controllers.ts";

const THINGS = { group: "example.com", version: "v1", plural: "things", kind: "Thing", namespaced: true };
const KEY = { namespace: "default", name: "a" };
const OPEN = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };

const thing = (more = {}, version = "v1") => ({
  apiVersion: `example.com/${version}`,
  kind: "Thing",
  metadata: KEY,
  ...more,
});

function definitionOf({ group, plural, kind } = THINGS, spec = {}) {
  const versions = ["v1", "v2"].map((name) => ({ name, served: true, storage: name === "v1", schema: OPEN }));
  const metadata = { name: `${plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved" } };
  return { metadata, spec: { group, names: { plural, kind }, scope: "Namespaced", versions, ...spec } };
}

const untilReason = (client, resource, { metadata }, reason) =>
  expect
    .poll(async () => (await client.get(resource, metadata)).status.conditions?.map((it) => it.reason))
    .toContain(reason);

async function define(client, definition = definitionOf()) {
  await client.create(CUSTOM_RESOURCE_DEFINITIONS, definition);
  await untilReason(client, CUSTOM_RESOURCE_DEFINITIONS, definition, "InitialNamesAccepted");
}

async function register(client, apiService, reason = "Passed") {
  await client.create(API_SERVICES, apiService);
  await untilReason(client, API_SERVICES, apiService, reason);
}

test("a custom object is stored as sorted JSON under its group, and is served after a restart", async () => {
  await using store = openMemoryStore(systemClock);
  {
    await using api = await openTestApiServer({ store });
    await define(api.client);
    await api.client.create({ ...THINGS, version: "v2" }, thing({ spec: { b: "<", a: 1 } }, "v2"));
  }
  const { entries } = await store.range({ key: "/registry/example.com/things/default/a" });
  expect(Buffer.from(entries[0].value).toString()).toMatch(
    /^{"apiVersion":"example.com\/v1","kind":"Thing","metadata":{"creationTimestamp":.*,"spec":{"a":1,"b":"\\u003c"}}\n$/,
  );
  await using api = await openTestApiServer({ store });
  expect(await api.client.get(THINGS, KEY)).toMatchObject({ spec: { a: 1, b: "<" } });
});

test("a stored definition that was never established comes up served", async () => {
  await using store = openMemoryStore(systemClock);
  const definition = definitionOf();
  Object.assign(definition.metadata, { uid: "1", generation: 1, creationTimestamp: "2001-02-03T04:05:06Z" });
  const key = "/registry/apiextensions.k8s.io/customresourcedefinitions/things.example.com";
  await store.transact({ compare: [], success: [{ kind: "put", key, value: definitionFormat.encode(definition) }] });
  await using api = await openTestApiServer({ store });
  await untilReason(api.client, CUSTOM_RESOURCE_DEFINITIONS, definition, "InitialNamesAccepted");
  expect(await api.client.create(THINGS, thing())).toMatchObject({ metadata: { generation: 1 } });
});

test("a definition cannot reach the objects of a built-in kind, nor be reached under another group", async () => {
  await using api = await openTestApiServer();
  const rival = definitionOf(API_SERVICES);
  await define(api.client, rival);
  await define(api.client, definitionOf({ ...THINGS, group: "a.example.com" }));
  for (const path of ["/apis/apiregistration.k8s.io/v2/apiservices", "/apis/example.com/v1/things.a"]) {
    expect((await api.request("GET", path)).status, path).toBe(404);
  }
  await api.client.delete(CUSTOM_RESOURCE_DEFINITIONS, rival.metadata);
  await expect.poll(async () => (await api.client.list(CUSTOM_RESOURCE_DEFINITIONS)).items).toHaveLength(1);
  expect(await api.client.get(API_SERVICES, { name: "v1.apps" })).toMatchObject({ spec: { group: "apps" } });
});

test("with its conversion webhook gone, metadata can still be listed, and the stored version written", async () => {
  await using api = await openTestApiServer();
  const v2 = { ...THINGS, version: "v2" };
  {
    await using extension = await openExtensionServer();
    await define(api.client, definitionOf(THINGS, { conversion: extension.conversion() }));
    await api.client.create(v2, thing({ metadata: { ...KEY, finalizers: ["a/b"] }, spec: { host: "a" } }, "v2"));
  }
  await api.client.delete(CUSTOM_RESOURCE_DEFINITIONS, { name: "things.example.com" });
  await expect
    .poll(async () => (await api.client.list(v2, { metadataOnly: true })).items[0].metadata.deletionTimestamp)
    .toBeDefined();
  await expect(api.client.list(v2)).rejects.toThrow(/conversion webhook for example.com\/v1, Kind=Thing failed/);
  await api.client.patch(THINGS, KEY, { type: "merge", body: { metadata: { finalizers: null } } });
  await expect.poll(async () => (await api.client.list(CUSTOM_RESOURCE_DEFINITIONS)).items).toEqual([]);
});

test("a component in the process reaches an aggregated API under its own name and rights", async () => {
  await using api = await openTestApiServer();
  await using extension = await openExtensionServer();
  await api.client.create(SERVICES, EXTENSION_SERVICE);
  await register(api.client, extension.apiService("example.com"));
  const gadgets = (await api.client.discover()).find(({ kind }) => kind === "Gadget");
  await api.client.create(gadgets, { metadata: KEY });
  expect((await api.client.list(gadgets, { metadataOnly: true })).items).toMatchObject([{ metadata: KEY }]);
  const echoes = { ...gadgets, plural: "echoes" };
  expect(await api.client.get(echoes, KEY)).toMatchObject({
    headers: { "x-remote-user": ["system:admin"] },
    isVouchedFor: true,
  });
  await expect(api.clientFor(authenticatedUser("nobody")).get(echoes, KEY)).rejects.toMatchObject({ code: 403 });
});

test("an APIService with a service takes over the metrics API, and no other built-in one", async () => {
  await using api = await openTestApiServer();
  await using extension = await openExtensionServer();
  const resourcesOf = async (group) =>
    (await api.client.discover()).filter((it) => it.group === group).map((it) => it.plural);
  await api.client.create(SERVICES, EXTENSION_SERVICE);
  const { service, caBundle } = extension.apiService("").spec;
  const point = (name, spec) => api.client.patch(API_SERVICES, { name }, { type: "merge", body: { spec } });
  for (const name of ["v1.apps", "v1beta1.metrics.k8s.io"]) await point(name, { service, caBundle });
  await expect.poll(() => resourcesOf(POD_METRICS.group)).toEqual(["gadgets"]);
  await expect(api.client.list(POD_METRICS)).rejects.toMatchObject({ code: 404 });
  expect(await resourcesOf("apps")).toContain("deployments");
  await api.client.delete(API_SERVICES, { name: "v1beta1.metrics.k8s.io" });
  expect((await api.client.list(POD_METRICS)).items).toEqual([]);
});

test("a server that never answers holds up no other API, nor discovery or OpenAPI", async () => {
  await using api = await openTestApiServer();
  await using extension = await openExtensionServer();
  await api.client.create(SERVICES, EXTENSION_SERVICE);
  for (let index = 0; index < 8; index++)
    await api.client.create(API_SERVICES, extension.apiService(`silent.n${index}.com`));
  await register(api.client, extension.apiService("example.com"));
  expect((await api.client.survey()).staleVersions).toHaveLength(8);
  expect((await api.request("GET", "/apis/silent.n0.com/v1/gadgets")).status).toBe(503);
  await expect
    .poll(async () => (await api.request("GET", "/openapi/v3")).json.paths)
    .toHaveProperty(["apis/example.com/v1"]);
  const accept = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
  expect((await api.request("GET", "/openapi/v2", { headers: { accept } })).text).toContain("test.Part");
});

test("while an aggregated API is down, collection and quota go on, and a namespace is emptied but stays", async () => {
  await using api = await openTestApiServer();
  await using extension = await openExtensionServer();
  await using _ = startControllers(api.clientFor);
  await api.client.create(SERVICES, EXTENSION_SERVICE);
  await register(api.client, extension.apiService("up.example.com"));
  await extension.setDown("down.example.com", true);
  await register(api.client, extension.apiService("down.example.com"), "FailedDiscoveryCheck");
  await define(api.client);
  const gadgets = { ...THINGS, group: "up.example.com", plural: "gadgets", kind: "Gadget" };
  const s = await Scenario.open(api.client);
  const { metadata } = await s.create(THINGS, "owner");
  const ownerReferences = [
    { apiVersion: "example.com/v1", kind: "Thing", name: "owner", uid: metadata.uid, blockOwnerDeletion: true },
  ];
  await s.create(CONFIG_MAPS, "owned", { metadata: { ownerReferences } });
  await s.delete(THINGS, "owner", "Foreground");
  await s.untilGone(THINGS, "owner");
  await s.untilGone(CONFIG_MAPS, "owned");
  await s.create(THINGS, "counted");
  await s.create(gadgets, "remote");
  await s.create(RESOURCE_QUOTAS, "quota", { spec: { hard: { "count/things.example.com": "1" } } });
  await s.until(RESOURCE_QUOTAS, "quota", { status: { used: { "count/things.example.com": "1" } } });
  await expect(s.create(THINGS, "too-many")).rejects.toThrow(/exceeded quota/);

  await s.delete(NAMESPACES, s.namespace);
  const failure = {
    status: "True",
    message: expect.stringContaining("stale GroupVersion discovery: down.example.com/v1"),
  };
  await s.untilCondition(NAMESPACES, s.namespace, "NamespaceDeletionDiscoveryFailure", failure);
  await s.untilGone(THINGS, "counted");
  await s.untilGone(gadgets, "remote");
  expect(await s.get(NAMESPACES, s.namespace)).toBeDefined();
  await api.client.delete(API_SERVICES, { name: "v1.down.example.com" });
  await s.untilGone(NAMESPACES, s.namespace);
});
