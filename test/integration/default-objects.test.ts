import { expect, test, vi } from "vitest";
import { COMPONENT_STATUSES } from "../../internal/api/generated/core-v1.ts";
import { FLOW_SCHEMAS, PRIORITY_LEVEL_CONFIGURATIONS } from "../../internal/api/generated/flowcontrol-v1.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { openMemoryStore } from "../../internal/kine/sqlite/memory.ts";
import { openTestApiServer } from "../support/api-server.ts";

const DEFAULTS = /^\/registry\/(namespaces|clusterroles|priorityclasses|flowschemas|prioritylevelconfigurations)\//;

test("the default objects reach the store in one turn, so that they share a commit", async () => {
  await using store = openMemoryStore(systemClock);
  const transact = store.transact.bind(store);
  const writes = [];
  let turn = 0;
  vi.spyOn(store, "transact").mockImplementation((transaction) => {
    writes.push({ turn, resource: DEFAULTS.exec(transaction.success[0].key)?.[1] });
    queueMicrotask(() => turn++);
    return transact(transaction);
  });
  await using _server = await openTestApiServer({ store });
  const defaults = writes.filter(({ resource }) => resource);
  expect(new Set(defaults.map(({ resource }) => resource)).size).toBe(5);
  expect(new Set(defaults.map((write) => write.turn)).size).toBe(1);
});

test("a start brings back flow control's defaults, but for one that was opted out", async () => {
  await using store = openMemoryStore(systemClock);
  {
    await using server = await openTestApiServer({ store });
    const edit = (name, annotations) =>
      server.client.patch(
        FLOW_SCHEMAS,
        { name },
        { type: "merge", body: { metadata: { annotations }, spec: { matchingPrecedence: 77 } } },
      );
    await edit("global-default", {});
    await edit("service-accounts", { "apf.kubernetes.io/autoupdate-spec": "false" });
    await server.client.delete(PRIORITY_LEVEL_CONFIGURATIONS, { name: "system" });
  }
  await using server = await openTestApiServer({ store });
  const schema = (name) => server.client.get(FLOW_SCHEMAS, { name });
  expect((await schema("global-default")).spec.matchingPrecedence).toBe(9900);
  expect((await schema("service-accounts")).spec.matchingPrecedence).toBe(77);
  expect((await server.client.get(PRIORITY_LEVEL_CONFIGURATIONS, { name: "system" })).spec.type).toBe("Limited");
  await expect.poll(async () => (await schema("system-nodes")).status.conditions).toMatchObject([{ reason: "Found" }]);
});

test("a component is unhealthy if this server does not run it, or if the store fails", async () => {
  await using server = await openTestApiServer({ flags: { "disable-scheduler": ["true"] } });
  const health = async () => {
    const { items } = await server.client.list(COMPONENT_STATUSES);
    return Object.fromEntries(items.map(({ metadata, conditions }) => [metadata.name, conditions[0].status]));
  };
  expect(await health()).toEqual({ "controller-manager": "True", "etcd-0": "True", scheduler: "False" });
  vi.spyOn(server.store, "range").mockRejectedValue(new Error("the disk is gone"));
  expect(await health()).toMatchObject({ "etcd-0": "False" });
});
