import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { EVENTS, SECRETS } from "../../internal/api/generated/core-v1.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { resolveSnapshotConfig } from "../../internal/config/snapshot-config.ts";
import { Backups } from "../../internal/control/backup/backups.ts";
import { SnapshotCommands } from "../../internal/control/backup/commands.ts";
import { readClusterKeys, writeClusterKeys } from "../../internal/kine/snapshot/cluster-keys.ts";
import { StoreError } from "../../internal/kine/store.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { dump, fingerprint, openStoreOf, put, surroundings } from "../support/backups.ts";
import { startPart } from "../support/running.ts";

const KEYS = { "tls/server-ca.crt": "the CA", token: "sesame\n" };
const HOUR_MS = 3_600_000;
const toValues = (flags) => Object.fromEntries(Object.entries(flags).map(([name, text]) => [name, [`${text}`]]));

let root;
/** A stopped server that has two snapshots, with "first" and "second" in its key, and then wrote "third". */
let template;
let names;
let data;

async function command(flags, run, configured = {}) {
  const lines = [];
  const host = { isRoot: false, home: root, hostname: "Edge", links: [] };
  const values = { given: toValues({ "data-dir": data, ...flags }), configured: toValues(configured) };
  const print = (line) => lines.push(line);
  await using commands = await SnapshotCommands.open({ ...surroundings, ...values, host, print });
  await run(commands);
  return lines.join("\n");
}

function backupsOf(flags, more = {}) {
  const snapshots = resolveSnapshotConfig(toValues(flags), data, {});
  const config = { dataDirectory: data, node: { name: "edge" }, tokens: {}, snapshots };
  return new Backups({ ...surroundings, config, ...more });
}

const inData = (path) => join(data, "server", path);
const asideFolders = () => readdirSync(inData("db")).filter((name) => name.startsWith("old-"));

async function valuesIn(dataDirectory) {
  await using store = await openStoreOf(dataDirectory);
  return await dump(store);
}

beforeAll(async () => {
  root = mkdtempSync(join(tmpdir(), "proa-backups-"));
  data = template = join(root, "template");
  await writeClusterKeys(inData(""), KEYS);
  for (const value of ["first", "second", "third"]) {
    {
      await using store = await openStoreOf(data);
      await put(store, "key", value);
    }
    if (value !== "third") await command({}, (it) => it.save());
  }
  names = readdirSync(inData("db/snapshots"));
});
afterAll(() => rmSync(root, { recursive: true }));
beforeEach(() => {
  // Longer than the path of a socket may be.
  data = join(root, "d".repeat(120));
  cpSync(template, data, { recursive: true });
});
afterEach(() => rmSync(data, { recursive: true, force: true }));

