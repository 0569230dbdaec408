import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../../internal/clock/clock.ts";
import { FakeClock } from "../../../internal/clock/fake.ts";
import { checkSharedCounter, openExternal } from "../../../internal/kine/external.suite.ts";
import {
  ALL,
  failure,
  get,
  keysOf,
  put,
  startWatch,
  temporaryDirectory,
} from "../../../internal/kine/helpers.suite.ts";
import { storeContract } from "../../../internal/kine/store.suite.ts";
import { createLogger } from "../../../internal/log/logger.ts";
import { run } from "../../../internal/process/run.ts";
import {
  freePorts,
  openRelay,
  POSTGRES_PASSWORD,
  startPostgres,
  startProgram,
  writeTlsFiles,
} from "../../support/datastores.ts";
import { fullRun } from "../../support/full-run.ts";
import { proaPath, toolPath } from "../../support/index.ts";

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres[Symbol.asyncDispose]());

let made = 0;
/** A schema is much quicker to make than a database. */
async function newStore() {
  const schema = `s${made++}`;
  const sql = async (text) => {
    await using client = await postgres.connect();
    return (await client.query(`SET search_path = ${schema}; ${text}`)).at(-1).rows;
  };
  await sql(`CREATE SCHEMA ${schema}`);
  const endpoint = (port) => `${postgres.endpoint("postgres", port)}?options=-c search_path=${schema}`;
  return { sql, open: ({ port, ...options } = {}) => openExternal(endpoint(port), options) };
}

describe("the contract", () =>
  storeContract(async (clock) => (await newStore()).open({ clock }), fullRun ? {} : { seeds: [1], rounds: 100 }));

describe("several servers", () => {
  test("start together on a database that does not exist yet, and agree on every step", async () => {
    const endpoint = postgres.endpoint(encodeURIComponent('a"; --'));
    await checkSharedCounter(await Promise.all([1, 2, 3].map(() => openExternal(endpoint))), 60);
  });

  test("no watch skips a revision that commits late", async () => {
    const { open, sql } = await newStore();
    let gate;
    const arrived = Promise.withResolvers();
    using relay = await openRelay(postgres.port, async (bytes) => {
      if (gate === undefined || !bytes.includes("COMMIT\0")) return;
      arrived.resolve();
      await gate.promise;
    });
    const [slow, quick] = [await open({ port: relay.port }), await open()];
    const events = startWatch(quick, ALL).events(3);
    gate = Promise.withResolvers();
    const late = put(slow, "late");
    await arrived.promise;
    const next = put(quick, "next");
    await expect.poll(() => sql("SELECT 1 FROM pg_locks WHERE NOT granted")).toHaveLength(1);
    expect([await quick.currentRevision(), await keysOf(quick)]).toEqual([1, []]);
    gate.resolve();
    expect([(await late).revision, (await next).revision]).toEqual([2, 3]);
    expect((await events).map(({ entry }) => entry.key)).toEqual(["late", "next"]);
  });

  test("a lease outlives the server that granted it, and a renewal on one holds on all", async () => {
    const { open } = await newStore();
    const clocks = [new FakeClock(), new FakeClock(0)];
    const [granting, idle, renewing] = [
      await open(),
      await open({ clock: clocks[0] }),
      await open({ clock: clocks[1] }),
    ];
    const { id } = await granting.grantLease({ ttlSeconds: 100 });
    await put(granting, "a", "v", { lease: id });
    await granting[Symbol.asyncDispose]();
    await expect.poll(() => clocks.map(({ pendingTimers }) => pendingTimers)).toEqual([1, 1]);
    await clocks[0].advance(99_000);
    await renewing.keepLeaseAlive(id);
    await clocks[0].advance(1000);
    await put(idle, "b");
    expect(await keysOf(idle)).toEqual(["a", "b"]);
    await Promise.all(clocks.map((clock) => clock.advance(100_000)));
    await expect.poll(() => keysOf(idle)).toEqual(["b"]);
    await expect.poll(() => clocks.map(({ pendingTimers }) => pendingTimers)).toEqual([0, 0]);
    expect(await idle.currentRevision()).toBe(4);
  });

  test.runIf(fullRun)("one that hangs in a write holds the others up for ten seconds, and no longer", async () => {
    const { open } = await newStore();
    let hang;
    using relay = await openRelay(postgres.port, (bytes) => bytes.includes("COMMIT\0") && hang?.());
    const [hung, other] = [await open({ port: relay.port }), await open()];
    const [arrived, released] = [Promise.withResolvers(), Promise.withResolvers()];
    hang = () => arrived.resolve() ?? released.promise;
    const lost = expect(put(hung, "lost")).rejects.toMatchObject(failure("Unavailable"));
    await arrived.promise;
    expect((await put(other, "kept")).revision).toBe(2);
    released.resolve();
    await lost;
    expect(await keysOf(other)).toEqual(["kept"]);
  });
});

