import { join } from "node:path";
import { expect, test } from "vitest";
import { fullRun } from "../../../test/support/full-run.ts";
import { temporaryDirectory } from "../helpers.suite.ts";
import { spawnWithStore } from "../sqlite/open.suite.ts";
import { freeUrl, tls } from "./cluster.suite.ts";

const MIB = 2 ** 20;

test.runIf(fullRun).each([
  { backend: "a lone store", members: 0 },
  { backend: "three members", members: 3 },
])(
  "a million updates of 1,000 keys leave the files and memory of $backend flat",
  { timeout: 1_800_000 },
  async (given) => {
    const urls = await Promise.all(Array.from({ length: given.members }, freeUrl));
    // The purge follows a compaction after a delay. Without it, sizes do not depend on the machine's speed.
    const child = spawnWithStore(`
    import { readdirSync, statSync } from "node:fs";
    import { setFlagsFromString } from "node:v8";
    import { runInNewContext } from "node:vm";
    import { openRaftStore } from ${JSON.stringify(join(import.meta.dirname, "open.ts"))};
    const { root, tls, urls } = ${JSON.stringify({ root: temporaryDirectory(), tls, urls })};
    const common = { log, peerClock: clock, clock: { ...clock, after: (_delayMs, callback) => clock.after(0, callback) } };
    const { signal } = new AbortController();
    const stores = urls.length === 0 ? [await openSqliteStore({ ...common, directory: root + "/0" }, signal)] :
      await Promise.all(urls.map((peerUrl, place) => openRaftStore({
        ...common, name: "m" + place, directory: root + "/" + place, peerUrl, tls,
        start: place === 0 ? { kind: "init" } : { kind: "join", peerUrls: [urls[0]] },
      }, signal)));
    const sizeOf = (name) => statSync(root + "/0/" + name, { throwIfNoEntry: false })?.size ?? 0;
    const value = new Uint8Array(1000);
    setFlagsFromString("--expose-gc");
    const collect = runInNewContext("gc");
    for (let round = 1; round <= 1000; round++) {
      await Promise.all(Array.from({ length: 1000 }, (_, index) =>
        stores[index % stores.length].transact({ success: [{ kind: "put", key: "/registry/k" + index, value }] })));
      const revision = await stores[0].currentRevision();
      if (round % 10 === 0) await stores[0].compact(revision - 5000);
      const directory = readdirSync(root + "/0").reduce((total, name) => total + sizeOf(name), 0);
      const resident = process.memoryUsage.rss();
      if (round % 100 === 0) collect();
      const heap = round % 100 === 0 ? process.memoryUsage().heapUsed : 0;
      console.log(JSON.stringify({ revision, database: sizeOf("state.db"), directory, resident, heap }));
    }
    for (const store of stores) await store[Symbol.asyncDispose]();`);
    expect(await child.ended).toBe(0);
    const samples = child.lines().map((line) => JSON.parse(line));
    expect(samples.at(-1).revision).toBe(1_000_001);
    for (const measure of ["database", "directory", "resident", "heap"]) {
      const peakMiB = (from, to) => Math.round(Math.max(...samples.slice(from, to).map((each) => each[measure])) / MIB);
      const [early, late] = [peakMiB(0, 250), peakMiB(750, 1000)];
      console.log(`${given.backend}, ${measure}: at most ${early} MiB in the first quarter, and ${late} in the last`);
      expect.soft(late, measure).toBeLessThanOrEqual(early * 1.2 + 4);
    }
  },
);
