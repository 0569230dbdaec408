import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryDirectory } from "../helpers.suite.ts";
import { freeUrl, tls } from "../raft/cluster.suite.ts";
import { spawnWithStore } from "./open.suite.ts";

test.each(["a lone store", "a member"])("on a disk that is kept full, %s deletes and compacts", async (kind) => {
  const disk = temporaryDirectory();
  const onSmallDisk = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=64m disk "$0" && exec "$@"', disk];
  const member = kind === "a member" && { name: "m", peerUrl: await freeUrl(), tls, start: { kind: "init" } };
  const child = spawnWithStore(
    `
    import { appendFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
    import { setTimeout } from "node:timers/promises";
    import { openRaftStore } from ${JSON.stringify(join(import.meta.dirname, "../raft/open.ts"))};
    process.chdir(${JSON.stringify(disk)});
    const member = ${JSON.stringify(member)};
    const options = { directory: "db", keepsReserve: true, clock, log, ...member };
    const start = () => (member ? openRaftStore : openSqliteStore)(options, new AbortController().signal);
    const fill = () => { try { appendFileSync("filler", new Uint8Array(64e6)); } catch {} };
    const outcomeOf = (write) => write.then(() => "done", ({ code }) => code);
    const put = (key, compare) =>
      outcomeOf(store.transact({ compare, success: [{ kind: "put", key, value: new Uint8Array(300_000) }] }));
    const add = (key) => put(key, [{ key, target: "modRevision", operator: "=", operand: 0 }]);
    mkdirSync("db/reserve", { recursive: true });
    let store = await start();
    for (const key of "abc") await add(key);
    while (!existsSync("db/reserve/15")) await setTimeout(5);
    await setTimeout(50);
    fill();
    console.log("add", await add("d"));
    console.log("change", await put("a"));
    let outcome = "done";
    for (let round = 0; round < 200 && outcome === "done"; round++) { fill(); outcome = await put("a"); }
    console.log("endless changes", outcome, (await store.maintenance.status()).isDiskFull);
    await store[Symbol.asyncDispose]();
    fill();
    store = await start();
    fill();
    console.log("delete", await outcomeOf(store.transact({ success: [{ kind: "delete", key: "b" }] })));
    fill();
    console.log("compact", await outcomeOf(store.compact(await store.currentRevision())));
    while ((await store.maintenance.status()).purgeLagMs > 0) await setTimeout(20);
    console.log("purged", (await store.maintenance.status()).usedBytes < 1e6);
    rmSync("filler");
    console.log("add", await add("d"), (await store.maintenance.status()).isDiskFull, existsSync("db/reserve/15"));
    await store[Symbol.asyncDispose]();`,
    onSmallDisk,
  );
  expect(await child.ended).toBe(0);
  expect(child.lines()).toEqual([
    ...["add NoSpace", "change done", "endless changes NoSpace true"],
    ...["delete done", "compact done", "purged true", "add done false true"],
  ]);
});
