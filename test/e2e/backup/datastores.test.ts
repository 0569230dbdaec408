import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openDatastore } from "../../../internal/kine/migrate/datastore.ts";
import { FILLING_KEY, refusePartlyFilled } from "../../../internal/kine/migrate/unfinished.ts";
import { readClusterKeys, writeClusterKeys } from "../../../internal/kine/snapshot/cluster-keys.ts";
import { run } from "../../../internal/process/run.ts";
import { dump, fingerprint, openStoreOf, put, surroundings } from "../../support/backups.ts";
import { startEtcd, startPostgres } from "../../support/datastores.ts";
import { fullRun } from "../../support/full-run.ts";
import { proaPath } from "../../support/proa.ts";
import { toolPath } from "../../support/tools.ts";

// The built executable, on real etcd and PostgreSQL. It starts no server. Each test goes on from the one before.

const KEYS = { "tls/server-ca.crt": "the CA", token: "sesame\n" };

let folder;
let postgres;
let etcd;
let expected;

const at = (name) => join(folder, name);
const proa = async (...args) =>
  (await run(proaPath(), args, { env: { HOME: folder, PROA_DATA_DIR: at("server"), PROA_CONFIG_FILE: at("config") } }))
    .stdout;
const connect = (datastore) => openDatastore(datastore, { readOnly: false }, surroundings);
const etcdAccess = () => ({ endpoint: etcd.endpoint, ...etcd.files });
const tlsFlags = (prefix) =>
  ["ca", "cert", "key"].map((name) => `--${prefix}-${name}file=${etcd.files[`${name}File`]}`);
const etcdctl = (...args) => {
  const { caFile, certFile, keyFile } = etcd.files;
  const access = [`--endpoints=${etcd.endpoint}`, `--cacert=${caFile}`, `--cert=${certFile}`, `--key=${keyFile}`];
  return run(toolPath("etcdctl"), [...access, ...args]);
};

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "proa-datastores-"));
  writeFileSync(at("config"), "");
  [postgres, etcd] = await Promise.all([startPostgres(), startEtcd({ tls: true })]);
  await writeClusterKeys(at("server/server"), KEYS);
  await using store = await openStoreOf(at("server"));
  await Promise.all(Array.from({ length: 500 }, (_, index) => put(store, `/registry/pods/a/${index}`, `pod ${index}`)));
  await put(
    store,
    "/registry/events/a/e",
    "event",
    (await store.grantLease({ id: 2n ** 62n + 3n, ttlSeconds: 3600 })).id,
  );
  await put(store, "/registry/configmaps/a/large", randomBytes(1_000_000));
  await put(store, "\xff\0binary", "");
  expected = await dump(store);
});

afterAll(async () => {
  await Promise.all([postgres?.[Symbol.asyncDispose](), etcd?.[Symbol.asyncDispose]()]);
  rmSync(folder, { recursive: true });
});

test("a cluster moves from SQLite to PostgreSQL to etcd and back, always to later revisions", async () => {
  const before = fingerprint(at("server"));
  const toPostgres = ["migrate", "--from", at("server"), "--to", postgres.endpoint()];
  expect(await proa(...toPostgres, "--dry-run")).toMatch(/500 {2}pods\n.*would copy 503 keys and 1 leases/s);
  await expect(postgres.connect("kubernetes")).rejects.toThrow("does not exist");
  await proa(...toPostgres);
  expect(fingerprint(at("server"))).toEqual(before);
  await expect(proa(...toPostgres)).rejects.toThrow("the target is not empty");
  await proa("migrate", "--from", postgres.endpoint(), "--to", etcd.endpoint, ...tlsFlags("to"));
  const keys = `--from-keys=${at("server/server")}`;
  await proa("migrate", "--from", etcd.endpoint, ...tlsFlags("from"), "--to", at("back"), keys);
  expect(await readClusterKeys(at("back/server"))).toEqual(KEYS);

  let earlier = 504;
  for (const open of [
    () => connect({ endpoint: postgres.endpoint() }),
    () => connect(etcdAccess()),
    () => openStoreOf(at("back")),
  ]) {
    await using store = await open();
    expect(await dump(store)).toEqual(expected);
    const { entries, revision } = await store.range({ key: "\0", end: "\0", keysOnly: true });
    const revisions = new Set(entries.map(({ modRevision }) => modRevision));
    expect([revisions.size, Math.min(...revisions) > earlier]).toEqual([503, true]);
    await expect(store.range({ key: "a", revision: earlier })).rejects.toMatchObject({ code: "Compacted" });
    earlier = revision;
  }
});

