import { once } from "node:events";
import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { connect } from "node:tls";
import { expect, test } from "vitest";
import { failure, keysOf, put, putOf, remove } from "../helpers.suite.ts";
import { open as openLone } from "../sqlite/open.suite.ts";
import { DamagedDatabaseError } from "../sqlite/refusals.ts";
import { addressOf } from "./channel.ts";
import { openCluster, seat, tls } from "./cluster.suite.ts";
import { encode } from "./codec.ts";
import { LogFile } from "./log-file.ts";
import { issuePeerTls } from "./peer-tls.suite.ts";

const framed = (data) => {
  const frame = encode(data, { leadBytes: 4 });
  frame.writeUInt32BE(frame.length - 4);
  return frame;
};

/** All that the member says before it hangs up. */
async function answerTo(url, client, bytes) {
  const socket = connect({ ...addressOf(url), ca: tls.ca, cert: client?.certificate, key: client?.key });
  let answer = "";
  socket.on("data", (chunk) => {
    answer += chunk;
  });
  socket.write(bytes);
  await once(socket, "close").catch(() => {});
  return answer;
}

test("a member talks only to its own CA's holders, cluster and protocol, and takes new certificates", async () => {
  const [[a], other] = [await openCluster(1), await issuePeerTls(["127.0.0.1"])];
  const hello = { protocol: 1, purpose: "link", clusterId: "elsewhere", from: "x", peerUrl: "https://127.0.0.1:1" };
  const ask = (client, rest = {}) => answerTo(a.peerUrl, client, framed({ ...hello, ...rest }));
  expect([await ask(undefined), await ask(other.client)]).toEqual(["", ""]);
  expect(await ask(tls.client)).toContain("another cluster");
  expect(await ask(tls.client, { protocol: 2 })).toContain("version 1");
  expect(await ask(tls.client, { clusterId: "", to: "y" })).toContain("another member has that address");
  expect(await answerTo(a.peerUrl, tls.client, Buffer.from("GET / HTTP/1.1\r\n\r\n"))).toBe("");
  expect(await answerTo(a.peerUrl, tls.client, framed(null))).toBe("");

  a.store.replaceTls({ ...other, serving: tls.serving });
  expect([await ask(undefined), await ask(tls.client)]).toEqual(["", ""]);
  a.store.replaceTls(other);
  await put(a.store, "k");
  expect(await keysOf(await (await seat("b")).join(a, { tls: other }))).toEqual(["k"]);
});

test("writes past a limit or the quota are refused, and the member goes on", async () => {
  const [{ store }] = await openCluster(1, { quotaBytes: 100_000 });
  await expect(put(store, "k", "x".repeat(17 * 2 ** 20))).rejects.toMatchObject(failure("InvalidArgument"));
  let nested = putOf("k");
  for (let depth = 0; depth < 150; depth++) nested = { kind: "transaction", success: [nested] };
  await expect(store.transact(nested)).rejects.toThrow("nested too deeply");
  await put(store, "k", "x".repeat(200_000));
  await expect(put(store, "k")).rejects.toMatchObject(failure("NoSpace"));
  await store.compact((await remove(store, { key: "k" })).revision);
  await store.maintenance.defragment();
  expect((await put(store, "k")).revision).toBe(4);
});

test.each(["http://127.0.0.1:2380", "127.0.0.1:2380", "https://127.0.0.1:2380/path", "https://::1:2380"])(
  "%s is no member's URL",
  async (peerUrl) => {
    await expect((await seat("a")).open({ peerUrl, start: { kind: "init" } })).rejects.toThrow("https://HOST:PORT");
  },
);

test("a conversion cut short is finished, and files that do not belong together are refused", async () => {
  const [a, rival] = [await seat("a"), await seat("rival")];
  const path = (name) => join(a.directory, name);
  {
    await using lone = await openLone(a.directory);
    await put(lone, "k");
    await using log = new LogFile(path("raft.log"), { id: "0123456789abcdef" });
    await log.write({ ballot: { term: 0 }, base: { index: 0, term: 0 }, entries: [] });
  }
  copyFileSync(path("state.db"), path("before"));
  expect(await keysOf(await a.open())).toEqual(["k"]);
  await expect(rival.open({ peerUrl: a.peerUrl, start: { kind: "init" } })).rejects.toThrow(/cannot listen.*ss -ltnp/s);
  await a.close();
  copyFileSync(path("before"), path("state.db"));
  await expect(a.open()).rejects.toThrow("older than the raft.log");
  for (const name of ["state.db", "state.db-wal", "state.db-shm"]) rmSync(path(name), { force: true });
  await expect(a.open()).rejects.toThrow(DamagedDatabaseError);
});
