import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { systemClock } from "../../clock/clock.ts";
import { FakeClock } from "../../clock/fake.ts";
import { resolveStoreConfig } from "../../config/store-config.ts";
import { bytes, put, temporaryDirectory } from "../helpers.suite.ts";
import { openMemoryStore } from "../sqlite/memory.ts";
import { ensureStoreCertificates } from "./certificates.ts";
import { requireLoopback } from "./listener.ts";
import { connect, openWatches, serve } from "./server.suite.ts";

const EVERY_KEY = { key: bytes("\0"), rangeEnd: bytes("\0") };
const putOf = (key, size = 1) => ({ key: bytes(key), value: Buffer.alloc(size) });
const revisionsOf = ({ events }) => events.map(({ kv }) => Number(kv.modRevision));

/** The store with some calls replaced. */
function altered(store, changes) {
  return new Proxy(store, { get: (_, name) => changes[name] ?? store[name]?.bind?.(store) ?? store[name] });
}

describe("watches", () => {
  test("progress is answered only once every watch of the stream has come that far", async () => {
    const store = openMemoryStore(systemClock);
    const gate = Promise.withResolvers();
    async function* watch(request, signal) {
      if (request.key === "slow") await gate.promise;
      yield* store.watch(request, signal);
    }
    const { client } = await serve({ backend: altered(store, { watch }) });
    const stream = openWatches(client, { key: bytes("quick") });
    stream.send({ createRequest: { key: bytes("slow") } });
    expect([await stream.next(), await stream.next()]).toMatchObject([{ created: true }, { watchId: 1n }]);
    await put(store, "slow");
    stream.send({ progressRequest: {} });
    stream.send({ createRequest: { key: bytes("other") } });
    expect(await stream.next()).toMatchObject({ watchId: 2n, created: true });
    gate.resolve();
    expect(await stream.next()).toMatchObject({ watchId: 1n, events: [{}] });
    expect(await stream.next()).toMatchObject({ watchId: -1n, header: { revision: 2n }, events: [] });
  });

  test("a quiet watch that asks is told of progress, and one from the future is not", async () => {
    const clock = new FakeClock();
    const { client, backend } = await serve({ clock });
    const stream = openWatches(client, { key: bytes("a"), progressNotify: true, startRevision: 9 });
    stream.send({ createRequest: { key: bytes("a") } });
    stream.send({ createRequest: { key: bytes("a"), progressNotify: true } });
    for (let count = 0; count < 3; count++) await stream.next();
    await put(backend, "b");
    await clock.advance(5000);
    expect(await stream.next()).toMatchObject({ watchId: 2n, header: { revision: 2n }, events: [] });
    stream.stop();
    await expect.poll(() => clock.pendingTimers).toBe(0);
  });

  test("a large revision comes in fragments, if the client takes them", async () => {
    const { client, backend } = await serve();
    await Promise.all(["a", "b", "c"].map((key) => put(backend, key, "x".repeat(600_000))));
    const [split, whole] = [true, false].map((fragment) =>
      openWatches(client, { ...EVERY_KEY, prevKv: true, fragment }),
    );
    await Promise.all([split.next(), whole.next()]);
    await client.kv.deleteRange(EVERY_KEY);
    const answers = [await split.next(), await split.next(), await whole.next()];
    expect(answers.map(({ fragment, events }) => [fragment, events.length])).toEqual([
      [true, 2],
      [false, 1],
      [false, 3],
    ]);
  });

  test("a client that stops reading is not buffered for, and misses nothing", async () => {
    const store = openMemoryStore(systemClock);
    let reached = 0;
    async function* watch(request, signal) {
      for await (const batch of store.watch(request, signal)) {
        reached = batch.revision;
        yield batch;
      }
    }
    const { client } = await serve({ backend: altered(store, { watch }) });
    const stream = openWatches(client, EVERY_KEY);
    await stream.next();
    for (let count = 0; count < 100; count++) await client.kv.put(putOf("a", 200_000));
    expect(reached).toBeLessThan(40);
    const seen = [];
    while (seen.length < 100) seen.push(...revisionsOf(await stream.next()));
    expect(seen).toEqual(Array.from({ length: 100 }, (_, index) => index + 2));
  });

  test("a member without a leader ends the watches of a client that needs one", async () => {
    const clock = new FakeClock();
    const store = openMemoryStore(clock);
    const status = async () => ({ ...(await store.maintenance.status()), leaderId: 0n });
    const { client } = await serve({ clock, backend: altered(store, { maintenance: { status } }) });
    const stream = openWatches(client, EVERY_KEY);
    await stream.next();
    const ended = expect(stream.next()).rejects.toMatchObject({
      code: "Unavailable",
      details: "etcdserver: no leader",
    });
    await clock.advance(10_000);
    await ended;
  });
});

