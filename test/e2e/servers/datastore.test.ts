import { expect, test } from "vitest";
import { NOT_AS_ROOT } from "../../support/datastores.ts";
import { eventually } from "../../support/pods.ts";
import * as on from "../../support/servers.ts";
import { toolPath } from "../../support/tools.ts";

/** Each starts the real thing on a host, and resolves with its endpoint. */
const DATASTORES = {
  async etcd(host) {
    const url = `http://${host.address}:2379`;
    const flags = ["--data-dir=/var/lib/etcd", `--listen-client-urls=${url}`, `--advertise-client-urls=${url}`];
    const etcd = await host.start(toolPath("etcd"), [...flags, "--unsafe-no-fsync"]);
    await expect.poll(() => etcd.log()).toContain("serving client traffic");
    return url;
  },
  async PostgreSQL(host) {
    const [program, ...prefix] = NOT_AS_ROOT;
    await host.run(program, [...prefix, toolPath("initdb"), "-D/var/lib/pg", "-Uproa", "--no-sync", "--no-locale"]);
    await host.writeFile("/var/lib/pg/pg_hba.conf", "host all all all trust\n");
    const settings = ["listen_addresses=*", "unix_socket_directories=", "fsync=off", "dynamic_shared_memory_type=mmap"];
    const postgres = await host.start(program, [
      ...prefix,
      toolPath("postgres"),
      "-D/var/lib/pg",
      ...settings.map((it) => `--${it}`),
    ]);
    await expect.poll(() => postgres.log()).toContain("ready to accept");
    return `postgres://proa:unasked-for@${host.address}/kubernetes?sslmode=disable`;
  },
};

test.for(Object.keys(DATASTORES))(
  "two servers that start together on %s share keys, work and Secrets",
  async (name) => {
    await using stack = new AsyncDisposableStack();
    const { network, servers } = await on.prepareServers(stack, ["a", "b", "c"], ["--disable-agent"]);
    const [a, b, c] = servers;
    const flag = `--datastore-endpoint=${await DATASTORES[name](await network.addHost())}`;
    await Promise.all([a.start([flag]), b.start([flag])]);
    const caOf = ({ host }) => host.readFile("/var/lib/proa/server/tls/server-ca.crt");
    expect(await caOf(a)).toBe(await caOf(b));
    expect(await on.refusalOf(c, flag, "--token=wrong")).toContain("the token does not open the keys");
    await expect.poll(() => on.apiAddressesOf(a)).toEqual([a.host.address, b.host.address]);

    await on.putSecret(a, "shared", "by-both");
    await on.command(b, "secrets-encrypt", "rotate-keys");
    expect([await on.secretOf(a, "shared"), await on.secretOf(b, "shared")]).toEqual(["by-both", "by-both"]);

    const lease = [
      "get",
      "lease",
      "kube-controller-manager",
      "-n",
      "kube-system",
      "-o",
      "jsonpath={.spec.holderIdentity}",
    ];
    const [leader, other] = (await eventually(() => a.kubectl(lease))).startsWith("a_") ? [a, b] : [b, a];
    expect(await leader.stop()).toMatchObject({ exitCode: 0 });
    await other.kubectl(["create", "namespace", "later"]);
    await eventually(() => other.kubectl(["get", "serviceaccount", "default", "-n", "later"]));
    await expect.poll(() => on.apiAddressesOf(other)).toEqual([other.host.address]);
    expect(await other.log()).not.toMatch(/unasked-for| ERROR /);
  },
);
