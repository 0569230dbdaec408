import { join } from "node:path";
import { expect, test } from "vitest";
import { temporaryDirectory } from "../helpers.suite.ts";
import { spawnWithStore } from "../sqlite/open.suite.ts";
import { freeUrl, tls } from "./cluster.suite.ts";

test("a leader whose disk is full refuses writes and reads on, hands over, and recovers", async () => {
  const [disk, roomy] = [temporaryDirectory(), temporaryDirectory()];
  const onSmallDisk = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=24m disk "$0" && exec "$@"', disk];
  const given = { disk, roomy, tls, urls: [await freeUrl(), await freeUrl(), await freeUrl()] };
  const child = spawnWithStore(
    `
    import { rmSync, writeFileSync } from "node:fs";
    import { openRaftStore } from ${JSON.stringify(join(import.meta.dirname, "open.ts"))};
    const { disk, roomy, tls, urls } = ${JSON.stringify(given)};
    const [a, b, c] = await Promise.all(urls.map((peerUrl, place) => openRaftStore({
      name: "m" + place, directory: (place === 0 ? disk : roomy) + "/" + place, peerUrl, tls, clock, log,
      start: place === 0 ? { kind: "init" } : { kind: "join", peerUrls: [urls[0]] },
    }, new AbortController().signal)));
    const put = (store) => store
      .transact({ success: [{ kind: "put", key: "k", value: new Uint8Array(500_000) }] })
      .then(({ revision }) => console.log("wrote", revision), ({ code }) => console.log(code));
    try { writeFileSync(disk + "/filler", new Uint8Array(30e6)); } catch {}
    await put(a);
    console.log("read", await a.currentRevision());
    await put(b);
    while (a.isLeader) await new Promise((resolve) => setTimeout(resolve, 10));
    await put(c);
    rmSync(disk + "/filler");
    console.log("read", await a.currentRevision());
    await put(a);
    for (const store of [a, b, c]) await store[Symbol.asyncDispose]();`,
    onSmallDisk,
  );
  expect(await child.ended).toBe(0);
  expect(child.lines()).toEqual(["NoSpace", "read 1", "wrote 2", "wrote 3", "read 3", "wrote 4"]);
});