test("callers who outrun the backend are turned away until it has caught up", async () => {
  const store = openMemoryStore(systemClock);
  const gate = Promise.withResolvers();
  const transact = (transaction) => gate.promise.then(() => store.transact(transaction));
  const { client } = await serve({ backend: altered(store, { transact }) });
  const calls = Array.from({ length: 46 }, () => client.kv.put(putOf("a", 1_500_000)));
  await expect(Promise.race(calls)).rejects.toMatchObject({
    code: "ResourceExhausted",
    details: "etcdserver: too many requests",
  });
  gate.resolve();
  await Promise.allSettled(calls);
  expect((await client.kv.put(putOf("a"))).header.revision).toBe(47n);
});

test("the quota's alarm is listed and cleared, and what is not served says so", async () => {
  const { client } = await serve({ backend: openMemoryStore(systemClock, { quotaBytes: 500_000 }) });
  const { kv, maintenance, cluster } = client;
  await kv.put(putOf("a", 600_000));
  await expect(kv.put(putOf("b"))).rejects.toMatchObject({ details: "etcdserver: mvcc: database space exceeded" });
  const { alarms } = await maintenance.alarm({ action: "GET" });
  expect([alarms, (await maintenance.status({})).errors]).toMatchObject([
    [{ alarm: "NOSPACE" }],
    [expect.stringContaining("NOSPACE")],
  ]);
  await kv.deleteRange({ key: bytes("a") });
  await kv.compact({ revision: 3 });
  await maintenance.defragment({});
  await maintenance.alarm({ action: "DEACTIVATE", ...alarms[0] });
  await kv.put(putOf("b"));
  expect(await maintenance.hashKV({})).toMatchObject({ hash: (await maintenance.hash({})).hash, compactRevision: 3n });
  for (const call of [
    () => cluster.memberAdd({}),
    () => maintenance.moveLeader({}),
    () => maintenance.alarm({ action: "ACTIVATE" }),
  ]) {
    await expect(call()).rejects.toMatchObject({ code: "Unimplemented" });
  }
});

describe("TLS", () => {
  const make = async (directory, names = []) => {
    const tls = await ensureStoreCertificates({ directory, names, clock: systemClock });
    const [cert, key] = ["client.crt", "client.key"].map((name) => readFileSync(join(directory, name), "utf8"));
    return { tls, client: { ca: tls.clientCa, cert, key } };
  };

  test("only a client with a certificate from the store's CA is served", async () => {
    const [own, other] = [await make(temporaryDirectory()), await make(temporaryDirectory())];
    const { server } = await serve({ tls: own.tls });
    const statusAs = (tls, url = server.url) => connect(url, tls).maintenance.status({});
    expect(await statusAs(own.client)).toMatchObject({ version: "3.5.13" });
    for (const tls of [{ ca: own.client.ca }, { ...other.client, ca: own.client.ca }]) {
      await expect(statusAs(tls)).rejects.toMatchObject({ code: "Unavailable" });
    }
    await expect(statusAs({}, server.url.replace("https", "http"))).rejects.toMatchObject({ code: "Unavailable" });
    server.replaceTls(other.tls);
    expect(await statusAs(other.client)).toMatchObject({ version: "3.5.13" });
  });

  test("certificates are kept, made again for a new name, and never under a new CA", async () => {
    const directory = join(temporaryDirectory(), "etcd");
    const first = await make(directory);
    expect([await make(directory), statSync(join(directory, "client.key")).mode & 0o777]).toEqual([first, 0o600]);
    const named = await make(directory, ["store.example"]);
    expect([named.client, named.tls.cert === first.tls.cert]).toEqual([first.client, false]);
    rmSync(join(directory, "server-ca.crt"));
    await expect(make(directory)).rejects.toThrow("put them back from a backup");
  });

  test.each(["0.0.0.0", "::", "192.0.2.1"])("plain HTTP is refused on %s", (address) =>
    expect(() => requireLoopback(address)).toThrow("on loopback only"),
  );
});

describe("the flags of the store alone", () => {
  const resolve = (values) => resolveStoreConfig(values, { isRoot: true });

  test.each([
    [[], { address: "127.0.0.1", port: 2379, isSecure: true }],
    [["http://localhost:1/"], { address: "127.0.0.1", port: 1, isSecure: false }],
    [["https://[::1]"], { address: "::1", port: 2379 }],
  ])("--listen %j", (listen, expected) => expect(resolve({ listen })).toMatchObject(expected));

  test.each([
    ...["127.0.0.1:2379", "unix:///run/s", "https://name:1", "http://127.0.0.1:65536", "http://127.0.0.1/v3"].map(
      (url) => ["listen", url],
    ),
    ["quota-backend-bytes", "2G"],
    ["tls-san", "https://name"],
  ])("--%s %s is refused", (flag, text) => expect(() => resolve({ [flag]: [text] })).toThrow(`--${flag} cannot be`));
});
