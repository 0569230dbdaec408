import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import {
  ALL,
  failure,
  filesHolding,
  get,
  keysOf,
  put,
  remove,
  startWatch,
  temporaryDirectory,
} from "../helpers.suite.ts";
import { PURGE_DELAY_MS } from "./database.ts";
import { openMemoryStore } from "./memory.ts";
import { open } from "./open.suite.ts";

test("after a compaction and a defragment no file holds a byte of an old value", async () => {
  const directory = temporaryDirectory();
  const store = await open(directory);
  const each = (write) => Promise.all(Array.from({ length: 300 }, (_, index) => write(`k${index}`, index)));
  await each((key, index) => put(store, key, "PLAINTEXT".repeat(1 + ((index * 37) % 2000))));
  await each((key, index) => (index % 3 === 0 ? remove(store, { key }) : put(store, key, "sealed")));
  expect(filesHolding(directory, "PLAINTEXT")).not.toEqual([]);
  await store.compact(await store.currentRevision());
  const [before, hash] = [await store.maintenance.status(), await store.maintenance.hash(0)];

  const defragmented = store.maintenance.defragment();
  const [written] = await Promise.all([put(store, "meanwhile"), defragmented, keysOf(store)]);
  expect(filesHolding(directory, "PLAINTEXT")).toEqual([]);
  expect(readdirSync(directory)).toEqual(["lock", "state.db", "state.db-shm", "state.db-wal"]);
  expect((await store.maintenance.status()).sizeBytes).toBeLessThan(before.sizeBytes / 10);
  expect(await store.maintenance.hash(hash.revision)).toEqual(hash);
  expect((await put(store, "after")).revision).toBe(written.revision + 1);
  await store[Symbol.asyncDispose]();
  expect(await keysOf(await open(directory))).toHaveLength(202);
});

test("a defragment right after a burst and a compaction ends no watch that keeps reading", async () => {
  await using store = openMemoryStore(new FakeClock());
  const events = startWatch(store, ALL).events(3001);
  await Promise.all([...Array.from({ length: 3000 }, () => put(store, "k")), store.compact(3001)]);
  await store.maintenance.defragment();
  expect(await events).toHaveLength(3000);
});

test("over its quota a store takes deletes and compactions alone, until there is room", async () => {
  const clock = new FakeClock();
  await using store = openMemoryStore(clock, { quotaBytes: 200_000 });
  const isAlarmed = async () => (await store.maintenance.status()).quotaAlarm;
  await put(store, "large", "x".repeat(300_000));
  expect(await isAlarmed()).toBe(true);
  await store.maintenance.disarmAlarm();
  expect(await isAlarmed()).toBe(false);
  await expect(put(store, "a")).rejects.toMatchObject(failure("NoSpace", { message: expect.stringMatching(/quota/) }));
  await expect(store.grantLease({ ttlSeconds: 5 })).rejects.toMatchObject(failure("NoSpace"));
  expect([await isAlarmed(), (await get(store, "large")).version]).toEqual([true, 1]);

  await remove(store, ALL);
  await store.compact((await put(store, "compact_rev_key")).revision);
  await clock.advance(PURGE_DELAY_MS);
  await expect.poll(isAlarmed).toBe(false);
  expect((await put(store, "a")).revision).toBe(5);
});

test("the hash follows the history, not the purge or later writes", async () => {
  const hashAfter = async (middle, finish = (_store) => {}) => {
    await using store = openMemoryStore(new FakeClock());
    for (const value of ["old", "kept", "", middle, ""]) await put(store, "a", value);
    await store.compact(3);
    await finish(store);
    return await store.maintenance.hash(6);
  };
  const hash = await hashAfter("x");
  expect(hash).toMatchObject({ revision: 6, compactedRevision: 3 });
  expect(await hashAfter("x", (store) => store.maintenance.defragment())).toEqual(hash);
  expect(await hashAfter("x", (store) => put(store, "a"))).toEqual(hash);
  expect(await hashAfter("y")).not.toEqual(hash);
});

test("a lone store lists itself as the leader", async () => {
  const member = { name: "one", clientUrls: ["https://127.0.0.1:2379"] };
  const { maintenance } = await open(temporaryDirectory(), new FakeClock(), { member });
  const { leaderId } = await maintenance.status();
  expect(await maintenance.members()).toEqual([{ ...member, id: leaderId, peerUrls: [], isLearner: false }]);
});
