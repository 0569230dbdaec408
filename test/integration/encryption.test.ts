import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { systemClock } from "../../internal/clock/clock.ts";
import { readApiServerArguments } from "../../internal/config/apiserver-arguments.ts";
import { EncryptionAtRest } from "../../internal/control/cluster/encryption/encryption-at-rest.ts";
import { SharedRecord } from "../../internal/control/cluster/shared-record.ts";
import { filesHolding } from "../../internal/kine/helpers.suite.ts";
import { prefixRange } from "../../internal/kine/keys.ts";
import { openSqliteStore } from "../../internal/kine/sqlite/open.ts";
import { silentLogger as log } from "../../internal/log/logger.ts";
import { generateKey } from "../../internal/pki/credential.ts";
import { startPart } from "../support/running.ts";
import { configuration, useFiles } from "../support/security-files.ts";

const write = useFiles();
const SECRETS = "/registry/secrets/";
const NAMES = Array.from({ length: 450 }, (_, index) => `default/s${1000 + index}`);
// Nothing here has to be waited out.
const clock = { ...systemClock, after: (delayMs, callback) => systemClock.after(Math.min(delayMs, 50), callback) };

const put = (store, name, text = `hunter2 ${name}`) =>
  store.transact({ success: [{ kind: "put", key: SECRETS + name, value: Buffer.from(text) }] });
const valuesIn = async (store) =>
  (await store.range(prefixRange(SECRETS))).entries.map(({ value }) => Buffer.from(value).toString("latin1"));
const keysInUse = async (store) => [
  ...new Set((await valuesIn(store)).map((it) => it.split(":").slice(2, 5).join(":"))),
];
const keyNames = (server) =>
  server.status().rules.flatMap(({ providers }) => providers.flatMap(({ name }) => name ?? []));

/** A store as a release without encryption left it, with the history of a Secret that has been deleted. */
async function oldCluster() {
  const directory = mkdtempSync(join(write.directory, "cluster-"));
  const backend = await openSqliteStore(
    { directory: join(directory, "db"), clock: systemClock, log },
    new AbortController().signal,
  );
  onTestFinished(() => backend[Symbol.asyncDispose]());
  await Promise.all([...NAMES, "default/gone"].map((name) => put(backend, name)));
  await backend.transact({ success: [{ kind: "delete", key: `${SECRETS}default/gone` }] });
  const open = ({ isOn = true, cipher, file, name = "cred", shared } = {}) => {
    const apiServer = readApiServerArguments(file ? [`encryption-provider-config=${file}`] : []);
    const config = { secretsEncryption: { isOn, cipher }, apiServer };
    return EncryptionAtRest.open({ backend, config, directory: join(directory, name), shared, clock, log });
  };
  return { directory, backend, open };
}

const run = (server) => startPart((signal) => server.run(async () => {}, signal));
async function settle(server) {
  await using _running = run(server);
  await expect.poll(() => server.status().isSettled).toBe(true);
  return server;
}
const expectWhole = async (server) =>
  expect(await valuesIn(server.store)).toEqual(NAMES.map((name) => `hunter2 ${name}`));

test("earlier plaintext is rewritten and purged, and a later start has nothing to do", async () => {
  const { directory, backend, open } = await oldCluster();
  expect(await filesHolding(join(directory, "db"), "hunter2")).not.toEqual([]);
  const server = await settle(await open());
  await expectWhole(server);
  expect(await keysInUse(backend)).toEqual([`aescbc:v1:${keyNames(server)}`]);
  expect(await filesHolding(join(directory, "db"), "hunter2")).toEqual([]);
  expect((await open()).status().isSettled).toBe(true);
});

test.each(["the first write", "a later write", "compact", "defragment"])(
  "a rotation that is cut off at %s loses nothing, and the next start finishes it",
  async (step) => {
    const { directory, backend, open } = await oldCluster();
    const first = await settle(await open());
    const [oldKey] = keyNames(first);
    const transact = backend.transact.bind(backend);
    let writesLeft = { "the first write": 0, "a later write": 300 }[step] ?? Infinity;
    const cut = () => Promise.reject(new Error("cut off"));
    vi.spyOn(backend, "transact").mockImplementation((it) => (writesLeft-- > 0 ? transact(it) : cut()));
    if (writesLeft === Infinity)
      vi.spyOn(step === "compact" ? backend : backend.maintenance, step).mockImplementation(cut);
    {
      await using _running = run(first);
      await first.rotate();
      await expect.poll(() => first.status().failure).toBe("cut off");
    }
    vi.restoreAllMocks();
    const second = await open();
    expect(keyNames(second)).toContain(oldKey);
    await expectWhole(second);
    await expectWhole(await settle(second));
    expect(readFileSync(second.status().file, "utf8")).not.toContain(oldKey);
    expect(await filesHolding(join(directory, "db"), oldKey)).toEqual([]);
  },
);

test("the cipher can change, the operator's own file can take over, and encryption can be turned off", async () => {
  const { backend, open } = await oldCluster();
  await settle(await open());
  await settle(await open({ cipher: "aesgcm" }));
  expect((await keysInUse(backend)).join()).toMatch(/^aesgcm:v1:[\w-]+$/);
  await expectWhole(await settle(await open({ isOn: false })));
  await expectWhole({ store: backend });
  await settle(await open());
  const providers = [{ aesgcm: { keys: [{ name: "mine", secret: randomBytes(32).toString("base64") }] } }];
  const file = write(configuration("EncryptionConfiguration", { resources: [{ resources: ["secrets"], providers }] }));
  const server = await settle(await open({ file }));
  expect(await keysInUse(backend)).toEqual(["aesgcm:v1:mine"]);
  await expectWhole(server);
  await expect(server.rotate()).rejects.toThrow("the keys are your own");
  await expect(valuesIn((await open()).store)).rejects.toThrow(/key "mine", which is not configured/);
});

test("a lost key file stops the start, and no new one is made", async () => {
  const { open } = await oldCluster();
  const { file } = (await settle(await open())).status();
  rmSync(file);
  await expect(open()).rejects.toThrow(/encrypted, and .*encryption-config.json is missing\n {2}fix: /);
  expect(() => readFileSync(file)).toThrow("ENOENT");
});

test("a server that has missed a rotation neither writes with the old key nor fails to read", async () => {
  const { directory, backend, open } = await oldCluster();
  const shared = new SharedRecord(backend, "keys", generateKey());
  const a = await settle(await open({ name: "a", shared }));
  const [writer, reader] = [await open({ name: "b", shared }), await open({ name: "c", shared })];
  await a.rotate();
  await settle(a);
  await put(writer.store, NAMES[0]);
  expect(await keysInUse(backend)).toEqual([`aescbc:v1:${keyNames(a)}`]);
  await expectWhole(reader);
  const [{ aescbc }] = JSON.parse(readFileSync(writer.status().file, "utf8")).resources[0].providers;
  expect(await filesHolding(join(directory, "db"), aescbc.keys[0].secret)).toEqual([]);
});