test("a file that real etcd saved restores, as of its last revision", async () => {
  await using source = await connect(etcdAccess());
  await put(source, "/registry/pods/a/1", "changed");
  await put(source, "/again", "before");
  await etcdctl("del", "--prefix", "/registry/pods/a/2");
  await etcdctl("del", "/again");
  await put(source, "/again", "after");
  await etcdctl("snapshot", "save", at("etcd.db"));

  const status = JSON.parse(await proa("etcd-snapshot", "status", "-o", "json", at("etcd.db")));
  expect(status).toMatchObject({ format: "etcd", revision: await source.currentRevision(), keys: 393, leases: 1 });
  expect(await proa("etcd-snapshot", "restore", "-d", at("from-etcd"), at("etcd.db"))).toContain("has no CAs or keys");
  await using restored = await openStoreOf(at("from-etcd"));
  expect(await dump(restored)).toEqual(await dump(source));
  expect(await restored.listLeases()).toEqual([2n ** 62n + 3n]);

  const bytes = readFileSync(at("etcd.db"));
  for (const [changed, reason] of [
    [Buffer.from(bytes).fill(7, 20_000, 20_100), "its checksum is wrong"],
    [bytes.subarray(0, 40_960), "it is cut short"],
    [Buffer.from(bytes.subarray(0, -32)).fill(0, 8192), "a page is not where it belongs"],
  ]) {
    writeFileSync(at("bad.db"), changed);
    await expect(proa("etcd-snapshot", "restore", "-d", at("none"), at("bad.db"))).rejects.toThrow(reason);
  }
  expect(existsSync(at("none"))).toBe(false);
});

async function restoresInto(datastore, flags) {
  await using store = await connect(datastore);
  const saved = await dump(store);
  const [, snapshot] = /^saved (\S+)/.exec(await proa("etcd-snapshot", "save", ...flags));
  const { revision } = await put(store, "/later", "kept aside");

  const [, aside] = /the old data is in (\S+)/.exec(await proa("etcd-snapshot", "restore", ...flags, snapshot));
  expect(await dump(store)).toEqual(saved);
  expect(await store.currentRevision()).toBeGreaterThan(revision + 10_000);
  await expect(store.range({ key: "a", revision })).rejects.toMatchObject({ code: "Compacted" });
  expect(readdirSync(aside)).toEqual(["snapshot", "tls", "token"]);

  // As a restore that was interrupted leaves it.
  await put(store, FILLING_KEY, "");
  await expect(refusePartlyFilled(store)).rejects.toThrow("has not finished");
  await expect(proa("etcd-snapshot", "save", ...flags)).rejects.toThrow("has not finished");
  await proa("etcd-snapshot", "restore", ...flags, join(aside, "snapshot"));
  expect(await dump(store)).toEqual({ ...saved, "/later": "kept aside" });
}

test("PostgreSQL is restored in place, and its old data can be brought back", () =>
  restoresInto({ endpoint: postgres.endpoint() }, [`--datastore-endpoint=${postgres.endpoint()}`]));

test.runIf(fullRun)("so is etcd", () =>
  restoresInto(etcdAccess(), [`--datastore-endpoint=${etcd.endpoint}`, ...tlsFlags("datastore")]),
);

test.runIf(fullRun)("an etcd that is far behind is refused, until etcd's own tool has moved it forward", async () => {
  await using behind = await startEtcd();
  const migrate = () => proa("migrate", "--from", postgres.endpoint(), "--to", behind.endpoint);
  const [bump] = /--bump-revision \d+ --mark-compacted/.exec(await migrate().catch(({ message }) => message));

  await run(toolPath("etcdctl"), [`--endpoints=${behind.endpoint}`, "snapshot", "save", at("empty.db")]);
  await run(toolPath("etcdctl"), [
    "snapshot",
    "restore",
    at("empty.db"),
    `--data-dir=${at("ahead")}`,
    ...bump.split(" "),
  ]);
  await using ahead = await startEtcd({ flags: [`--data-dir=${at("ahead")}`] });
  expect(await proa("migrate", "--from", postgres.endpoint(), "--to", ahead.endpoint)).toContain("copied 504 keys");
});
