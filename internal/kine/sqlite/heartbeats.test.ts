import { copyFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { seededRandom } from "../../../test/support/seeded-random.ts";
import { FakeClock } from "../../clock/fake.ts";
import { silentLogger } from "../../log/logger.ts";
import { ALL, failure, get, plain, put, putOf, remove, startWatch, temporaryDirectory } from "../helpers.suite.ts";
import { Connection } from "./connection.ts";
import { COMMITS_WORTH_A_PURGE, PURGE_DELAY_MS } from "./database.ts";
import { createSchema } from "./format.ts";
import { MAX_HELD_ROWS } from "./heartbeats.ts";
import { HeldRows } from "./held-rows.ts";
import { openMemoryStore } from "./memory.ts";
import { open } from "./open.suite.ts";
import { SqliteStore } from "./sqlite-store.ts";
import { RESERVED_REVISIONS } from "./state-machine.ts";
import { directWriter } from "./writer.ts";

const HOLDING = { holdsHeartbeats: true };
const beatOf = (key, operand, value) => ({
  compare: [{ key, target: "modRevision", operator: "=", operand }],
  success: [putOf(key, value)],
  isHeartbeat: true,
});
const beat = async (store, key, value) => store.transact(beatOf(key, (await get(store, key)).modRevision, value));

function holdingStore(clock = new FakeClock()) {
  const [connection, held] = [new Connection({ path: ":memory:" }), new HeldRows()];
  createSchema(connection);
  const writer = directWriter(connection);
  const store = new SqliteStore({ connection, writer, held, resources: writer, clock, log: silentLogger });
  onTestFinished(() => store[Symbol.asyncDispose]());
  return { store, held, writer, clock, rows: () => connection.number("SELECT count(*) FROM history") };
}

/** With "node" at revision 4 on disk, and at 5 in memory. */
async function beating(store) {
  await put(store, "other");
  await put(store, "node", "new");
  await beat(store, "node", "stored");
  await beat(store, "node", "held");
  return store;
}

/** The files as a crash would leave them now. */
function crashed(directory) {
  const copy = temporaryDirectory();
  for (const name of ["state.db", "state.db-wal"]) copyFileSync(join(directory, name), join(copy, name));
  return copy;
}

test.each([1, 2, 3, 4])("every answer is that of a store that holds nothing (seed %i)", async (seed) => {
  const random = seededRandom(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const { store, held, clock } = holdingStore();
  await using model = openMemoryStore(clock);
  const both = async (ask) => {
    const [answer, expected] = await Promise.all([store, model].map((it) => ask(it).then(plain, ({ code }) => code)));
    expect(answer).toEqual(expected);
  };
  const watches = [store, model].map((it) => startWatch(it, { ...ALL, previous: true }));
  let [compacted, watched, mostHeld] = [1, 1, 0];
  for (let step = 0; step < 600; step++) {
    const [key, other, now] = [pick("abcd"), pick("abcd"), await model.currentRevision()];
    const revision = compacted + Math.floor(random() * (now - compacted + 1));
    const seen = (await get(model, key))?.modRevision ?? 0;
    const renewal = (it) => it.transact(beatOf(key, seen, `beat ${step}`));
    const { compare } = beatOf(key, seen, "");
    await both(
      pick([
        ...Array(12).fill(renewal),
        (it) => it.transact(beatOf(key, seen - 1, "stale")),
        (it) => Promise.all([renewal(it), put(it, other, "between"), renewal(it)]),
        (it) => put(it, key, `put ${step}`, { previous: true }),
        (it) => remove(it, { key, end: `${other}z`, previous: true }),
        (it) =>
          it.transact({ success: [putOf("z"), { kind: "transaction", success: [{ kind: "range", key, revision }] }] }),
        (it) => it.transact({ compare, success: [{ kind: "range", ...ALL, revision }] }),
        (it) => it.range({ ...ALL, revision, keysOnly: step % 2 === 0, limit: 3, count: true }),
        (it) => it.maintenance.hash(revision),
      ]),
    );
    mostHeld = Math.max(mostHeld, held.size);
    if (step % 50 < 49) continue;
    const last = await model.currentRevision();
    if (last > watched) await both((it) => watches[it === store ? 0 : 1].events(last));
    await both((it) => startWatch(it, { key, fromRevision: revision, previous: true }).events(last));
    await both((it) => it.compact(revision));
    await clock.advance(PURGE_DELAY_MS);
    [compacted, watched] = [revision, last];
  }
  expect(mostHeld).toBeGreaterThan(5);
});

test("heartbeats and their compactions write nothing, and their memory is given back", async () => {
  const { store, held, writer, clock } = holdingStore();
  await beating(store);
  await store.compact(5);
  await clock.advance(PURGE_DELAY_MS);
  const writes = [vi.spyOn(writer, "apply"), vi.spyOn(writer, "purge")];
  for (let interval = 0; interval < 10; interval++) {
    for (let count = 0; count < 30; count++) await beat(store, "node", `${interval} ${count}`);
    await store.compact(await store.currentRevision());
    await clock.advance(PURGE_DELAY_MS);
    expect(held.size).toBe(1);
  }
  for (const write of writes) expect(write).not.toHaveBeenCalled();
  await expect(get(store, "node", 5)).rejects.toMatchObject(failure("Compacted"));
});

test("a purge that was put off is made up for", async () => {
  const { store, clock, rows } = holdingStore();
  await beating(store);
  const counts = [];
  for (let commit = 0; commit <= COMMITS_WORTH_A_PURGE; commit++) {
    await store.compact((await put(store, "other")).revision);
    await clock.advance(PURGE_DELAY_MS);
    counts.push(rows());
  }
  expect([counts[0], ...counts.slice(-2)]).toEqual([2, COMMITS_WORTH_A_PURGE + 1, 2]);
});

test("past the limit of memory, heartbeats go to disk", async () => {
  const { store, held, rows } = holdingStore();
  await beating(store);
  for (let count = 0; count < MAX_HELD_ROWS; count++) await beat(store, "node", "again");
  expect([held.size, rows()]).toEqual([0, MAX_HELD_ROWS + 4]);
});

test("after a crash only heartbeats are gone, no revision comes twice, and no watch goes on", async () => {
  const directory = temporaryDirectory();
  const store = await beating(await open(directory, undefined, HOLDING));
  await put(store, "other", "later");
  const { revision: last } = await beat(store, "node", "last");

  const after = await open(crashed(directory));
  expect(await after.currentRevision()).toBe(6 + RESERVED_REVISIONS);
  expect([(await get(after, "node")).value, (await get(after, "other")).value]).toEqual(["stored", "later"]);
  await expect(startWatch(after, { ...ALL, fromRevision: last + 1 }).next()).rejects.toMatchObject(
    failure("Compacted"),
  );
});

test("a stop stores what was held, and leaves revisions and history as they were", async () => {
  const directory = temporaryDirectory();
  await (await beating(await open(directory, undefined, HOLDING)))[Symbol.asyncDispose]();
  const after = await open(directory, undefined, HOLDING);
  expect(await after.currentRevision()).toBe(5);
  const events = await startWatch(after, { key: "node", fromRevision: 2 }).events(5);
  expect(events.map(({ entry }) => entry.value)).toEqual(["new", "stored", "held"]);
});

test("a store that is not asked to hold heartbeats puts each on disk", async () => {
  const directory = temporaryDirectory();
  const store = await beating(await open(directory));
  const { size } = statSync(join(directory, "state.db-wal"));
  await beat(store, "node", "last");
  expect(statSync(join(directory, "state.db-wal")).size).toBeGreaterThan(size);
  expect(await get(await open(crashed(directory)), "node")).toMatchObject({ value: "last", modRevision: 6 });
});

test.each([
  ["before", "held", 5],
  ["after", undefined, 6],
])("a writer that fails %s its commit leaves the revision in place", async (when, value, revision) => {
  const { store, writer } = holdingStore();
  await beating(store);
  const { apply } = writer;
  vi.spyOn(writer, "apply").mockImplementationOnce(async (...args) => {
    if (when === "after") await apply(...args);
    throw new Error("the thread ended");
  });
  await expect(remove(store, { key: "node" })).rejects.toMatchObject(failure("Unavailable"));
  expect([(await get(store, "node"))?.value, await store.currentRevision()]).toEqual([value, revision]);
  await put(store, "node", "anew");
  const events = await startWatch(store, { key: "node", fromRevision: 4 }).events(revision + 1);
  expect(events.map(({ entry }) => entry.value)).toEqual(["stored", "held", ...(value ? [] : [""]), "anew"]);
});
