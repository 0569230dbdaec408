import { expect, test } from "vitest";
import { openTestApiServer } from "../../../../test/support/api-server.ts";
import { API_SERVICES } from "../../../api/generated/apiregistration-v1.ts";
import { systemClock } from "../../../clock/clock.ts";
import { openMemoryStore } from "../../../kine/sqlite/memory.ts";

const PATH = "/apis/apiregistration.k8s.io/v1/apiservices";

test("a start brings the local APIServices in line with what is served, but for those that were taken over", async () => {
  await using store = openMemoryStore(systemClock);
  {
    await using first = await openTestApiServer({ store });
    const edit = async (name, change) => {
      const apiService = await first.client.get(API_SERVICES, { name });
      await first.client.update(API_SERVICES, { ...apiService, ...change(apiService) });
    };
    await edit("v1.apps", ({ spec }) => ({ spec: { ...spec, versionPriority: 1 } }));
    await edit("v2.autoscaling", ({ metadata }) => ({ metadata: { ...metadata, labels: {} } }));
    await first.client.delete(API_SERVICES, { name: "v1.policy" });
  }
  const flags = { "kube-apiserver-arg": ["runtime-config=batch/v1=false,autoscaling/v2=false"] };
  await using second = await openTestApiServer({ store, flags });
  const { items } = (await second.request("GET", PATH)).json;
  const priorities = Object.fromEntries(items.map(({ metadata, spec }) => [metadata.name, spec.versionPriority]));
  expect(priorities).toMatchObject({ "v1.apps": 15, "v1.policy": 15, "v2.autoscaling": 30 });
  expect(priorities).not.toHaveProperty(["v1.batch"]);
});

test.for([
  [undefined, /^$/],
  [{ namespace: "a", name: "b" }, /^299 - "proa does not act on [^"]+"$/],
])("an APIService with the service %j gets the warning %s", async ([service, warning]) => {
  await using server = await openTestApiServer();
  const spec = { group: "example.com", version: "v1", groupPriorityMinimum: 1, versionPriority: 1, service };
  const created = await server.request("POST", PATH, { body: { metadata: { name: "v1.example.com" }, spec } });
  const updated = await server.request("PUT", `${PATH}/v1.example.com`, { body: created.json });
  expect([created.status, updated.status]).toEqual([201, 200]);
  for (const { headers } of [created, updated]) expect(headers.warning ?? "").toMatch(warning);
});
