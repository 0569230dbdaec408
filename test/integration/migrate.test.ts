import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { readEncryptionConfiguration } from "../../internal/encryption/configuration.ts";
import { Encryption } from "../../internal/encryption/encryption.ts";
import { migrate } from "../../internal/kine/migrate/migrate.ts";
import { renderReport } from "../../internal/kine/migrate/report.ts";
import { ENCRYPTION_FILE, readClusterKeys, writeClusterKeys } from "../../internal/kine/snapshot/cluster-keys.ts";
import { cbcKey, dump, fingerprint, openStoreOf, put, surroundings } from "../support/backups.ts";

const SECRET = "/registry/secrets/default/password";
const key = cbcKey();

let folder;
let source;
let target;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "proa-migrate-test-"));
  [source, target] = [join(folder, "source"), join(folder, "target")];
});
afterEach(() => rmSync(folder, { recursive: true }));

const run = (options = {}) =>
  migrate({ from: source, dataDirectory: target, defaultDataDirectory: target, ...options }, surroundings);

/** The files of a k3s that was killed: its last writes are in the log alone. */
async function writeK3s(keys = { [ENCRYPTION_FILE]: key.configuration }) {
  const live = join(folder, "live");
  mkdirSync(live);
  const database = new Database(join(live, "state.db"));
  database.pragma("journal_mode = WAL");
  const numbers = ["name", "created", "deleted", "create_revision", "prev_revision", "lease"];
  const columns = numbers.map((name) => `${name} INTEGER`).join();
  database.exec(`CREATE TABLE kine (id INTEGER PRIMARY KEY AUTOINCREMENT, ${columns}, value BLOB, old_value BLOB)`);
  const insert = database.prepare("INSERT INTO kine VALUES (?, ?, ?, ?, ?, 0, ?, ?, NULL)");
  for (const row of [
    [1, "compact_rev_key", 1, 0, 0, 0, Buffer.alloc(0)],
    [2, "/registry/health", 1, 0, 0, 0, Buffer.from('{"health":"true"}')],
    [3, "/bootstrap/0123456789ab", 1, 0, 0, 0, Buffer.from("sealed keys")],
    [4, "/registry/configmaps/default/a", 1, 0, 0, 0, Buffer.from("first")],
    [5, "/registry/configmaps/default/a", 0, 0, 4, 0, Buffer.from("second")],
    [6, "/registry/configmaps/default/gone", 1, 0, 0, 0, Buffer.from("gone")],
    [7, "/registry/configmaps/default/gone", 0, 1, 6, 0, Buffer.from("gone")],
    [8, "gap-8", 0, 1, 0, 0, null],
    [9, "/registry/events/default/e", 1, 0, 0, 3660, Buffer.from("event")],
    [10, "/registry/example.com/widgets/é", 1, 0, 0, 0, null],
    [70_000, SECRET, 1, 0, 0, 0, key.seal("k8s\0hunter2")],
  ]) {
    insert.run(...row);
  }
  cpSync(live, join(source, "server/db"), { recursive: true });
  database.close();
  await writeClusterKeys(join(source, "server"), { "tls/server-ca.crt": "the CA", token: "sesame\n", ...keys });
}

async function readSecret(store) {
  const rules = await readEncryptionConfiguration(join(target, "server", ENCRYPTION_FILE), "test");
  const [{ value }] = (await store.range({ key: SECRET })).entries;
  const { value: plain, isStale } = new Encryption(rules).open(SECRET, value);
  return { text: Buffer.from(plain).toString(), isStale };
}

