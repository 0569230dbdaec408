import { statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { silentLogger } from "../../log/logger.ts";
import { ALL, failure, get, keysOf, put, putOf, remove, startWatch, temporaryDirectory } from "../helpers.suite.ts";
import { Connection } from "./connection.ts";
import { PURGE_DELAY_MS } from "./database.ts";
import { createSchema, readCounter, readPosition } from "./format.ts";
import { open, spawnWithStore } from "./open.suite.ts";
import { purgeStep } from "./purge.ts";
import { SqliteStore } from "./sqlite-store.ts";
import { directWriter } from "./writer.ts";

/** A store in memory whose parts a test can reach. */
function exposedStore() {
  const [connection, clock] = [new Connection({ path: ":memory:" }), new FakeClock()];
  createSchema(connection);
  const writer = directWriter(connection);
  const store = new SqliteStore({ connection, writer, resources: writer, clock, log: silentLogger });
  onTestFinished(() => store[Symbol.asyncDispose]());
  return { store, connection, writer, clock, rows: () => connection.number("SELECT count(*) FROM history") };
}

const repeat = (count, write) => Promise.all(Array.from({ length: count }, (_, index) => write(index)));

test("kill -9 loses no acknowledged write, and tears no transaction", async () => {
  const directory = temporaryDirectory();
  for (const acknowledgements of [1, 70, 400]) {
    const child = spawnWithStore(`
      const store = await open(${JSON.stringify(directory)});
      for (let writer = 0; writer < 8; writer++) (async () => {
        for (;;) {
          const key = crypto.randomUUID();
          const success = [key, key + "/twin"].map((key) => ({ kind: "put", key, value: new Uint8Array(5000) }));
          console.log(key, (await store.transact({ success })).revision);
        }
      })();`);
    await expect.poll(() => child.lines().length).toBeGreaterThanOrEqual(acknowledgements);
    await child.kill();
    await using store = await open(directory);
    const { entries, revision } = await store.range({ ...ALL, keysOnly: true });
    const stored = new Set(entries.map(({ key, modRevision }) => `${key} ${modRevision}`));
    expect(child.lines().filter((line) => !stored.has(line))).toEqual([]);
    expect(entries).toHaveLength(2 * (revision - 1));
  }
});

test("while the writer is stuck, reads answer and do not show its write", async () => {
  const directory = temporaryDirectory();
  const store = await open(directory);
  await put(store, "a", "old");
  const obstacle = new Database(join(directory, "state.db")).exec("BEGIN IMMEDIATE");
  const writing = put(store, "a", "new");
  for (let turn = 0; turn < 20; turn++) {
    await new Promise((resolve) => setImmediate(resolve));
    const { results } = await store.transact({ success: [{ kind: "range", key: "a" }] });
    expect([await store.currentRevision(), (await get(store, "a")).value, results[0].revision]).toEqual([2, "old", 2]);
  }
  obstacle.close();
  expect((await writing).revision).toBe(3);
});

test("writes of one turn share a commit, which saves the applied index", async () => {
  const { store, writer, connection } = exposedStore();
  const apply = vi.spyOn(writer, "apply");
  await repeat(200, (index) => put(store, `k${index}`));
  expect(apply).toHaveBeenCalledOnce();
  await expect(store.revokeLease(1n)).rejects.toMatchObject(failure("LeaseNotFound"));
  await put(store, "a");
  expect(readPosition(connection)).toEqual({ revision: 202, compactedRevision: 0, appliedIndex: 202 });
});

test("a write that does not fit fails alone, and works once there is room", async () => {
  const { store, connection } = exposedStore();
  connection.execute("PRAGMA max_page_count = 20");
  const large = "x".repeat(200_000);
  expect(await Promise.allSettled([put(store, "a"), put(store, "b", large), put(store, "c")])).toMatchObject([
    { value: { revision: 2 } },
    { reason: failure("NoSpace") },
    { value: { revision: 3 } },
  ]);
  expect(await keysOf(store)).toEqual(["a", "c"]);
  connection.execute("PRAGMA max_page_count = 1000");
  expect((await put(store, "b", large)).revision).toBe(4);
});

test("a commit whose answer is lost still reaches reads and watches", async () => {
  const { store, writer } = exposedStore();
  const apply = writer.apply;
  vi.spyOn(writer, "apply").mockImplementationOnce((commands) => apply(commands).then(() => Promise.reject("died")));
  const watch = startWatch(store, ALL);
  await expect(put(store, "a")).rejects.toMatchObject(failure("Unavailable"));
  expect(await watch.events(2)).toMatchObject([{ entry: { key: "a" } }]);
});

test("an expiry and a purge that fail are tried again", async () => {
  const { store, writer, clock, rows } = exposedStore();
  await put(store, "a", "v", { lease: (await store.grantLease({ ttlSeconds: 5 })).id });
  await clock.advance(4000);
  const full = { kind: "failed", failure: failure("NoSpace") };
  const position = { revision: 2, compactedRevision: 0, appliedIndex: 2 };
  vi.spyOn(writer, "apply").mockResolvedValueOnce({ position, outcomes: [full] });
  vi.spyOn(writer, "purge").mockRejectedValueOnce(new Error("disk fault"));
  await clock.advance(10_000);
  await expect.poll(() => keysOf(store)).toEqual([]);
  await store.compact((await put(store, "b")).revision);
  await clock.advance(10_000);
  await expect.poll(rows).toBe(1);
});

test("a watch that falls behind a purge fails rather than skip", async () => {
  const { store, clock } = exposedStore();
  const watch = startWatch(store, ALL);
  await repeat(3, () => put(store, "a"));
  await store.compact(4);
  await clock.advance(PURGE_DELAY_MS);
  await expect(watch.next()).rejects.toMatchObject(failure("Compacted", { compactedRevision: 4 }));
});

test("a purge that is cut short takes up again, even inside one revision", async () => {
  const { store, connection, rows } = exposedStore();
  await store.transact({ success: Array.from({ length: 300 }, (_, index) => putOf(`k${index}`)) });
  await remove(store, ALL);
  await put(store, "kept");
  let step = { compactedRevision: 4 };
  for (let count = 0; count < 3; count++) step = purgeStep(connection, step);
  expect([readCounter(connection, "purged_revision"), rows() > 1, await keysOf(store)]).toEqual([2, true, ["kept"]]);
  for (step = { compactedRevision: 4 }; step !== undefined; ) step = purgeStep(connection, step);
  expect([readCounter(connection, "purged_revision"), rows()]).toEqual([4, 1]);
});

test("a purge outruns commits that are larger than its steps", async () => {
  const { store, connection } = exposedStore();
  const commit = () => repeat(500, () => put(store, "a"));
  for (let count = 0; count < 6; count++) await commit();
  let commits = 0;
  for (let step = { compactedRevision: 3001 }; step !== undefined; commits++) {
    step = purgeStep(connection, step);
    await commit();
  }
  expect(commits).toBeLessThan(6);
});

test("compaction gives space back, also across a restart", async () => {
  const [directory, clock] = [temporaryDirectory(), new FakeClock()];
  const sizeBytes = () => statSync(join(directory, "state.db")).size;
  {
    await using store = await open(directory, clock);
    await repeat(400, (index) => put(store, `k${index % 4}`, "x".repeat(50_000)));
    await store.compact(401);
  }
  expect(sizeBytes()).toBeGreaterThan(20e6);
  const store = await open(directory, clock);
  await clock.advance(PURGE_DELAY_MS);
  await expect.poll(sizeBytes).toBeLessThan(2e6);
  expect(await keysOf(store)).toEqual(["k0", "k1", "k2", "k3"]);
});
