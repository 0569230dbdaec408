import { afterAll, beforeAll, expect, test } from "vitest";
import { openNetwork, proaPath, startUpstream, toolPath, waitFor } from "../../support/index.ts";

const TLS = "/var/lib/store/server/tls/etcd";

let network, host, store;
const url = () => `https://${host.address}:2379`;
const flags = () => [
  `--endpoints=${url()}`,
  `--cacert=${TLS}/server-ca.crt`,
  `--cert=${TLS}/client.crt`,
  `--key=${TLS}/client.key`,
];
const etcdctl = async (words, options) => {
  const { stdout, stderr } = await host.run(toolPath("etcdctl"), [...flags(), ...words.split(" ")], options);
  return (stdout || stderr).trim();
};
const json = async (words) => JSON.parse(await etcdctl(`${words} -w json`));
async function startStore(listen = "https://0.0.0.0:2379") {
  const args = ["store", "--listen", listen, "--data-dir", "/var/lib/store"];
  store = await host.start(proaPath(), args, { logName: `store-${Date.now()}` });
  await waitFor("the store", async () => (await store.log()).includes("serving etcd's API"));
}

beforeAll(async () => {
  network = await openNetwork();
  host = await network.addHost();
  await startStore();
});
afterAll(() => network[Symbol.asyncDispose]());

test("etcdctl reads, writes and watches", async () => {
  const watch = await host.start(toolPath("etcdctl"), [...flags(), "watch", "--prefix", "k", "--rev=1", "--prev-kv"]);
  expect([await etcdctl("put k1 one"), await etcdctl("put k2 two")]).toEqual(["OK", "OK"]);
  expect(await etcdctl("get --prefix k --order=DESCEND --limit=1")).toBe("k2\ntwo");
  expect(await etcdctl("txn", { stdin: 'value("k1") = "one"\n\nput k1 uno\nget k2\n\ndel k1\n\n' })).toBe(
    "SUCCESS\n\nOK\n\nk2\ntwo",
  );
  expect([await etcdctl("del k2"), await etcdctl("get k2 --rev=3")]).toEqual(["1", "k2\ntwo"]);
  await expect
    .poll(() => watch.log())
    .toBe("PUT k1 one PUT k2 two PUT k1 one k1 uno DELETE k2 two k2  ".replaceAll(" ", "\n"));
  await watch.stop();
  expect(await etcdctl("compact 5 --physical")).toBe("compacted revision 5");
  await expect(etcdctl("get k2 --rev=3")).rejects.toThrow("required revision has been compacted");
  await expect(etcdctl("watch k2 --rev=3")).rejects.toThrow("required revision has been compacted");
});

test("etcdctl grants, renews and revokes a lease", async () => {
  const id = (await etcdctl("lease grant 600")).split(" ")[1];
  await etcdctl(`put leased v --lease=${id}`);
  expect(await etcdctl(`lease keep-alive --once ${id}`)).toContain("TTL(600)");
  expect(await etcdctl(`lease timetolive --keys ${id}`)).toMatch(/remaining\(\d+s\), attached keys\(\[leased\]\)/);
  expect(await etcdctl("lease list")).toContain(id);
  await etcdctl(`lease revoke ${id}`);
  expect([await etcdctl("get leased"), await etcdctl(`lease timetolive ${id}`)]).toEqual([
    "",
    `lease ${id} already expired`,
  ]);
});

test("etcdctl looks after the store", async () => {
  expect(await etcdctl("defrag")).toContain("Finished defragmenting");
  expect(await etcdctl("member list")).toMatch(new RegExp(`^\\w+, started, .*${url()}, false$`));
  expect(await json("endpoint health --cluster")).toMatchObject([{ endpoint: url(), health: true }]);
  expect(await json("endpoint status")).toMatchObject([
    { Status: { header: { revision: 7 }, dbSize: expect.any(Number) } },
  ]);
  expect(await json("endpoint hashkv")).toMatchObject([{ HashKV: { compact_revision: 5 } }]);
  expect(await etcdctl("alarm list")).toBe("");
  expect(await etcdctl("snapshot save /var/lib/saved")).toBe("Snapshot saved at /var/lib/saved");
  await expect(etcdctl("user list")).rejects.toThrow("Unimplemented");
});

test("upstream's API server runs on it, and goes on after the store is killed", async () => {
  const etcd = {
    "etcd-cafile": `${TLS}/server-ca.crt`,
    "etcd-certfile": `${TLS}/client.crt`,
    "etcd-keyfile": `${TLS}/client.key`,
  };
  const upstream = await startUpstream(host, {
    parts: ["apiserver"],
    flags: { apiserver: { "etcd-servers": url(), ...etcd } },
  });
  const kubectl = async (words) => (await upstream.kubectl(words.split(" "))).trim();
  const watch = await host.start(toolPath("kubectl"), [
    "--kubeconfig=/etc/kubernetes/super-admin.conf",
    "get",
    "cm",
    "-w",
    "-o",
    "name",
  ]);
  await kubectl("create configmap before --from-literal=a=1");
  await kubectl('patch configmap before -p {"data":{"a":"2"}}');
  expect(await etcdctl("get /registry/configmaps/default/ --prefix --keys-only")).toBe(
    "/registry/configmaps/default/before",
  );
  await store.stop("SIGKILL");
  await startStore();
  await kubectl("create configmap after");
  // The change is elsewhere, so a consistent list from the API server's cache needs an answer about progress.
  await etcdctl("put elsewhere v");
  expect(await kubectl("get configmaps --chunk-size=0 -o jsonpath={..name}:{..a}")).toBe("after before:2");
  expect(await kubectl("get --raw /metrics")).toMatch(
    /watch_cache_consistent_read_total\{fallback="false".*"configmaps",success="true"/,
  );
  expect(await kubectl("get clusterroles --chunk-size=7 -o name")).toBe(await kubectl("get clusterroles -o name"));
  await kubectl("delete configmap before");
  await expect.poll(() => watch.log()).toContain("configmap/after\nconfigmap/before");
  await upstream.stop("apiserver", "SIGKILL");
});

test("it serves plain HTTP on loopback alone, and shares its directory with no other", async () => {
  const refusal = (listen) => host.run(proaPath(), ["store", "--listen", listen, "-d", "/var/lib/store"]);
  await expect(refusal(`http://${host.address}:2479`)).rejects.toThrow("plain HTTP on loopback only");
  await expect(refusal("http://127.0.0.1:2479")).rejects.toThrow("/var/lib/store");
  expect(await store.stop()).toMatchObject({ exitCode: 0 });
  await startStore("http://127.0.0.1:2379");
  expect((await host.run(toolPath("etcdctl"), ["get", "k1"])).stdout).toBe("k1\nuno\n");
});
