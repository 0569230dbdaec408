import { afterAll, beforeAll, expect, test } from "vitest";
import { openNetwork, startProa } from "../../support/index.ts";
import { Proa, proaPath } from "../../support/proa.ts";
import { toolPath } from "../../support/tools.ts";

// The recipes of docs/backup.md, on the built executable. Each test goes on from the one before.

const SERVER = "/var/lib/proa/server";
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
const flags = ["--disable-agent"];

let network;
let first;
let snapshot;

const cli = async ({ host }, ...args) => (await host.run(proaPath(), ["etcd-snapshot", ...args])).stdout;
const marks = async (proa) => (await proa.kubectl(["get", "configmaps", "-o", "name"])).match(/mark-\w+/g);

beforeAll(async () => {
  network = await openNetwork();
  first = await startProa(await network.addHost(), { flags });
  await first.kubectl(["create", "secret", "generic", "password", "--from-literal=word=hunter2"]);
  await first.kubectl(["create", "serviceaccount", "robot"]);
  await first.kubectl(["create", "configmap", "mark-saved"]);
  [, snapshot] = /^saved (\S+)/.exec(await cli(first, "save", "--snapshot-compress=false"));
  await first.kubectl(["create", "configmap", "mark-later"]);
});
afterAll(() => network[Symbol.asyncDispose]());

test("a snapshot and the token rebuild the cluster on a new machine, where old credentials work", async () => {
  const shown = await first.host.run("grep", ["-acE", "hunter2|aHVudGVyMg|PRIVATE KEY", snapshot], {
    allowFailure: true,
  });
  expect(shown.stdout).toBe("0\n");
  const bearer = (await first.kubectl(["create", "token", "robot"])).trim();
  const token = (await first.host.readFile(`${SERVER}/token`)).trim();
  const second = new Proa(await network.addHost(), { flags });
  await second.host.run("sh", ["-c", "base64 -d > /var/lib/copy"], {
    stdin: (await first.host.run("base64", [snapshot])).stdout,
  });

  await expect(cli(second, "restore", "/var/lib/copy")).rejects.toThrow(/is encrypted\n.*give --token/);
  expect(await cli(second, "status", "/var/lib/copy")).toMatch(/encrypted +true\nopens +false/);
  await expect(cli(second, "restore", "--token", "wrong", "/var/lib/copy")).rejects.toThrow(/token.*\n {2}fix: /);
  await second.host.run("sh", ["-c", "head -c -100 /var/lib/copy >/var/lib/short"]);
  await expect(cli(second, "restore", "--token", token, "/var/lib/short")).rejects.toThrow(/cut short|damaged/);
  expect((await second.host.run("find", ["/var/lib", "-name", "state.db"])).stdout).toBe("");
  expect(await cli(second, "restore", "--token", token, "/var/lib/copy")).toMatch(/^restored \d+ keys/);
  await second.start();
  expect(await marks(second)).toEqual(["mark-saved"]);
  expect((await second.host.readFile(`${SERVER}/token`)).trim()).toBe(token);
  await second.host.writeFile("/etc/proa/proa.yaml", await first.host.readFile("/etc/proa/proa.yaml"));
  expect(await second.kubectl(["get", "secret", "password", "-o", "jsonpath={.data.word}"])).toBe(btoa("hunter2"));
  const review = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token: bearer } };
  const reviewed = await second.kubectl(["create", "-f", "-", "-o", "jsonpath={.status.user.username}"], {
    stdin: JSON.stringify(review),
  });
  expect(reviewed).toBe("system:serviceaccount:default:robot");
  await second.stop();
});

test("--cluster-reset goes back to a snapshot, and a client that watched is told to list again", async () => {
  const seen = JSON.parse(await first.kubectl(["get", "--raw", CONFIG_MAPS])).metadata.resourceVersion;
  await expect(cli(first, "restore", snapshot)).rejects.toThrow("a server is running");
  await first.stop();
  const reset = ["server", ...flags, "--cluster-reset", `--cluster-reset-restore-path=${snapshot}`];
  expect((await first.host.run(proaPath(), reset)).stderr).toMatch(/the old data is in .*db\/old-/);
  await first.start();

  const list = JSON.parse(await first.kubectl(["get", "--raw", CONFIG_MAPS]));
  expect(await marks(first)).toEqual(["mark-saved"]);
  for (const { metadata } of [list, ...list.items]) expect(+metadata.resourceVersion).toBeGreaterThan(+seen + 1e6);
  const watched = await first.kubectl(["get", "--raw", `${CONFIG_MAPS}?watch=1&resourceVersion=${seen}`]);
  expect(JSON.parse(watched)).toMatchObject({ type: "ERROR", object: { code: 410 } });
});

