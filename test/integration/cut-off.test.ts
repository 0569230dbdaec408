import { expect, test, vi } from "vitest";
import { CONFIG_MAPS, EVENTS } from "../../internal/api/generated/core-v1.ts";
import { ROLE_BINDINGS } from "../../internal/api/generated/rbac-v1.ts";
import { Informer } from "../../internal/client/informer.ts";
import { systemClock as clock } from "../../internal/clock/clock.ts";
import { openMemoryStore } from "../../internal/kine/sqlite/memory.ts";
import { StoreError } from "../../internal/kine/store.ts";
import { silentLogger as log } from "../../internal/log/logger.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { startPart } from "../support/running.ts";

test("a read that cannot reach the store gets a 503", async () => {
  await using server = await openTestApiServer();
  vi.spyOn(server.store, "currentRevision").mockRejectedValue(new StoreError("Unavailable", "there is no quorum"));
  for (const path of ["/api/v1/pods", "/api/v1/events", "/api/v1/namespaces/default"]) {
    expect((await server.request("GET", path)).json).toMatchObject({
      code: 503,
      message: expect.stringContaining("no quorum"),
    });
  }
});

test("a server that was cut off past a compaction catches up, with its informers and its rights", async () => {
  await using store = openMemoryStore(clock);
  let isCutOff = false;
  const healed = Promise.withResolvers();
  async function* watch(request, signal) {
    for await (const batch of store.watch(request, signal)) {
      if (isCutOff) await healed.promise.then(() => Promise.reject(new StoreError("Compacted", "the history is gone")));
      yield batch;
    }
  }
  const view = new Proxy(store, { get: (_, name) => (name === "watch" ? watch : store[name]?.bind(store)) });
  await using other = await openTestApiServer({ store });
  await using server = await openTestApiServer({ store: view });
  const keyOf = (name) => ({ namespace: "default", name });
  const binding = {
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "User", name: "ann" }],
  };
  await server.client.create(ROLE_BINDINGS, { metadata: keyOf("ann"), ...binding });
  for (const name of ["kept", "changed", "gone"]) await server.client.create(CONFIG_MAPS, { metadata: keyOf(name) });
  const informer = new Informer({ client: server.client, clock, log }, CONFIG_MAPS, { namespace: "default" });
  await using _running = startPart((signal) => informer.run(signal));
  const asAnn = () =>
    server.request("GET", "/api/v1/namespaces/default/pods", { headers: { "impersonate-user": "ann" } });
  expect((await asAnn()).status).toBe(200);

  isCutOff = true;
  await other.client.update(CONFIG_MAPS, { metadata: keyOf("changed"), data: { a: "b" } });
  await other.client.delete(CONFIG_MAPS, keyOf("gone"));
  await other.client.create(CONFIG_MAPS, { metadata: keyOf("new") });
  await other.client.create(EVENTS, { metadata: keyOf("new"), involvedObject: { namespace: "default" } });
  await other.client.delete(ROLE_BINDINGS, keyOf("ann"));
  const waiting = server.client.get(CONFIG_MAPS, keyOf("new"));
  isCutOff = false;
  healed.resolve();

  expect((await waiting).metadata.name).toBe("new");
  await expect
    .poll(() => Object.fromEntries(informer.list().map(({ metadata, data }) => [metadata.name, data?.a ?? ""])))
    .toEqual({ kept: "", changed: "b", new: "" });
  expect((await asAnn()).status).toBe(403);
  const metrics = (await server.request("GET", "/metrics")).bytes.toString();
  expect(metrics).toContain('apiserver_storage_objects{resource="events"} 1\n');
});