describe("from k3s", () => {
  test("every current key comes along, with its time to live and the cluster's keys", async () => {
    await writeK3s();
    const before = fingerprint(source);
    const { revision } = await run({ from: join(source, "server/db/state.db") });
    expect(fingerprint(source)).toEqual(before);

    await using store = await openStoreOf(target);
    expect(await dump(store)).toEqual({
      "/registry/configmaps/default/a": "second",
      "/registry/events/default/e": "event for 3660s",
      "/registry/example.com/widgets/\xc3\xa9": "",
      [SECRET]: expect.stringMatching(/^k8s:enc:aescbc:v1:aescbckey:/),
    });
    expect(await readSecret(store)).toEqual({ text: "k8s\0hunter2", isStale: false });
    expect(await readClusterKeys(join(target, "server"))).toMatchObject({ "tls/server-ca.crt": "the CA" });
    expect([await store.currentRevision(), revision]).toEqual([71_005, 71_005]);
    await expect(store.range({ key: SECRET, revision: 70_000 })).rejects.toMatchObject({ code: "Compacted" });
  });

  test("a dry run counts everything, and writes nothing", async () => {
    await writeK3s();
    const before = fingerprint(folder);
    expect(renderReport(await run({ dryRun: true })).split("\n")).toEqual([
      "       1  configmaps",
      "       1  events",
      "       1  secrets",
      "       1  widgets.example.com",
      "would copy 4 keys and 1 leases of revision 70000",
      `would copy to ${target}/server: tls/server-ca.crt, cred/encryption-config.json, token`,
      "this was a dry run: nothing has been changed",
    ]);
    expect(fingerprint(folder)).toEqual(before);
  });

  test("a Secret moves under the target's own key, though that has the same name", async () => {
    await writeK3s();
    const own = cbcKey().configuration;
    await writeClusterKeys(join(target, "server"), { [ENCRYPTION_FILE]: own });
    await run();
    await using store = await openStoreOf(target);
    expect(await readSecret(store)).toEqual({ text: "k8s\0hunter2", isStale: false });
    expect(readFileSync(join(target, "server", ENCRYPTION_FILE), "utf8")).toBe(own);
  });

  test.each([
    ["no key", {}],
    ["a wrong key", { [ENCRYPTION_FILE]: cbcKey().configuration }],
  ])("with %s for a Secret nothing is written, until the right one is named", async (_name, keys) => {
    await writeK3s(keys);
    await expect(run()).rejects.toThrow(
      /password" is encrypted with the key "aescbc aescbckey".*\n.*--from-encryption/,
    );
    expect(existsSync(target)).toBe(false);

    writeFileSync(join(folder, "encryption.yaml"), `\ufeff# saved on Windows\r\n${key.configuration}\r\n`);
    await run({ encryptionFile: join(folder, "encryption.yaml") });
    await using store = await openStoreOf(target);
    expect(await readSecret(store)).toMatchObject({ text: "k8s\0hunter2" });
  });

  test("a verbatim copy needs no key", async () => {
    await writeK3s({});
    expect(await run({ verbatim: true })).toMatchObject({ keys: 4, addedFiles: [] });
  });

  test("a target with another cluster's CA is refused", async () => {
    await writeK3s();
    await writeClusterKeys(join(target, "server"), { "tls/server-ca.crt": "another CA" });
    await expect(run()).rejects.toThrow("tls/server-ca.crt is another cluster's");
  });
});

describe("from proa", () => {
  beforeEach(async () => {
    await using store = await openStoreOf(source);
    await put(store, "/a", "leased", (await store.grantLease({ ttlSeconds: 500 })).id);
    await put(store, "b", "plain");
    await put(store, "/proa/encryption", "k8s:enc:aesgcm:v1:servers:a record that the servers make again");
  });

  test("the source stays as it is, side files and all", async () => {
    const before = fingerprint(source);
    expect((await run()).warnings).toEqual([expect.stringContaining("no CAs came along")]);
    expect(fingerprint(source)).toEqual(before);
    await using store = await openStoreOf(target);
    expect(await dump(store)).toEqual({ "/a": "leased for 500s", b: "plain" });
    await store.revokeLease((await store.listLeases())[0]);
    expect(await dump(store)).toEqual({ b: "plain" });
  });

  test("a running source allows a dry run alone", async () => {
    await using _running = await openStoreOf(source);
    await expect(run()).rejects.toThrow("a proa is running on the source");
    expect(await run({ dryRun: true })).toMatchObject({ keys: 2 });
  });

  test("a target that holds a key is refused and left alone", async () => {
    {
      await using store = await openStoreOf(target);
      await put(store, "mine", "kept");
    }
    const before = fingerprint(target);
    for (const dryRun of [true, false]) await expect(run({ dryRun })).rejects.toThrow("the target is not empty");
    expect(fingerprint(target)).toEqual(before);
    await expect(run({ dataDirectory: source })).rejects.toThrow("the source and the target are the same");
  });

  test.each([
    ["a folder without a database", () => folder, "there is no server/db/state.db in"],
    ["a missing file", () => join(folder, "none"), "cannot read"],
    ["a text file", () => import.meta.filename, "is no snapshot"],
  ])("%s is no source", async (_name, from, message) => {
    await expect(run({ from: from() })).rejects.toThrow(message);
  });

  test("a damaged source is called by its own name", async () => {
    const path = join(source, "server/db/state.db");
    rmSync(`${path}-wal`, { force: true });
    writeFileSync(path, readFileSync(path).fill(0xff, 4096));
    await expect(run()).rejects.toThrow(`the database ${path} is damaged`);
  });
});
