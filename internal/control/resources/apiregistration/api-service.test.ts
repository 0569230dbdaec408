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
  ["example.com", /^$/],
  ["apps", /^299 - "proa does not act on [^"]+"$/],
])("giving the group %s a service gets the warning %s", async ([group, warning]) => {
  await using server = await openTestApiServer();
  const spec = {
    group,
    version: "v1",
    groupPriorityMinimum: 1,
    versionPriority: 1,
    service: { namespace: "a", name: "b" },
  };
  const body = { apiVersion: "apiregistration.k8s.io/v1", kind: "APIService", spec, metadata: { name: `v1.${group}` } };
  const headers = { "content-type": "application/apply-patch+yaml" };
  const applied = await server.request("PATCH", `${PATH}/v1.${group}?fieldManager=a&force=true`, { body, headers });
  expect(applied.json.spec).toMatchObject(spec);
  expect(applied.headers.warning ?? "").toMatch(warning);
});
