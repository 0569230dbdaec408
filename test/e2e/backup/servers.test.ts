import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { fullRun } from "../../support/full-run.ts";
import { openNetwork, startProa, startUpstream } from "../../support/index.ts";
import { Proa, proaPath } from "../../support/proa.ts";
import { toolPath } from "../../support/tools.ts";

// The recipes of docs/backup.md and docs/migrating.md for several servers. Each test goes on from the one before.

const DATABASE = "/var/lib/proa/server/db";

const cli = async ({ host }, ...args) => (await host.run(proaPath(), args)).stdout;
const marks = async (proa) => (await proa.kubectl(["get", "configmaps", "-o", "name"])).match(/mark-\w+/g);

test.runIf(fullRun)("a server moves to etcd, is saved there while it runs, and is restored", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  const datastore = "--datastore-endpoint=http://127.0.0.1:2379";
  const etcdctl = async (...args) => (await host.run(toolPath("etcdctl"), ["--command-timeout=60s", ...args])).stdout;
  await startUpstream(host, { parts: ["etcd"] });
  const proa = await startProa(host, { flags: ["--disable-agent"] });
  await proa.kubectl(["create", "configmap", "mark-saved"]);
  await proa.kubectl(["create", "secret", "generic", "password", "--from-literal=word=hunter2"]);
  await proa.stop();

  // As a migration that was interrupted leaves it.
  await etcdctl("put", "/proa/filling", "");
  await expect(cli(proa, "server", "--disable-agent", datastore)).rejects.toThrow("has not finished");
  expect((await etcdctl("get", "--prefix", "--keys-only", "/")).trim()).toBe("/proa/filling");
  await cli(proa, "migrate", "--from=/var/lib/proa", "--to=http://127.0.0.1:2379");
  await expect(cli(proa, "server", "--disable-agent", datastore, "--auto-restore")).rejects.toThrow("not supported");
  await proa.start([datastore]);
  const [, snapshot] = /^saved (\S+)/.exec(await cli(proa, "etcd-snapshot", "save"));
  await proa.kubectl(["create", "configmap", "mark-later"]);
  await proa.stop();

  await cli(proa, "etcd-snapshot", "restore", datastore, snapshot);
  await proa.start([datastore]);
  expect(await marks(proa)).toEqual(["mark-saved"]);
  expect(await proa.kubectl(["get", "secret", "password", "-o", "jsonpath={.data.word}"])).toBe(btoa("hunter2"));
});

describe.runIf(fullRun)("three servers", () => {
  let network;
  let servers;

  const stopAll = () => Promise.all(servers.map((server) => server.stop()));

  beforeAll(async () => {
    network = await openNetwork();
    const hosts = [await network.addHost(), await network.addHost(), await network.addHost()];
    const role = (index) => (index === 0 ? "--cluster-init" : `--server=https://${hosts[0].address}:6443`);
    servers = hosts.map((host, index) => new Proa(host, { flags: ["--disable-agent", "--token=sesame", role(index)] }));
    for (const server of servers) await server.start();
    await servers[0].kubectl(["create", "configmap", "mark-saved"]);
    await servers[0].kubectl(["create", "secret", "generic", "password", "--from-literal=word=hunter2"]);
  });
  afterAll(() => network[Symbol.asyncDispose]());

  test("go back to a snapshot on one, which the others then join", async () => {
    const [first, ...others] = servers;
    const [, snapshot] = /^saved (\S+)/.exec(await cli(first, "etcd-snapshot", "save"));
    await first.kubectl(["create", "configmap", "mark-later"]);
    await stopAll();

    await cli(first, "etcd-snapshot", "restore", snapshot);
    await first.start();
    for (const other of others) {
      await other.host.run("mv", [DATABASE, "/var/lib/proa/db-before"]);
      await other.start();
      expect(await marks(other)).toEqual(["mark-saved"]);
      expect(await other.kubectl(["get", "secret", "password", "-o", "jsonpath={.data.word}"])).toBe(btoa("hunter2"));
    }
  });

  test("with --auto-restore a damaged one joins again, and loses nothing", async () => {
    const last = servers[2];
    await cli(last, "etcd-snapshot", "save");
    await last.kubectl(["create", "configmap", "mark-unsaved"]);
    await last.stop();
    await last.host.writeFile(`${DATABASE}/state.db`, "");
    await last.start(["--auto-restore"]);
    expect(await marks(last)).toEqual(["mark-saved", "mark-unsaved"]);
    expect(await last.log()).toContain("takes a new copy from the others");
  });

  test("become a single server, from the directory that has come furthest", async () => {
    await stopAll();
    const migrate = ["migrate", "--from=/var/lib/proa", "--to=/var/lib/single"];
    const reports = await Promise.all(servers.map((server) => cli(server, ...migrate, "--dry-run")));
    const revisions = reports.map((report) => Number(/of revision (\d+)/.exec(report)[1]));
    const furthest = servers[revisions.indexOf(Math.max(...revisions))];
    expect(await cli(furthest, ...migrate)).toContain("warning: the source is one of several servers");

    const single = new Proa(furthest.host, { flags: ["--disable-agent", "--data-dir=/var/lib/single"] });
    await single.start();
    expect(await marks(single)).toEqual(["mark-saved", "mark-unsaved"]);
    expect(await single.kubectl(["get", "secret", "password", "-o", "jsonpath={.data.word}"])).toBe(btoa("hunter2"));
  });
});