describe("faults", () => {
  test("a crash of PostgreSQL loses no write, breaks no watch and logs no password", async () => {
    const { open } = await newStore();
    const lines = [];
    const log = createLogger({ clock: systemClock, write: (line) => lines.push(line), debug: true });
    await checkSharedCounter([await open({ log }), await open({ log })], 60, async () => {
      await postgres.stop();
      await postgres.start();
    });
    expect(lines.join()).toContain("lost the connection");
    expect(lines.join()).not.toContain("s3cr3t");
  });

  test("a write whose answer is lost is not made twice", async () => {
    const { open } = await newStore();
    let cuts = 0;
    using relay = await openRelay(postgres.port, (bytes, client) => {
      if (bytes.includes("COMMIT\0") && cuts-- > 0) client.destroy();
    });
    const store = await open({ port: relay.port });
    const events = startWatch(store, ALL).events(2);
    cuts = 1;
    await expect(put(store, "a")).rejects.toMatchObject(failure("Unavailable"));
    await events;
    expect(await get(store, "a")).toMatchObject({ version: 1 });
  });

  test("a database that went back is not followed", async () => {
    const { open, sql } = await newStore();
    const store = await open();
    await put(store, "a");
    const watch = startWatch(store, { ...ALL, fromRevision: 2 });
    await watch.until(2);
    await sql("DELETE FROM proa_history; UPDATE proa_state SET revision = 1");
    await expect(put(store, "b")).rejects.toThrow("went back from revision 2 to 1");
    await expect(watch.next()).rejects.toThrow("went back");
  });
});

test("compaction bounds the tables", async () => {
  const { open, sql } = await newStore();
  const clock = new FakeClock();
  const store = await open({ clock });
  const sizes = [];
  for (let round = 0; round < (fullRun ? 40 : 6); round++) {
    const value = randomBytes(1000).toString("latin1");
    await Promise.all(Array.from({ length: 1000 }, (_, index) => put(store, `k${index % 100}`, value)));
    await store.compact(await store.currentRevision());
    await clock.advance(10_000);
    const counts =
      "SELECT (SELECT count(*) FROM proa_history), pg_stat_get_vacuum_count('proa_history'::regclass) AS runs";
    await expect.poll(() => sql(counts), { interval: 20 }).toEqual([{ count: "100", runs: `${round + 1}` }]);
    sizes.push((await store.maintenance.status()).sizeBytes);
  }
  expect(sizes.at(-1)).toBeLessThan(sizes[2] * 1.5);
});

test("servers agree on the hash, the revision can be raised, and a long key is refused", async () => {
  const { open } = await newStore();
  const [first, second] = [await open(), await open()];
  await put(first, "a");
  const before = await first.maintenance.hash(0);
  await put(first, randomBytes(2600).toString("latin1"));
  await expect(put(first, "k".repeat(2601))).rejects.toMatchObject(failure("InvalidArgument"));
  expect(await second.maintenance.hash(2)).toEqual(before);
  expect((await second.maintenance.hash(0)).hash).not.toBe(before.hash);
  await first.raiseRevision(2 ** 40);
  await first.maintenance.defragment();
  await expect(get(second, "a", 3)).rejects.toMatchObject(failure("Compacted"));
  expect((await put(second, "a")).revision).toBe(2 ** 40 + 1);
});

