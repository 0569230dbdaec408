import { Agent } from "node:https";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { CONFIG_MAPS } from "../../internal/api/generated/core-v1.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { openRequest } from "../support/raw-request.ts";
import { seededRandom } from "../support/seeded-random.ts";

const PATH = "/api/v1/namespaces/default/configmaps";
const WRITERS = 20;
const ROUNDS = 12;

// Bookmarks, which come once a minute, then fall between the events.
const clock = { ...systemClock, after: (ms, callback) => systemClock.after(ms === 60_000 ? 2 : ms, callback) };
const versionOf = ({ metadata }) => Number(metadata.resourceVersion);
const stateOf = ({ items }) => new Map(items.map((item) => [item.metadata.name, versionOf(item)]));

async function* watch({ url, certificates: { serverCa, admin } }, version) {
  const agent = new Agent({ ca: serverCa.certificate, cert: admin.certificate, key: admin.key });
  const path = `${PATH}?watch=1&allowWatchBookmarks=true&resourceVersion=${version}`;
  const input = await openRequest({ url, agent }, "GET", path);
  try {
    for await (const line of createInterface({ input }).on("error", () => {})) yield JSON.parse(line);
  } finally {
    agent.destroy();
  }
}

test("a list and a watch that pauses and resumes, also from bookmarks, replay 20 writers with no gap or repeat", async () => {
  await using server = await openTestApiServer({ clock });
  const { client } = server;
  const written = [];
  const write = async (_, index) => {
    const metadata = { namespace: "default", name: `map-${index}` };
    for (let round = 0; round < ROUNDS; round++) {
      written.push(versionOf(await client.create(CONFIG_MAPS, { metadata })));
      written.push(versionOf(await client.update(CONFIG_MAPS, { metadata, data: { round: `${round}` } })));
      // Another namespace's revisions move the bookmarks alone.
      await client.create(CONFIG_MAPS, { metadata: { namespace: "kube-public", generateName: "other-" } });
      await setTimeout(index);
      if (round < ROUNDS - 1) await client.delete(CONFIG_MAPS, metadata);
    }
  };
  let final;
  const writing = Promise.all(Array.from({ length: WRITERS }, write)).then(async () => {
    final = (await server.request("GET", PATH)).json;
  });
  const follow = async (seed) => {
    const random = seededRandom(seed);
    const list = (await server.request("GET", PATH)).json;
    const [state, seen] = [stateOf(list), []];
    let [version, bookmarks] = [versionOf(list), 0];
    const isDone = () => final !== undefined && version >= versionOf(final) && bookmarks > 0;
    while (!isDone()) {
      for await (const { type, object } of watch(server, version)) {
        const { name } = object.metadata;
        expect(versionOf(object)).toBeGreaterThanOrEqual(type === "BOOKMARK" ? version : version + 1);
        version = versionOf(object);
        if (type === "BOOKMARK") bookmarks++;
        else {
          expect(state.has(name), `${type} ${name}`).toBe(type !== "ADDED");
          if (type === "DELETED") state.delete(name);
          else seen.push(state.set(name, version).get(name));
        }
        if (random() < 0.02) await setTimeout(10);
        if (isDone() || random() < (type === "BOOKMARK" ? 0.3 : 0.01)) break;
      }
    }
    expect(state).toEqual(stateOf(final));
    expect(seen).toEqual(written.filter((each) => each > versionOf(list)).sort((a, b) => a - b));
  };
  await Promise.all([writing, ...[1, 2, 3].map(follow)]);
});

test("a watch from before the history that is kept gets a 410, and no event before it", async () => {
  await using server = await openTestApiServer();
  const metadata = { namespace: "default", name: "large" };
  const first = await server.client.create(CONFIG_MAPS, { metadata });
  for (let round = 0; round < 12; round++) {
    await server.client.update(CONFIG_MAPS, { metadata, data: { text: `${round}`.padEnd(1e6) } });
  }
  await server.store.compact(await server.store.currentRevision());
  expect(await Array.fromAsync(watch(server, versionOf(first)))).toMatchObject([
    { type: "ERROR", object: { code: 410 } },
  ]);
});
