import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { silentLogger } from "../../log/logger.ts";
import { ALL, get, keysOf, plain, put, startWatch, temporaryDirectory } from "../helpers.suite.ts";
import { open, spawnWithStore } from "./open.suite.ts";
import { openSqliteStore } from "./open.ts";
import { DamagedDatabaseError, DirectoryLockedError, NewerFormatError } from "./refusals.ts";

async function closedStore() {
  const directory = temporaryDirectory();
  await using store = await open(directory);
  await Promise.all(Array.from({ length: 50 }, (_, index) => put(store, `k${index}`, "v".repeat(1000))));
  return { directory, path: join(directory, "state.db") };
}

const runSql = (path, sql) => new Database(path).exec(sql).close();
const contentOf = (path) => (existsSync(path) ? readFileSync(path, "latin1") : undefined);

test("only the owner can read what a store makes", async () => {
  const directory = join(temporaryDirectory(), "server/db");
  await put(await open(directory), "a");
  const modes = ["..", ".", ...readdirSync(directory)].map((name) => [
    name,
    statSync(join(directory, name)).mode & 0o777,
  ]);
  expect(Object.fromEntries(modes)).toEqual({
    "..": 0o700,
    ".": 0o700,
    lock: 0o600,
    "state.db": 0o600,
    "state.db-shm": 0o600,
    "state.db-wal": 0o600,
  });
});

test("a restart keeps history and gives each lease its time again", async () => {
  const [directory, clock] = [temporaryDirectory(), new FakeClock()];
  {
    await using store = await open(directory, clock);
    await put(store, "a", "v", { lease: (await store.grantLease({ ttlSeconds: 10 })).id });
    await clock.advance(9000);
  }
  const store = await open(directory, clock);
  await clock.advance(9000);
  expect(await store.listLeases()).toHaveLength(1);
  await clock.advance(1000);
  const events = await startWatch(store, { key: "a", fromRevision: 1 }).events(3);
  expect(events).toMatchObject([{ kind: "put" }, { kind: "delete" }]);
});

test("a directory serves one store at a time, and a killed process lets go of it", async () => {
  const directory = temporaryDirectory();
  const opening = `await open(${JSON.stringify(directory)})`;
  const holder = spawnWithStore(`${opening}; console.log("open");`);
  await expect.poll(holder.lines).toEqual(["open"]);
  await expect(open(directory)).rejects.toThrow(`another proa is already using ${directory}`);
  await holder.kill();
  await open(directory);
  await expect(open(directory)).rejects.toThrow(DirectoryLockedError);
  // That refusal must not have dropped this process's lock.
  const rival = spawnWithStore(`${opening}.catch((error) => console.log(error.message));`);
  await expect.poll(() => rival.lines()[0]).toContain("another proa");
});

test("an opening that is cancelled leaves the directory free", async () => {
  const [directory, stop] = [temporaryDirectory(), new AbortController()];
  const opening = openSqliteStore({ directory, clock: new FakeClock(), log: silentLogger }, stop.signal);
  stop.abort(new Error("stopped"));
  await expect(opening).rejects.toThrow("stopped");
  expect(await (await open(directory)).currentRevision()).toBe(1);
});

test("a directory that cannot be made names the flag that moves it", async () => {
  const { path } = await closedStore();
  await expect(open(join(path, "db"))).rejects.toThrow(/a file stands where a directory must be[\s\S]*--data-dir/);
});

test.each([
  ["newer", (path) => runSql(path, "PRAGMA user_version = 3"), "is in format 3"],
  ["a member's", (path) => runSql(path, "PRAGMA user_version = 2"), "belongs to a member"],
  ["foreign", (path) => runSql(path, "PRAGMA application_id = 0"), "another program's database"],
  ["emptied", (path) => truncateSync(path, 0), "is damaged: it is empty"],
  ["cut short", (path) => truncateSync(path, 40_960), "is damaged"],
  ["not SQLite's", (path) => writeFileSync(path, "text".repeat(5000)), "is damaged"],
  ["zeroed in part", (path) => writeFileSync(path, readFileSync(path).fill(0, 49_152, 53_248)), "is damaged"],
  ["without a table", (path) => runSql(path, "DROP TABLE leases"), "is damaged"],
  ["without its revision", (path) => runSql(path, "DELETE FROM state"), "is damaged"],
  ["gone but for its log", (path) => rmSync(path), "is damaged: it is missing"],
])("a database that is %s is refused and left alone", async (_name, spoil, problem) => {
  const { directory, path } = await closedStore();
  spoil(path);
  const before = contentOf(path);
  const refusal = { name: "OperatorError", message: expect.stringContaining(problem) };
  await expect(open(directory)).rejects.toMatchObject(refusal);
  await expect(open(directory)).rejects.toMatchObject(refusal);
  expect(contentOf(path) === before).toBe(true);
  const error = await open(directory).catch((error) => error);
  expect(error instanceof DamagedDatabaseError).toBe(problem.includes("damaged"));
  expect(error instanceof NewerFormatError).toBe(problem.includes("format"));
});

test("a copy made with VACUUM INTO is a working store", async () => {
  const [{ path }, copy] = [await closedStore(), temporaryDirectory()];
  runSql(path, `VACUUM INTO '${join(copy, "state.db")}'`);
  const store = await open(copy);
  expect([(await put(store, "a")).revision, (await keysOf(store)).length]).toEqual([52, 51]);
});

test("a database in format 1 is read and written", async () => {
  const directory = temporaryDirectory();
  runSql(join(directory, "state.db"), readFileSync(join(import.meta.dirname, "testdata/format-1.sql"), "utf8"));
  const store = await open(directory);
  const lease = 2n ** 63n - 1n;
  expect(plain(await store.range(ALL))).toEqual({
    revision: 7,
    more: false,
    entries: [
      { key: "/a", value: "three", createRevision: 2, modRevision: 6, version: 3, lease: 0n },
      { key: "\xff\0", value: "\0\xff", createRevision: 7, modRevision: 7, version: 1, lease },
    ],
  });
  expect(await keysOf(store, { ...ALL, revision: 4 })).toEqual(["/a", "/gone"]);
  await expect(get(store, "/a", 2)).rejects.toMatchObject({ code: "Compacted", compactedRevision: 3 });
  expect((await startWatch(store, { ...ALL, fromRevision: 5 }).events(7)).map(({ kind }) => kind)).toEqual([
    "delete",
    "put",
    "put",
  ]);
  expect(await store.leaseTimeToLive(lease, { keys: true })).toMatchObject({ ttlSeconds: 3600, keys: ["\xff\0"] });
  await store.revokeLease(lease);
  expect([await store.currentRevision(), await keysOf(store)]).toEqual([8, ["/a"]]);
  await store[Symbol.asyncDispose]();
  // Its rows have no checksums, and a release that knows none may add more of them.
  const row = "(key, revision, create_revision, version, lease, value) VALUES (x'62', 8, 8, 1, 0, x'')";
  runSql(join(directory, "state.db"), `INSERT INTO history ${row}`);
  expect(await keysOf(await open(directory))).toEqual(["/a", "b"]);
});