test("on a full disk, saving and restoring fail with advice and leave nothing behind", async () => {
  const { host } = first;
  await host.run("sh", ["-ec", "mkdir /run/full; mount -t tmpfs -o size=8k full /run/full"]);
  await expect(cli(first, "save", "--dir=/run/full")).rejects.toThrow(/the disk is full\n.*--etcd-snapshot-dir/);
  const restore = ["restore", `--token-file=${SERVER}/token`, "-d", "/run/full", snapshot];
  await expect(cli(first, ...restore)).rejects.toThrow(/the disk is full\n.*--data-dir/);
  expect((await host.run("find", ["/run/full", "-type", "f"])).stdout).toBe("/run/full/server/db/lock\n");
});

test("what etcdctl saves of proa's store restores", async () => {
  const host = await network.addHost();
  const etcdctl = async (...args) => (await host.run(toolPath("etcdctl"), args)).stdout;
  const start = () => host.start(proaPath(), ["store", "--listen=http://127.0.0.1:2379"]);
  const store = await start();
  await etcdctl("--command-timeout=60s", "put", "key", "saved");
  await etcdctl("snapshot", "save", "/var/lib/saved");
  await etcdctl("put", "key", "later");
  await store.stop();
  await cli({ host }, "restore", "/var/lib/saved");
  await start();
  expect(await etcdctl("--command-timeout=60s", "get", "key")).toBe("key\nsaved\n");
});

test("a restore is undone from the data that it kept aside", async () => {
  await first.stop();
  const aside = (await first.host.run("sh", ["-c", `echo ${SERVER}/db/old-*`])).stdout.trim();
  const scratch = "/var/lib/undo";
  await first.host.run("sh", ["-c", `mkdir ${scratch} && cp -a ${aside} ${scratch}/server`]);
  const [, saved] = /^saved (\S+)/.exec(await cli(first, "save", "--data-dir", scratch));
  await cli(first, "restore", saved);
  await first.start();
  expect(await marks(first)).toEqual(["mark-later", "mark-saved"]);
});

test("4 KiB overwritten in the middle of a value are named, and the file is left as it is", async () => {
  const [{ host }, path] = [first, `${SERVER}/db/state.db`];
  const large = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "large" } };
  const stdin = JSON.stringify({ ...large, data: { text: `${"x".repeat(30_000)}MIDDLE${"x".repeat(30_000)}` } });
  await first.kubectl(["create", "-f", "-"], { stdin });
  await first.stop();
  // A page's first four bytes lead to the next, and SQLite would notice their loss itself.
  const spoil = `cp -p "$0" /var/lib/sound; at=$(grep -abom1 MIDDLE "$0" | head -1 | cut -d: -f1)
    dd if=/dev/zero of="$0" bs=1 count=4092 seek=$((at / 4096 * 4096 + 4)) conv=notrunc; cp "$0" /var/lib/spoiled`;
  await host.run("sh", ["-ec", spoil, path]);
  await expect(host.run(proaPath(), ["server", ...flags])).rejects.toThrow(
    /is damaged: ".*configmaps\/default\/large" at revision \d+ is not as it was written\n.*etcd-snapshot restore/,
  );
  await host.run("cmp", [path, "/var/lib/spoiled"]);
  await host.run("mv", ["/var/lib/sound", path]);
});

test("a server whose database has vanished does not begin an empty cluster", async () => {
  await first.host.run("mv", [`${SERVER}/db`, "/var/lib/unmounted"]);
  for (const more of [[], ["--cluster-init"]]) {
    await expect(first.host.run(proaPath(), ["server", ...flags, ...more])).rejects.toThrow(/it is gone\n.*restore/);
  }
  await first.host.run("mv", ["-T", "/var/lib/unmounted", `${SERVER}/db`]);
});

test("--auto-restore brings back a damaged database from a scheduled snapshot, and reports it", async () => {
  await first.host.writeFile("/etc/proa/config.yaml", 'etcd-snapshot-schedule-cron: "@every 1s"\nnode-label: a=b\n');
  await first.start();
  await expect.poll(() => cli(first, "ls")).toContain(`etcd-snapshot-${first.host.name}-`);
  await first.host.cut();
  await first.host.boot();
  await first.host.run("sh", ["-c", `rm -f ${SERVER}/db/state.db-wal; truncate -s 8192 ${SERVER}/db/state.db`]);

  await expect(first.host.run(proaPath(), ["server", ...flags])).rejects.toThrow("state.db is damaged");
  await first.start(["--auto-restore", "--etcd-disable-snapshots"]);
  expect(await marks(first)).toEqual(["mark-later", "mark-saved"]);
  await expect
    .poll(() => first.kubectl(["get", "events", "--field-selector=reason=DatabaseRestored"]))
    .toMatch(/is damaged.*restored .*etcd-snapshot-.*the damaged files are in/);
});
