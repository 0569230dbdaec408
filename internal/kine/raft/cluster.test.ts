import { cpSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { fullRun } from "../../../test/support/full-run.ts";
import { systemClock } from "../../clock/clock.ts";
import { FakeClock } from "../../clock/fake.ts";
import { ALL, failure, filesHolding, get, keysOf, put, startWatch, temporaryDirectory } from "../helpers.suite.ts";
import { open as openLone } from "../sqlite/open.suite.ts";
import { freeUrl, never, openCluster, seat } from "./cluster.suite.ts";
import { isRaftMember } from "./is-member.ts";
import { Links } from "./links.ts";

// Time-outs pass in a quarter of the time, for tests that wait one out and need no leader meanwhile.
const hurried = {
  ...systemClock,
  monotonicMs: () => performance.now() * 4,
  after: (delayMs, callback) => systemClock.after(delayMs / 4, callback),
};

const namesOf = async ({ maintenance }) => (await maintenance.members()).map(({ name }) => name).sort();
const hashesOf = (seats) => Promise.all(seats.map(({ store }) => store.maintenance.hash(0)));
async function expectEqualHashes(seats) {
  const hashes = await hashesOf(seats);
  expect(hashes).toEqual(seats.map(() => hashes[0]));
}

test("a lone store becomes the first member with its history and leases, and is then refused alone", async () => {
  const [a, b] = [await seat("a"), await seat("b")];
  const lone = await openLone(a.directory);
  await put(lone, "k", "old");
  const { id } = await lone.grantLease({ ttlSeconds: 600 });
  await put(lone, "k", "new", { lease: id });
  await lone[Symbol.asyncDispose]();
  await expect(a.open()).rejects.toThrow(/not a member.*--cluster-init/s);
  await expect(a.join(b)).rejects.toThrow("holds a cluster of its own");
  expect(isRaftMember(a.directory)).toBe(false);

  await a.open({ start: { kind: "init" } });
  await b.join(a);
  expect([(await get(b.store, "k", 2)).value, (await get(b.store, "k")).value]).toEqual(["old", "new"]);
  expect(await b.store.leaseTimeToLive(id, { keys: true })).toMatchObject({ ttlSeconds: 600, keys: ["k"] });
  await a.close();
  await expect(openLone(a.directory)).rejects.toThrow("belongs to a member");
  // This is where a proa without Raft looks for the format.
  expect(readFileSync(join(a.directory, "state.db")).readUInt32BE(60)).toBe(2);
  expect(readdirSync(a.directory).map((name) => statSync(join(a.directory, name)).mode & 0o77)).toEqual([
    0, 0, 0, 0, 0,
  ]);
  rmSync(join(a.directory, "raft.log"));
  await expect(a.open({ start: { kind: "init" } })).rejects.toThrow(/raft.log is missing.*--cluster-reset/s);
  expect(await keysOf(await a.open({ start: { kind: "reset" } }))).toEqual(["k"]);
});

test("members restart in turn under writes, each of which takes effect once; then the disks rest", async () => {
  const seats = await openCluster(3);
  const [a, b, c] = seats;
  const watch = startWatch(c.store, ALL);
  let [count, isWriting] = [0, true];
  const writing = (async () => {
    while (isWriting) expect((await put(c.store, "k", String(++count))).revision).toBe(count + 1);
  })();
  for (const each of [a, b]) {
    await each.close();
    expect(c.lines.at(-1)).not.toContain("no leader");
    await each.open();
  }
  isWriting = false;
  await writing;
  expect((await watch.events(count + 1)).map(({ entry }) => Number(entry.value))).toEqual(
    Array.from({ length: count }, (_, index) => index + 1),
  );
  await expectEqualHashes(seats);

  const stamps = () =>
    seats.flatMap(({ directory }) =>
      ["raft.log", "state.db", "state.db-wal"].map((name) => statSync(join(directory, name)).mtimeMs),
    );
  await delay(200);
  const before = stamps();
  await delay(500);
  await hashesOf(seats);
  expect(stamps()).toEqual(before);
});

test("a member that was away gets a snapshot, and a defragment leaves no old value on any member", async () => {
  const seats = await openCluster(3);
  const [a, b, c] = seats;
  await put(a.store, "secret", "PLAINTEXT");
  await c.close();
  for (let round = 0; round < 6; round++) {
    await Promise.all([1, 2, 3, 4].map((index) => put(b.store, `k${index}`, "PLAINTEXT".repeat(50_000))));
  }
  await expect.poll(() => statSync(join(a.directory, "raft.log")).size).toBeLessThan(6e6);
  await expect(b.store.maintenance.defragment()).rejects.toThrow(/cannot defragment c .*ECONNREFUSED/);
  await c.open();
  expect(c.lines.filter((line) => line.includes("installed the leader's snapshot"))).toHaveLength(2);

  for (const key of await keysOf(a.store)) await put(a.store, key, key === "secret" ? "PLAINTEXT" : "sealed");
  await put(a.store, "secret", "sealed");
  await a.store.compact(await a.store.currentRevision());
  for (const { directory } of seats)
    expect(filesHolding(directory, "PLAINTEXT")).toContain(join(directory, "raft.log"));
  await b.store.maintenance.defragment();
  expect(seats.flatMap(({ directory }) => filesHolding(directory, "PLAINTEXT"))).toEqual([]);
  await expectEqualHashes(seats);
});

test.runIf(fullRun)("a watch fails rather than skip what its member's snapshot no longer has", async () => {
  const [a, , c] = await openCluster(3);
  const watch = startWatch(c.store, ALL);
  const { send } = Links.prototype;
  const cut = vi.spyOn(Links.prototype, "send").mockImplementation(function (to, frame) {
    if (this.urlOf(to) !== c.peerUrl) send.call(this, to, frame);
  });
  onTestFinished(() => cut.mockRestore());
  for (const value of ["1", "2", "3"]) await put(a.store, "k", value);
  await a.store.compact(4);
  await expect(a.store.maintenance.defragment()).rejects.toThrow("cannot defragment c");
  cut.mockRestore();
  await expect(watch.next()).rejects.toMatchObject(failure("Compacted", { compactedRevision: 4 }));
  expect((await get(c.store, "k")).value).toBe("3");
});

test("a lease outlasts its leader, and the next one ends it", async () => {
  const clock = new FakeClock();
  const [a, b, c] = await openCluster(3, { clock });
  const { id } = await b.store.grantLease({ ttlSeconds: 10 });
  await put(b.store, "k", "v", { lease: id });
  await clock.advance(9000);
  await a.close();
  expect(await c.store.leaseTimeToLive(id)).toMatchObject({ remainingSeconds: 10 });
  await clock.advance(10_000);
  await expect.poll(() => keysOf(b.store)).toEqual([]);
});

test("members are removed down to one, never at the cost of the quorum, and each stops with advice", async () => {
  const [a, b, c] = await openCluster(3);
  await c.close();
  await expect(a.store.removeMember("b")).rejects.toThrow(/would have no quorum.*start or remove c/s);
  await b.store.removeMember("c");
  await b.store.removeMember("nobody");
  expect(await namesOf(b.store)).toEqual(["a", "b"]);

  const advice = /has been removed.*move server\/db/s;
  const refused = expect(c.open()).rejects.toThrow(advice);
  await a.store.removeMember("a");
  await Promise.all([refused, expect(a.store.run(never)).rejects.toThrow(advice)]);
  await expect(put(a.store, "k")).rejects.toMatchObject(failure("Unavailable"));
  await expect(b.store.removeMember("b")).rejects.toThrow("last voting member");
  expect([await namesOf(b.store), (await put(b.store, "k")).revision]).toEqual([["b"], 2]);
});

test("a member moves, comes back from an old copy, and then with an empty disk", async () => {
  const seats = await openCluster(3);
  const [a, b, c] = seats;
  const old = temporaryDirectory();
  await expect((await seat("b")).join(a)).rejects.toThrow(/member b at .* already has this server's name/);
  await c.close();
  cpSync(c.directory, old, { recursive: true });
  c.peerUrl = await freeUrl();
  await c.open();
  await put(c.store, "k");
  expect(await b.store.maintenance.members()).toContainEqual(expect.objectContaining({ peerUrls: [c.peerUrl] }));

  const { memberId } = await c.store.maintenance.status();
  await c.close();
  await expect(c.open({ directory: old })).rejects.toThrow(/lacks writes that it once had.*join again/s);
  c.directory = temporaryDirectory();
  await c.join(b);
  expect((await c.store.maintenance.status()).memberId).not.toBe(memberId);
  expect(await namesOf(c.store)).toEqual(["a", "b", "c"]);
  await expectEqualHashes(seats);
});

test("the leader and a follower each move as they run, and keep their seats", async () => {
  const seats = await openCluster(3);
  const idsOf = async () => (await seats[2].store.maintenance.members()).map(({ id }) => id);
  const ids = await idsOf();
  for (const { store } of seats.slice(0, 2)) {
    const url = await freeUrl();
    await store.move(url, "127.0.0.1");
    await expect
      .poll(() => seats[2].store.maintenance.members())
      .toContainEqual(expect.objectContaining({ peerUrls: [url] }));
    await put(store, "k");
  }
  expect(await idsOf()).toEqual(ids);
  await expectEqualHashes(seats);
});

test("a join that was interrupted is finished by a start without flags", async () => {
  const [a, b, stop] = [await seat("a"), await seat("b"), new AbortController()];
  const joining = b.join(a, {}, stop.signal);
  await expect.poll(() => b.lines.join()).toMatch(/waiting for the store's other members.*ECONNREFUSED/);
  stop.abort(new Error("stopped"));
  await expect(joining).rejects.toThrow("stopped");
  await expect(b.open({ start: { kind: "reset" } })).rejects.toThrow("never finished joining");
  await put(await a.open({ start: { kind: "init" } }), "k");
  expect(await keysOf(await b.open())).toEqual(["k"]);
});

test("without a quorum calls fail and watches wait; a reset goes on alone, with revisions ahead", async () => {
  const [a, b] = await openCluster(2);
  await Promise.all([a.close(), b.close()]);
  await Promise.all([a.open({ peerClock: hurried }), b.open()]);
  const watch = startWatch(a.store, ALL);
  await b.close();
  const calls = [get(a.store, "k"), a.store.listLeases(), a.store.removeMember("nobody"), put(a.store, "unsure")];
  for (const { reason } of await Promise.allSettled(calls)) expect(reason).toMatchObject(failure("Unavailable"));
  expect(await a.store.maintenance.status()).toMatchObject({ leaderId: 0n, revision: 1 });
  await b.open();
  const { revision } = await put(b.store, "k");
  expect(await watch.events(revision)).toHaveLength(revision - 1);

  await Promise.all([a.close(), b.close()]);
  const alone = await a.open({ start: { kind: "reset" } });
  expect([await namesOf(alone), (await put(alone, "after")).revision]).toEqual([["a"], revision + 1e9 + 1]);
  await expect(get(alone, "k", revision)).rejects.toMatchObject(failure("Compacted"));
  await expect(b.open({ peerClock: hurried })).rejects.toThrow("was reset without it");
  b.directory = temporaryDirectory();
  expect(await keysOf(await b.join(a))).toEqual(expect.arrayContaining(["after", "k"]));
});
