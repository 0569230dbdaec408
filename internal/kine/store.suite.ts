import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { FakeClock } from "../clock/fake.ts";
import { ALL, bytes, failure, get, keysOf, plain, put, putOf, remove, startWatch } from "./helpers.suite.ts";
import { keyAfter, prefixRange } from "./keys.ts";
import { checkAgainstModel } from "./random.suite.ts";
import type { Store } from "./store.ts";

/**
 * What every backend must do. `open(clock)` gives a new, empty store. One that `keepsOwnTime` ends leases by a clock
 * that no test can move. One that `readsPreviousLate` looks up what an event replaced only as it sends the event.
 */
export function storeContract(open, options = {}) {
  const { keepsOwnTime = false, readsPreviousLate = false, seeds = [1, 2, 3, 4], rounds = 150 } = options;
  let store: Store & AsyncDisposable;
  let clock: FakeClock;
  beforeEach(async () => {
    clock = new FakeClock();
    store = await open(clock);
    onTestFinished(() => store[Symbol.asyncDispose]());
  });
  const many = (count, value) =>
    Promise.all(Array.from({ length: count }, (_, index) => put(store, `/k/${1000 + index}`, value)));

  describe("keys", () => {
    test("each write has a revision, and a key starts over after a delete", async () => {
      expect(await store.currentRevision()).toBe(1);
      await put(store, "a", "1");
      await put(store, "a", "2");
      const entry = { key: "a", value: "2", createRevision: 2, modRevision: 3, version: 2, lease: 0n };
      expect(await get(store, "a")).toEqual(entry);
      expect((await remove(store, { key: "a" })).revision).toBe(4);
      expect((await remove(store, { key: "a" })).revision).toBe(4);
      await put(store, "a", "");
      expect(await get(store, "a")).toMatchObject({ value: "", createRevision: 5, version: 1 });
      expect([await get(store, "a", 3), await get(store, "a", 4)]).toEqual([entry, undefined]);
    });

    test("keys and values are any bytes, in byte order", async () => {
      const keys = ["\0", "%", "'; --", "A", "__proto__", "a", "a\0", "a\0b", "\x80", "\xff", "\xff\xff"];
      await Promise.all(keys.toReversed().map((key) => put(store, key, key)));
      expect(plain((await store.range(ALL)).entries).map(({ key, value }) => [key, value])).toEqual(
        keys.map((key) => [key, key]),
      );
      expect(await keysOf(store, prefixRange("a"))).toEqual(["a", "a\0", "a\0b"]);
      expect(await keysOf(store, { key: "b", end: "a" })).toEqual([]);
    });

    test("pages at one revision make up one list, whatever is written between them", async () => {
      await many(700);
      const [whole, revision] = [await keysOf(store), await store.currentRevision()];
      const first = await store.range({ ...ALL, limit: 400, count: true });
      expect(first).toMatchObject({ more: true, count: 700, revision });
      await remove(store, ALL);
      const rest = await store.range({ ...ALL, key: keyAfter(first.entries.at(-1).key), limit: 300, revision });
      expect(rest).toMatchObject({ more: false, revision: revision + 1 });
      expect([...first.entries, ...rest.entries].map(({ key }) => key)).toEqual(whole);
    });

    test("a long list shows no write that lands while it is read", async () => {
      await many(2000, "old");
      const [{ entries, revision }] = await Promise.all([store.range(ALL), put(store, "/k/2999", "new")]);
      // Over a network the write may arrive first.
      expect(plain(entries.at(-1))).toMatchObject({ key: "/k/2999", value: revision === 2001 ? "old" : "new" });
    });

    test.each([
      ["EmptyKey", () => put(store, "")],
      ["InvalidArgument", () => put(store, "\u0161")],
      ["InvalidArgument", () => put(store, "a", "v", { lease: 2n ** 63n })],
      ["InvalidArgument", () => store.range({ key: "a", revision: Number.NaN })],
      ["FutureRevision", () => store.range({ key: "a", revision: 2 })],
      ["FutureRevision", () => store.compact(2)],
      ["KeyNotFound", () => put(store, "a", "v", { lease: "keep" })],
      ["LeaseNotFound", () => store.revokeLease(7n)],
      ["LeaseTtlTooLarge", () => store.grantLease({ ttlSeconds: 9_000_000_001 })],
      ["DuplicateKey", () => store.transact({ failure: [putOf("a"), putOf("a")] })],
      ["DuplicateKey", () => store.transact({ success: [putOf("a"), { kind: "delete", ...ALL }] })],
    ])("a wrong request is refused with %s (%#)", async (code, request) => {
      await expect(request()).rejects.toMatchObject(failure(code));
      expect(await store.currentRevision()).toBe(1);
    });
  });

  describe("transactions", () => {
    test("of many that create one key, one wins and the others see it", async () => {
      const compare = [{ key: "a", target: "modRevision", operator: "=", operand: 0 }];
      const results = await Promise.all(
        ["1", "2", "3"].map((value) =>
          store.transact({ compare, success: [putOf("a", value)], failure: [{ kind: "range", key: "a" }] }),
        ),
      );
      expect(results.map(({ succeeded }) => succeeded)).toEqual([true, false, false]);
      expect(plain(results[2].results)).toMatchObject([{ entries: [{ value: "1" }] }]);
    });

    test("operations see earlier ones, but nested compares do not", async () => {
      const compare = [{ key: "a", target: "value", operator: "=", operand: bytes("v") }];
      const success = [putOf("a"), { kind: "range", key: "a" }, { kind: "transaction", compare }];
      expect(await store.transact({ success })).toMatchObject({
        revision: 2,
        results: [{}, { entries: [{ modRevision: 2 }] }, { succeeded: false }],
      });
    });

    test("one that fails halfway leaves nothing, and spares those submitted with it", async () => {
      const failing = { success: [putOf("b"), putOf("c", "v", { lease: 9n })] };
      expect(await Promise.allSettled([put(store, "a"), store.transact(failing), put(store, "d")])).toMatchObject([
        { value: { revision: 2 } },
        { reason: failure("LeaseNotFound") },
        { value: { revision: 3 } },
      ]);
      expect(await keysOf(store)).toEqual(["a", "d"]);
    });
  });

  describe("watches", () => {
    test("report the range's changes from the call on, with what they replaced", async () => {
      await put(store, "/k/a", "1");
      const watch = startWatch(store, { ...prefixRange("/k/"), previous: true });
      await Promise.all([put(store, "/k/a", "2"), put(store, "/other"), remove(store, { key: "/k/a" })]);
      expect(await watch.events(5)).toMatchObject([
        { kind: "put", entry: { value: "2", modRevision: 3 }, previous: { value: "1" } },
        { kind: "delete", entry: { key: "/k/a", value: "", modRevision: 5, version: 0 }, previous: { value: "2" } },
      ]);
    });

    test("report progress only when asked", async () => {
      const [asked, quiet] = [startWatch(store, { key: "a" }), startWatch(store, { key: "a", progress: false })];
      const firstQuiet = quiet.next();
      await put(store, "b");
      expect(await asked.until(2)).toEqual([{ revision: 2, events: [] }]);
      await put(store, "a");
      expect((await firstQuiet).value).toMatchObject({ revision: 3, events: [{ entry: { key: "a" } }] });
    });

    test("can start in the future, and end on abort", async () => {
      const watch = startWatch(store, { ...ALL, fromRevision: 4 });
      await many(3);
      expect(await watch.events(4)).toMatchObject([{ entry: { modRevision: 4 } }]);
      const waiting = watch.next();
      watch.stop();
      expect((await waiting).done).toBe(true);
    });

    test("a slow reader gets everything, in bounded batches of whole revisions", async () => {
      const watch = startWatch(store, ALL);
      await many(600, "x".repeat(20_000));
      await remove(store, ALL);
      const batches = await watch.until(602);
      const revisions = batches.map(({ events }) => events.map(({ entry }) => entry.modRevision));
      expect(revisions.flat()).toEqual([...Array.from({ length: 600 }, (_, i) => i + 2), ...Array(600).fill(602)]);
      expect(revisions.map((each) => each.at(-1))).toEqual(batches.map(({ revision }) => revision));
      expect(Math.max(...revisions.map((each) => new Set(each).size))).toBeLessThan(100);
    });

    test("what was replaced counts towards a batch's bound", async () => {
      await many(12, "x".repeat(400_000));
      await many(12);
      const batches = await startWatch(store, { ...ALL, fromRevision: 14, previous: true }).until(25);
      expect(Math.max(...batches.map(({ events }) => events.length))).toBeLessThan(6);
    });
  });

  describe("compaction", () => {
    test("keeps the revision that it names, a deletion there included", async () => {
      await Promise.all([put(store, "a"), put(store, "b"), remove(store, { key: "b" }), put(store, "a", "new")]);
      await store.compact(4);
      await clock.advance(60_000);
      const compacted = failure("Compacted", { compactedRevision: 4 });
      await expect(get(store, "a", 3)).rejects.toMatchObject(compacted);
      await expect(store.compact(4)).rejects.toMatchObject(compacted);
      await expect(startWatch(store, { ...ALL, fromRevision: 3 }).next()).rejects.toMatchObject(compacted);
      expect(await get(store, "a", 4)).toMatchObject({ value: "v" });
      const events = await startWatch(store, { ...ALL, fromRevision: 4 }).events(5);
      expect(events).toMatchObject([{ kind: "delete" }, { kind: "put" }]);
    });

    test("does not end a watch that keeps up", async () => {
      const events = startWatch(store, { key: "a", previous: true }).events(4);
      await Promise.all([put(store, "a", "1"), put(store, "a", "2"), put(store, "a", "3"), store.compact(4)]);
      expect((await events).map(({ entry }) => entry.value)).toEqual(["1", "2", "3"]);
      if (readsPreviousLate) return;
      expect((await events).map(({ previous }) => previous?.value)).toEqual([undefined, "1", "2"]);
    });
  });

  describe("leases", () => {
    test.runIf(keepsOwnTime)("expiry deletes the attached keys in one revision", async () => {
      const { id } = await store.grantLease({ ttlSeconds: 60 });
      await Promise.all(["b", "a", "detached"].map((key) => put(store, key, "v", { lease: id })));
      await put(store, "detached");
      expect(await store.keepLeaseAlive(id)).toEqual({ id, ttlSeconds: 60 });
      const remainingSeconds = expect.closeTo(59, -1);
      expect(await store.leaseTimeToLive(id, { keys: true })).toMatchObject({ remainingSeconds, keys: ["a", "b"] });
      const watch = startWatch(store, { ...ALL, fromRevision: 7 });
      const short = await store.grantLease({ ttlSeconds: 2 });
      await store.transact({ success: ["b", "a"].map((key) => putOf(key, "v", { lease: short.id })) });
      expect(await watch.events(7)).toMatchObject(["a", "b"].map((key) => ({ kind: "delete", entry: { key } })));
      expect([await store.listLeases(), await store.leaseTimeToLive(short.id)]).toEqual([[id], undefined]);
      await expect(store.keepLeaseAlive(short.id)).rejects.toMatchObject(failure("LeaseNotFound"));
    });

    test.skipIf(keepsOwnTime)(
      "expiry deletes the attached keys in one revision, whatever the wall clock does",
      async () => {
        const { id } = await store.grantLease({ ttlSeconds: 10 });
        await Promise.all(["b", "a", "detached"].map((key) => put(store, key, "v", { lease: id })));
        await put(store, "detached");
        const watch = startWatch(store, ALL);
        clock.step(86_400_000);
        await clock.advance(9000);
        expect(await store.keepLeaseAlive(id)).toEqual({ id, ttlSeconds: 10 });
        await clock.advance(7000);
        expect(await store.leaseTimeToLive(id, { keys: true })).toMatchObject({
          remainingSeconds: 3,
          keys: ["a", "b"],
        });
        await clock.advance(3000);
        expect((await watch.events(6)).map(({ kind, entry }) => [kind, entry.key, entry.modRevision])).toEqual([
          ["delete", "a", 6],
          ["delete", "b", 6],
        ]);
        expect([await store.listLeases(), await store.leaseTimeToLive(id)]).toEqual([[], undefined]);
        await expect(store.keepLeaseAlive(id)).rejects.toMatchObject(failure("LeaseNotFound"));
      },
    );

    test.each([2n ** 63n - 1n, -(2n ** 63n)])("the ID %s keeps all its bits", async (id) => {
      expect(await store.grantLease({ id, ttlSeconds: 0 })).toEqual({ id, ttlSeconds: 2 });
      await expect(store.grantLease({ id, ttlSeconds: 5 })).rejects.toMatchObject(failure("LeaseExists"));
      await put(store, "a", "v", { lease: id });
      expect([(await get(store, "a")).lease, await store.listLeases()]).toEqual([id, [id]]);
    });

    test("a late expiry spares a new lease with the same ID", async () => {
      await store.grantLease({ id: 1n, ttlSeconds: 5 });
      let replaced = Promise.resolve([]);
      clock.after(4999, () => {
        // Through a follower, the expiry can be the first to end the old lease.
        const revoked = store.revokeLease(1n).catch((error) => expect(error).toMatchObject(failure("LeaseNotFound")));
        replaced = Promise.all([revoked, store.grantLease({ id: 1n, ttlSeconds: 60 })]);
      });
      await clock.advance(5000);
      await replaced;
      await put(store, "a", "v", { lease: 1n });
      expect(await store.listLeases()).toEqual([1n]);
    });
  });

  test("an idle store has no timer", async () => {
    await store.revokeLease((await store.grantLease({ ttlSeconds: 60 })).id);
    await store.compact((await put(store, "a")).revision);
    await clock.advance(60_000);
    expect(clock.pendingTimers).toBe(0);
  });

  test("closing finishes submitted writes, fails the rest and leaves no timer", async () => {
    const waiting = expect(startWatch(store, { key: "a" }).next()).rejects.toMatchObject(failure("Unavailable"));
    const granted = store.grantLease({ ttlSeconds: 60 });
    await store[Symbol.asyncDispose]();
    await waiting;
    expect([(await granted).ttlSeconds, clock.pendingTimers]).toEqual([60, 0]);
    await expect(put(store, "a")).rejects.toMatchObject(failure("Unavailable"));
    await expect(get(store, "a")).rejects.toMatchObject(failure("Unavailable"));
  });

  test.each(seeds)("random calls get a simple model's answers (seed %i)", (seed) =>
    checkAgainstModel({ store, clock, seed, rounds }),
  );
}