test("the executable serves it to etcdctl", async () => {
  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}`;
  const flags = ["--listen", url, "-d", temporaryDirectory(), "--datastore-endpoint", postgres.endpoint("served")];
  const store = startProgram([proaPath(), "store", "--debug", ...flags]);
  onTestFinished(() => store.stop());
  await store.untilLogged("serving etcd's API");
  await run(toolPath("etcdctl"), ["--endpoints", url, "put", "a", "v"]);
  expect(await get(await openExternal(postgres.endpoint("served")), "a")).toMatchObject({ value: "v" });
  expect([await store.stop("SIGTERM"), store.log()]).toEqual([0, expect.not.stringContaining("s3cr3t")]);
});

describe("opening", () => {
  test("refuses kine's table and a newer format, and changes neither", async () => {
    const [kine, newer] = [await newStore(), await newStore()];
    await kine.sql("CREATE TABLE kine (id serial PRIMARY KEY, name text)");
    await expect(kine.open()).rejects.toThrow(/k3s or kine.*\n {2}fix: .*proa migrate/);
    expect(await kine.sql("SELECT to_regclass('proa_state') AS ours")).toEqual([{ ours: null }]);
    await (await newer.open())[Symbol.asyncDispose]();
    await newer.sql("UPDATE proa_state SET format = 2");
    await expect(newer.open()).rejects.toThrow(/format 2.*\n {2}fix: run the newer proa/);
  });

  test("for reading alone makes nothing, and ends no lease", async () => {
    const { open } = await newStore();
    await expect(open({ readOnly: true })).rejects.toThrow("holds no cluster");
    const { id } = await (await open()).grantLease({ ttlSeconds: 600 });
    const clock = new FakeClock();
    const reader = await open({ readOnly: true, clock });
    expect([await reader.listLeases(), clock.pendingTimers]).toEqual([[id], 0]);
    await expect(put(reader, "a")).rejects.toThrow("for reading alone");
  });

  test.each([
    [(url) => url.replace("s3cr3t", "s3cr3t-not"), "check the user, the password"],
    [(url) => `${url}?sslmode=require`, "check sslmode"],
  ])("names the cause of a refusal, and never the password (%#)", async (spoil, fix) => {
    const error = await openExternal(spoil(postgres.endpoint())).catch((error) => error);
    expect(error).toMatchObject({ name: "OperatorError", message: expect.stringContaining(fix) });
    expect(inspect(error)).not.toContain(POSTGRES_PASSWORD.slice(0, 6));
  });

  test("works over mutual TLS, and refuses a stranger, a standby and a silent port", async () => {
    await using secure = await startPostgres({ tls: true });
    const endpoint = `postgres://proa@127.0.0.1:${secure.port}/postgres`;
    const store = await openExternal(endpoint, secure.files);
    expect((await put(store, "a")).revision).toBe(2);
    await store[Symbol.asyncDispose]();
    const { client: stranger } = await writeTlsFiles(temporaryDirectory());
    await expect(openExternal(endpoint, { ...secure.files, caFile: stranger.caFile })).rejects.toThrow(
      "--datastore-cafile",
    );
    await expect(openExternal(endpoint.replace("127.0.0.1", "localhost"), secure.files)).rejects.toThrow(
      "does not match",
    );
    await expect(openExternal(endpoint, { caFile: secure.files.caFile })).rejects.toThrow("client certificate");
    await secure.stop();
    await expect(openExternal(endpoint, secure.files)).rejects.toThrow("check that PostgreSQL runs there");
    writeFileSync(join(secure.data, "standby.signal"), "");
    await secure.start();
    await expect(openExternal(endpoint, secure.files)).rejects.toThrow("point the endpoint at the primary");
  });
});
