import { expect, test } from "vitest";
import { temporaryDirectory } from "../helpers.suite.ts";
import { spawnWithStore } from "./open.suite.ts";

test("on a full disk the store starts and reads, refuses writes, and recovers", async () => {
  const disk = temporaryDirectory();
  const onSmallDisk = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=4m disk "$0" && exec "$@"', disk];
  const child = spawnWithStore(
    `
    import { rmSync, writeFileSync } from "node:fs";
    process.chdir(${JSON.stringify(disk)});
    const put = (store, key) =>
      store
        .transact({ success: [{ kind: "put", key, value: new Uint8Array(key === "a" ? 1 : 500_000) }] })
        .then(({ revision }) => console.log("wrote", revision), ({ code }) => console.log(code));
    const read = async (store) => console.log("read", (await store.range({ key: "a", end: "z" })).entries.length);
    let store = await open("db");
    await put(store, "a");
    try { writeFileSync("filler", new Uint8Array(5e6)); } catch {}
    await put(store, "b");
    await read(store);
    await open("new").catch(({ message }) => console.log(/the disk is full/.exec(message)?.[0] ?? message));
    await store[Symbol.asyncDispose]();
    store = await open("db");
    await read(store);
    await put(store, "b");
    rmSync("filler");
    await put(store, "b");
    await store[Symbol.asyncDispose]();`,
    onSmallDisk,
  );
  expect(await child.ended).toBe(0);
  expect(child.lines()).toEqual(["wrote 2", "NoSpace", "read 1", "the disk is full", "read 1", "NoSpace", "wrote 3"]);
});
