import { createHash, randomBytes } from "node:crypto";
import { mkdtempDisposable, readFile, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { systemClock as clock } from "../../clock/clock.ts";
import { prefixRange } from "../keys.ts";
import { openMemoryStore } from "../sqlite/memory.ts";
import { openClusterKeys, readClusterKeys, sealClusterKeys, writeClusterKeys } from "./cluster-keys.ts";
import { exportSnapshot } from "./export.ts";
import { describeSnapshot, openSnapshot } from "./read.ts";
import { SnapshotFile } from "./snapshot-file.ts";

const signal = new AbortController().signal;
const KEYS = { token: `K10${"a".repeat(64)}::server:sesame\n`, "tls/server-ca.key": "the CA's key" };

let folder;
let store;
let server;
let saved;
let expected;

const put = (key, value, lease?) => store.transact({ success: [{ kind: "put", key, value, lease }] });
const save = async (options) =>
  Buffer.concat(await Array.fromAsync(exportSnapshot({ store, clock, ...options }, signal)));

async function fileOf(bytes) {
  const path = join(folder.path, randomBytes(4).toString("hex"));
  await writeFile(path, bytes);
  return SnapshotFile.open(path, "S");
}

async function readAll(bytes, password?) {
  await using file = await fileOf(bytes);
  const { contents, keys } = await openSnapshot(file, password);
  const pages = await Array.fromAsync(contents.pages());
  const [leases, entries] = [pages.flatMap((page) => page.leases), pages.flatMap((page) => page.entries)];
  return { revision: contents.revision, keys, leases, entries };
}

function withChecksum(body) {
  const padded = Buffer.concat([body, Buffer.alloc((512 - (body.length % 512)) % 512)]);
  return Buffer.concat([padded, createHash("sha256").update(padded).digest()]);
}

/** The magic, and each frame with its head. */
function split(bytes) {
  const parts = [bytes.subarray(0, 14)];
  for (let at = 14; parts.at(-1)[0] !== 0x45; at += parts.at(-1).length) {
    parts.push(bytes.subarray(at, at + 5 + bytes.readUInt32BE(at + 1)));
  }
  return parts;
}

beforeAll(async () => {
  folder = await mkdtempDisposable(join(tmpdir(), "proa-snapshot-"));
  server = join(folder.path, "server");
  await writeClusterKeys(server, KEYS);
  store = openMemoryStore(clock);
  await store.grantLease({ id: -7n, ttlSeconds: 600 });
  await store.grantLease({ id: 2n ** 62n + 1n, ttlSeconds: 900 });
  await Promise.all(Array.from({ length: 300 }, (_, index) => put(`/many/${index}`, Buffer.from(`value ${index}`))));
  await put("/registry/secrets/default/a", Buffer.from("hunter2hunter2"), -7n);
  await put("\0", Buffer.alloc(0));
  await put("\xff\xff", randomBytes(300_000));
  await put("/many/1", Buffer.from("changed"));
  await store.transact({ success: [{ kind: "delete", key: "/many/2" }] });
  const { revision, entries } = await store.range(prefixRange(""));
  const leases = [
    { id: -7n, ttlSeconds: 600 },
    { id: 2n ** 62n + 1n, ttlSeconds: 900 },
  ];
  expected = { revision, entries, leases, keys: KEYS };
  saved = await save({ directory: server, compress: false });
});

afterAll(async () => {
  await store[Symbol.asyncDispose]();
  await folder.remove();
});

describe("a snapshot", () => {
  test("gives back every key, lease and file", async () => {
    expect(await readAll(saved, "sesame")).toEqual(expected);
  });

  test("that an earlier release saved still opens", async () => {
    const bytes = Buffer.from(await readFile(join(import.meta.dirname, "testdata/format-1.base64"), "utf8"), "base64");
    expect(await readAll(bytes, "sesame")).toEqual({
      revision: 3,
      keys: { token: "sesame\n" },
      leases: [{ id: 7n, ttlSeconds: 60 }],
      entries: [{ key: "/a", value: Buffer.from("two"), createRevision: 2, modRevision: 3, version: 2, lease: 7n }],
    });
  });

  test("ends as etcd's clients demand", () => {
    expect(withChecksum(saved.subarray(0, -32)).equals(saved)).toBe(true);
  });

  test("shows no value, name or key without the token, only its totals", async () => {
    for (const text of ["hunter2", "/registry", "sesame", "CA's key"]) expect(saved.includes(text)).toBe(false);
    await using file = await fileOf(saved);
    expect(describeSnapshot(file)).toMatchObject({ format: 1, encrypted: true, keys: 302, leases: 2 });
    await expect(readAll(saved)).rejects.toThrow("the snapshot S is encrypted");
    await expect(readAll(saved, "sesam")).rejects.toThrow("the token does not open the snapshot S");
  });

  test("of a store that has no token is in the clear", async () => {
    const bytes = await save({ directory: join(folder.path, "none") });
    expect(await readAll(bytes)).toEqual({ ...expected, keys: {} });
  });

  test.each([
    ["a changed bit", (bytes) => Buffer.from(bytes).fill(bytes[900] ^ 1, 900, 901), "its checksum is wrong"],
    ["a missing end", (bytes) => bytes.subarray(0, -100), "it is cut short"],
    ["a missing block", (bytes) => bytes.subarray(0, -512), "its checksum is wrong"],
  ])("is refused with %s", async (_name, change, reason) => {
    await expect(readAll(change(saved), "sesame")).rejects.toThrow(`the snapshot S is damaged: ${reason}`);
  });

  test.each([
    ["its last page dropped", (parts) => parts.toSpliced(-2, 1), "it has been changed"],
    ["two pages swapped", (parts) => parts.with(4, parts[5]).with(5, parts[4]), "it has been changed"],
    ["its end frame dropped", (parts) => parts.slice(0, -1), "it is cut short"],
  ])("is refused with %s, even under a new checksum", async (_name, change, reason) => {
    await expect(readAll(withChecksum(Buffer.concat(change(split(saved)))), "sesame")).rejects.toThrow(reason);
  });

  test("in a newer format is refused with advice", async () => {
    const body = Buffer.from(saved.subarray(0, -32).toString("latin1").replace('"format":1', '"format":2'), "latin1");
    await expect(readAll(withChecksum(body), "sesame")).rejects.toThrow(/in format 2.*\n.*newer proa/);
  });

  test("is of one revision, whatever is written while it is read", async () => {
    const chunks = [];
    for await (const chunk of exportSnapshot({ store, clock, directory: join(folder.path, "none") }, signal)) {
      chunks.push(chunk);
      await put(`/many/${299 - chunks.length}`, Buffer.from("late"));
      await put(`/new/${chunks.length}`, Buffer.from("late"));
    }
    expect(await readAll(Buffer.concat(chunks))).toEqual({ ...expected, keys: {} });
  });
});

test("the cluster's keys open with their password alone, and name no other file", async () => {
  const sealed = await sealClusterKeys({ ...(await readClusterKeys(server)), "../escape": "x" }, "sesame");
  expect(await openClusterKeys(sealed, "other")).toBeUndefined();
  const opened = await openClusterKeys(sealed, "sesame");
  expect(opened).toEqual(KEYS);

  const copy = join(folder.path, "copy");
  await writeClusterKeys(copy, opened);
  expect(await readFile(join(copy, "tls/server-ca.key"), "utf8")).toBe("the CA's key");
  expect((await stat(join(copy, "token"))).mode & 0o777).toBe(0o600);
});
