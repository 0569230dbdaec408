import { describe, expect, onTestFinished, test } from "vitest";
import { MAINTENANCE } from "../../../internal/grpc/generated/etcd.ts";
import { openGrpcServer } from "../../../internal/grpc/server.ts";
import { checkSharedCounter, openExternal } from "../../../internal/kine/external.suite.ts";
import { failure, put, startWatch, temporaryDirectory } from "../../../internal/kine/helpers.suite.ts";
import { storeContract } from "../../../internal/kine/store.suite.ts";
import { freePorts, startEtcd, writeTlsFiles } from "../../support/datastores.ts";
import { fullRun } from "../../support/full-run.ts";

async function start(options) {
  const etcd = await startEtcd(options);
  onTestFinished(() => etcd[Symbol.asyncDispose]());
  return etcd;
}

// etcd serves a watch from the past only every 100 ms, so a round of random calls is slow.
describe("the contract", () =>
  storeContract(async (clock) => openExternal((await start()).endpoint, { clock }), {
    keepsOwnTime: true,
    readsPreviousLate: true,
    ...(!fullRun && { seeds: [1], rounds: 15 }),
  }));

describe("three members over mutual TLS", () => {
  /** Each server starts with another member. */
  const openOnEach = ({ members, files }) =>
    Promise.all(
      members.map((_, first) =>
        openExternal([...members.slice(first), ...members.slice(0, first)].map(({ url }) => url).join(), files),
      ),
    );
  const leaderOf = async ({ members }, [store]) => {
    const { leaderId } = await store.maintenance.status();
    const { clientUrls } = (await store.maintenance.members()).find(({ id }) => id === leaderId);
    return members.find(({ url }) => url === clientUrls[0]);
  };

  test("the leader's death loses no write and breaks no watch, and a server starts without it", async () => {
    const etcd = await start({ size: 3, tls: true });
    const stores = await openOnEach(etcd);
    const leader = await leaderOf(etcd, stores);
    await checkSharedCounter(stores, 60, leader.stop);
    const late = await openExternal(`${leader.url},${etcd.endpoint}`, etcd.files);
    expect(await late.currentRevision()).toBe(61);

    const { client: stranger } = await writeTlsFiles(temporaryDirectory());
    for (const files of [
      { ...etcd.files, caFile: stranger.caFile },
      { ...stranger, caFile: etcd.files.caFile },
    ]) {
      await expect(openExternal(etcd.endpoint, files)).rejects.toThrow(/^cannot reach etcd.*--datastore-cafile/s);
    }
  });

  test.runIf(fullRun)("a leader that falls silent is left", async () => {
    const etcd = await start({ size: 3, tls: true });
    const stores = await openOnEach(etcd);
    const leader = await leaderOf(etcd, stores);
    await checkSharedCounter(stores, 60, async () => leader.signal("SIGSTOP"));
  });

  test.runIf(fullRun)("the loss of all members is outlasted", async () => {
    const etcd = await start({ size: 3, tls: true, flags: ["--unsafe-no-fsync=false"] });
    await checkSharedCounter(await openOnEach(etcd), 60, async () => {
      await Promise.all(etcd.members.map(({ stop }) => stop()));
      await Promise.all(etcd.members.map(({ start }) => start()));
    });
  });
});

test("etcd's quota and its limits are reported, and its alarm can be cleared", async () => {
  const store = await openExternal((await start({ flags: ["--quota-backend-bytes=1000000"] })).endpoint);
  const { maintenance } = store;
  await expect(put(store, "a", "x".repeat(3_000_000))).rejects.toMatchObject(failure("InvalidArgument"));
  await expect(put(store, "a", "x".repeat(1_100_000))).rejects.toMatchObject(failure("NoSpace"));
  expect(await maintenance.status()).toMatchObject({ quotaAlarm: true, revision: 1 });
  await maintenance.defragment();
  await maintenance.disarmAlarm();
  expect((await put(store, "a")).revision).toBe(2);
  expect(await maintenance.hash(0)).toEqual({ hash: expect.any(Number), revision: 2, compactedRevision: 0 });
});

test("an etcd that went back is not followed", async () => {
  const [member] = (await start()).members;
  const store = await openExternal(member.url);
  await put(store, "a");
  const watch = startWatch(store, { key: "a" });
  await put(store, "b");
  await watch.until(3);
  await member.stop();
  member.erase();
  await member.start();
  await expect(watch.next()).rejects.toThrow("went back from revision 3 to 1");
});

test("an old etcd, and members of different clusters, are refused", async () => {
  const ports = await freePorts(2);
  const serve = (index, version) =>
    openGrpcServer(`127.0.0.1:${ports[index]}`, MAINTENANCE, {
      status: async () => ({ version, header: { clusterId: index } }),
    });
  using _old = await serve(0, "3.5.9");
  using _other = await serve(1, "3.6.0");
  const urls = ports.map((port) => `http://127.0.0.1:${port}`);
  await expect(openExternal(urls[0])).rejects.toThrow("is version 3.5.9\n  fix: upgrade it to 3.5.13 or later");
  await expect(openExternal(urls.join())).rejects.toThrow("different clusters");
});