describe("the commands", () => {
  test("list, check, prune and delete a stopped server's snapshots", async () => {
    const listed = JSON.parse(await command({ output: "json" }, (it) => it.list()));
    expect(listed.map(({ name }) => name)).toEqual(Array(2).fill(expect.stringMatching(/^on-demand-edge-\d{10}$/)));
    expect(await command({}, (it) => it.list())).toMatch(/^Name +Location +Size +Created\non-demand-\S+ +file:\/\//);
    const status = JSON.parse(await command({ output: "json" }, (it) => it.status()));
    expect(status).toMatchObject({ format: "proa 1", revision: 3, keys: 1, encrypted: true, opens: true });

    expect(await command({ "etcd-snapshot-retention": 1 }, (it) => it.prune())).toBe(`deleted ${names[0]}`);
    await expect(command({}, (it) => it.delete(["../state.db"]))).rejects.toThrow("there is no snapshot");
    await command({}, (it) => it.delete([names[1]]));
    expect(readdirSync(inData("db/snapshots"))).toEqual([]);
  });

  test("a restore moves revisions forward, and keeps a data directory's worth of the old", async () => {
    await writeClusterKeys(inData(""), { "tls/server-ca.crt": "a later CA", "cred/encryption-config.json": "{}" });
    writeFileSync(inData("cred/encryption-settled"), "of the old store");
    expect(await command({}, (it) => it.restore(names[0]))).toMatch(/restored 1 keys.*\n.*\nthe old data is in /);
    expect(await readClusterKeys(inData(""))).toEqual(KEYS);
    expect(readdirSync(inData("cred"))).toEqual([]);
    {
      await using store = await openStoreOf(data);
      expect(await dump(store)).toEqual({ key: "first" });
      expect((await store.range({ key: "key" })).entries[0].modRevision).toBeGreaterThan(1_000_000);
      await expect(store.range({ key: "key", revision: 4 })).rejects.toMatchObject({ code: "Compacted" });
      await expect(command({}, (it) => it.restore(names[0]))).rejects.toThrow("another proa is already using");
    }

    const undone = join(data, "undone");
    cpSync(inData(`db/${asideFolders()[0]}`), join(undone, "server"), { recursive: true });
    expect(await valuesIn(undone)).toEqual({ key: "third" });
    expect(await readClusterKeys(join(undone, "server"))).toMatchObject({ "tls/server-ca.crt": "a later CA" });
  });

  test("a wrong token or a damaged snapshot changes nothing", async () => {
    const path = inData(`db/snapshots/${names[1]}`);
    writeFileSync(path, readFileSync(path).fill(0, 300, 310));
    const before = fingerprint(data);
    await expect(command({ token: "other" }, (it) => it.restore(names[0]))).rejects.toThrow("does not open");
    await expect(command({}, (it) => it.restore(names[1]))).rejects.toThrow("its checksum is wrong");
    await expect(command({}, (it) => it.status(names[1]))).rejects.toThrow("its checksum is wrong");
    expect(fingerprint(data)).toEqual(before);
  });

  test("saving where there is no server makes none", async () => {
    const none = join(root, "none");
    await expect(command({ "data-dir": none }, (it) => it.save())).rejects.toThrow("it has no database");
    expect(existsSync(none)).toBe(false);
  });
});

describe("a running server", () => {
  let api;
  beforeAll(async () => {
    api = await openTestApiServer();
  });
  afterAll(() => api[Symbol.asyncDispose]());

  const untilListening = () => expect.poll(() => existsSync(inData("snapshots.sock"))).toBe(true);
  const events = async (reason) => (await api.client.list(EVENTS)).items.filter((event) => event.reason === reason);

  test("saves on its schedule, keeps the newest, and tells the command where", async () => {
    const [clock, folder] = [new FakeClock(), join(data, "elsewhere")];
    const backups = backupsOf({ "etcd-snapshot-dir": folder, "etcd-snapshot-retention": 1 }, { clock });
    await using store = await openStoreOf(data);
    await using _part = startPart(backups.part(store, api.access));
    for (let run = 0; run < 2; run++) {
      await expect.poll(() => clock.pendingTimers).toBe(1);
      await clock.advance(12 * HOUR_MS);
    }
    await expect.poll(() => clock.pendingTimers).toBe(1);
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/^etcd-snapshot-edge-\d+$/)]);

    expect(statSync(inData("snapshots.sock")).mode & 0o777).toBe(0o600);
    const saved = await command({ name: "by-hand" }, (it) => it.save(), { "etcd-snapshot-dir": root });
    expect(saved).toContain(`saved ${folder}/by-hand-edge-`);
    await expect(command({}, (it) => it.restore(names[0]))).rejects.toThrow("a server is running");
  });

  test("tries again a minute after the store has failed", async () => {
    const clock = new FakeClock();
    await using store = await openStoreOf(data);
    vi.spyOn(store, "range").mockRejectedValueOnce(new StoreError("Compacted", "overtaken"));
    await using _part = startPart(
      backupsOf({ "etcd-snapshot-schedule-cron": "@every 1h" }, { clock }).part(store, api.access),
    );
    for (const delayMs of [HOUR_MS, 60_000]) {
      await expect.poll(() => clock.pendingTimers).toBe(1);
      expect(readdirSync(inData("db/snapshots"))).toEqual(names);
      await clock.advance(delayMs);
    }
    await expect
      .poll(() => readdirSync(inData("db/snapshots")))
      .toContainEqual(expect.stringMatching(/^etcd-snapshot/));
  });

  test("reports a bucket that it cannot use, and still keeps its folder", async () => {
    const clock = new FakeClock();
    const metadata = { namespace: "kube-system", name: "s3" };
    await api.client.create(SECRETS, { metadata, stringData: { "etcd-s3-endpoint-ca": "/etc/shadow" } });
    const backups = backupsOf({ "etcd-s3": true, "etcd-s3-config-secret": "s3" }, { clock });
    await using store = await openStoreOf(data);
    await using _part = startPart(backups.part(store, api.access));
    await expect.poll(() => clock.pendingTimers).toBe(1);
    await clock.advance(12 * HOUR_MS);
    await expect
      .poll(() => events("ETCDSnapshotFailed"))
      .toMatchObject([{ message: expect.stringContaining("kube-system/s3: its CA is not in PEM") }]);
    expect(readdirSync(inData("db/snapshots"))).toHaveLength(3);
  });

  test("says why it cannot be saved, and leaves no file", async () => {
    const store = await openStoreOf(data);
    await store[Symbol.asyncDispose]();
    await using _part = startPart(backupsOf({}).part(store, api.access));
    await untilListening();
    await expect(command({}, (it) => it.save())).rejects.toThrow("the store is closed");
    expect(readdirSync(inData("db/snapshots"))).toEqual(names);
  });

  describe("with --auto-restore", () => {
    const open = (backups = backupsOf({ "auto-restore": true })) =>
      backups.openStore(() => openStoreOf(data), surroundings.signal);
    const damage = () => writeFileSync(inData("db/state.db"), "");

    test("passes over a damaged snapshot, sets the database aside, and reports it", async () => {
      damage();
      await expect(open(backupsOf({}))).rejects.toThrow("is damaged");
      writeFileSync(inData(`db/snapshots/${names[1]}`), "proa-snapshot\n");
      const backups = backupsOf({ "auto-restore": true });
      await using store = await open(backups);
      expect(await dump(store)).toEqual({ key: "first" });
      expect(readFileSync(inData(`db/${asideFolders()[0]}/db/state.db`), "utf8")).toBe("");

      await using _part = startPart(backups.part(store, api.access));
      await expect
        .poll(() => events("DatabaseRestored"))
        .toMatchObject([{ type: "Warning", message: expect.stringMatching(`it is empty; restored .*${names[0]}`) }]);
    });

    test("restores a database that has vanished, rather than begin an empty cluster", async () => {
      for (const ending of ["", "-wal", "-shm"]) rmSync(inData(`db/state.db${ending}`), { force: true });
      await using store = await open();
      expect(await dump(store)).toEqual({ key: "second" });
    });

    test("takes no snapshot of another cluster", async () => {
      damage();
      await writeClusterKeys(inData(""), { "tls/server-ca.crt": "another CA" });
      await expect(open()).rejects.toThrow("found no snapshot that it could restore");
      expect(asideFolders()).toEqual([]);
    });

    test("leaves a sound database alone, and one in a newer format", async () => {
      {
        await using store = await open();
        expect(await dump(store)).toEqual({ key: "third" });
      }
      rmSync(inData("db/state.db-wal"), { force: true });
      writeFileSync(inData("db/state.db"), readFileSync(inData("db/state.db")).fill(9, 63, 64));
      await expect(open()).rejects.toThrow("is in format 9");
      expect(asideFolders()).toEqual([]);
    });

    test("never restores one of several servers: it joins again, or stops", async () => {
      damage();
      writeFileSync(inData("db/raft.log"), "log");
      const start = (canRejoin) => open(backupsOf({ "auto-restore": true }, { canRejoin }));
      await expect(start(false)).rejects.toThrow("would split this server from the others");
      await using store = await start(true);
      expect(await dump(store)).toEqual({});
      expect(readFileSync(inData(`db/${asideFolders()[0]}/db/raft.log`), "utf8")).toBe("log");
    });
  });
});
