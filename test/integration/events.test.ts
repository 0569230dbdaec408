import { expect, test, vi } from "vitest";
import { EVENTS } from "../../internal/api/generated/core-v1.ts";
import { Informer } from "../../internal/client/informer.ts";
import { systemClock as clock } from "../../internal/clock/clock.ts";
import { openMemoryStore } from "../../internal/kine/sqlite/memory.ts";
import { silentLogger as log } from "../../internal/log/logger.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { startPart } from "../support/running.ts";

const namespace = "default";
const eventOf = (name, message = "") => ({ metadata: { namespace, name }, involvedObject: { namespace }, message });
const createMany = ({ client }, length) =>
  Promise.all(Array.from({ length }, (_, index) => client.create(EVENTS, eventOf(`event-${index}`))));

async function countOf(server) {
  const { bytes } = await server.request("GET", "/metrics");
  return Number(/^apiserver_storage_objects\{resource="events"\} (\S+)/m.exec(bytes.toString())[1]);
}

test("a server counts the Events, and loads none as it starts", async () => {
  await using store = openMemoryStore(clock);
  {
    await using first = await openTestApiServer({ store });
    await createMany(first, 3);
  }
  const range = vi.spyOn(store, "range");
  await using server = await openTestApiServer({ store });
  const pages = await Promise.all(range.mock.results.map(({ value }) => value));
  const roots = new Set(pages.flatMap(({ entries }) => entries.map(({ key }) => key.split("/")[2])));
  expect([...roots]).toEqual(expect.arrayContaining(["clusterroles", "namespaces"]));
  expect(roots).not.toContain("events");

  expect(await countOf(server)).toBe(3);
  await server.client.update(EVENTS, eventOf("event-0", "again"));
  await server.client.delete(EVENTS, { namespace, name: "event-1" });
  expect(await countOf(server)).toBe(2);
  await server.client.create(EVENTS, eventOf("event-1"));
  expect(await countOf(server)).toBe(3);
});

test("a watcher sees each of many Events go when their lease ends", async () => {
  await using server = await openTestApiServer();
  await createMany(server, 650);
  const informer = new Informer({ client: server.client, clock, log }, EVENTS, { namespace });
  await using _running = startPart((signal) => informer.run(signal));
  await expect.poll(() => informer.list().length).toBe(650);
  const range = vi.spyOn(server.store, "range");
  for (const lease of await server.store.listLeases()) await server.store.revokeLease(lease);
  await expect.poll(() => informer.list().length).toBe(0);
  expect(
    range.mock.calls.filter(([{ end }]) => end !== undefined),
    "it did not list again",
  ).toEqual([]);
  expect(await countOf(server)).toBe(0);
});

test("a watch gets a 410 once the store has forgotten what a write replaced, unless that was elsewhere", async () => {
  await using server = await openTestApiServer();
  const { metadata } = await server.client.create(EVENTS, eventOf("a"));
  await server.client.delete(EVENTS, metadata);
  await server.store.compact(await server.store.currentRevision());
  const watch = async (where) => {
    const query = `watch=1&timeoutSeconds=1&resourceVersion=${metadata.resourceVersion}`;
    return (await server.request("GET", `/api/v1/namespaces/${where}/events?${query}`)).bytes.toString();
  };
  expect(JSON.parse(await watch(namespace))).toMatchObject({ type: "ERROR", object: { code: 410, reason: "Expired" } });
  expect(await watch("kube-public")).toBe("");
});
