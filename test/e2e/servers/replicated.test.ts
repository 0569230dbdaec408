import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { BUSYBOX_IMAGE } from "../../../images/busybox.ts";
import { fullRun } from "../../support/full-run.ts";
import { startAgent } from "../../support/mixed-clusters.ts";
import { eventually } from "../../support/pods.ts";
import { placeTestImage } from "../../support/proa.ts";
import * as on from "../../support/servers.ts";

const stack = new AsyncDisposableStack();
let network;
let a;
let b;
let c;
let agent;

const execThrough = (server, input) =>
  server.kubectl(["exec", "-i", "worker", "--", "cat"], { stdin: input, timeoutMs: 30_000 });
const tunnelEnd = () => {
  const address = [...agent.log().matchAll(/tunnel to the server is open server=https:\/\/([\d.]+)/g)].at(-1)?.[1];
  return [a, b, c].find(({ host }) => host.address === address);
};

beforeAll(async () => {
  const prepared = await on.prepareServers(stack, ["a", "b", "c"], ["--disable-agent"]);
  [network, [a, b, c]] = [prepared.network, prepared.servers];
});
afterAll(() => stack.disposeAsync());

describe("three servers", { concurrent: false }, () => {
  test("a single server becomes the first of them, with its data, and others join it by the token", async () => {
    await a.start(["--agent-token=for-agents"]);
    await on.putSecret(a, "early", "from-before");
    expect(await on.refusalOf(b, ...on.joining(a))).toMatch(
      /it is a single server\n {2}fix: restart it with --cluster-init/,
    );
    await a.stop();
    await a.start(["--cluster-init", "--agent-token=for-agents"]);
    expect(await on.refusalOf(b, ...on.joining(a), "--token=for-agents")).toContain("refuses the token");
    expect(await on.refusalOf(b, ...on.joining(a), "--cluster-domain=other")).toMatch(
      /--cluster-domain is other here and cluster.local on a: all servers must agree/,
    );
    await Promise.all([b.start(on.joining(a)), c.start(on.joining(a))]);
    expect(await on.membersOf(c)).toEqual(["a", "b", "c"]);
    expect(await on.secretOf(b, "early")).toBe("from-before");
    await expect.poll(() => on.apiAddressesOf(c)).toEqual([a, b, c].map(({ host }) => host.address));
  });

  test("exec through one server reaches an agent whose tunnel ends at another", async () => {
    const host = await network.addHost({ name: "agent" });
    await placeTestImage(host);
    // With its port closed, the tunnel is the only way in.
    await host.run("iptables", ["-A", "INPUT", "-i", "eth0", "-p", "tcp", "--dport", "10250", "-j", "REJECT"]);
    agent = await startAgent(host, on.joining(a), { PROA_TOKEN: on.TOKEN });
    await eventually(() => b.kubectl(["run", "worker", `--image=${BUSYBOX_IMAGE}`, "--", "sleep", "3600"]));
    await c.kubectl(["wait", "--for=condition=Ready", "pod/worker", "--timeout=200s"]);
    expect(tunnelEnd()).toBe(a);
    const input = "0123456789".repeat(300_000);
    for (const server of [a, b, c]) expect(await execThrough(server, input)).toBe(input);
  });

  test("a rotation of the encryption keys reaches every server", async () => {
    const keyOf = async (server) =>
      JSON.parse(await on.command(server, "secrets-encrypt", "status", "-o", "json")).rules;
    const [
      {
        providers: [old],
      },
    ] = await keyOf(a);
    await on.command(b, "secrets-encrypt", "rotate-keys");
    await on.putSecret(c, "late", "from-after");
    for (const server of [a, b, c]) {
      await expect.poll(() => keyOf(server).then(JSON.stringify)).not.toContain(old.name);
      expect([await on.secretOf(server, "early"), await on.secretOf(server, "late")]).toEqual([
        "from-before",
        "from-after",
      ]);
      expect(await on.filesWith(server, `v1:${old.name}:`)).toBe("");
    }
  });

  test("without the first, the others take writes, schedule and serve the agent, and it comes back", async () => {
    await a.host.cut();
    await eventually(() => on.putSecret(b, "meanwhile", "acknowledged"));
    await expect.poll(tunnelEnd).not.toBe(a);
    for (const server of [b, c]) await eventually(async () => expect(await execThrough(server, "here")).toBe("here"));
    await expect.poll(() => on.apiAddressesOf(c)).toEqual([b, c].map(({ host }) => host.address));
    await c.kubectl(["create", "deployment", "more", `--image=${BUSYBOX_IMAGE}`, "--", "sleep", "3600"]);
    await c.kubectl(["rollout", "status", "deployment/more", "--timeout=200s"]);
    await a.host.boot();
    await a.start();
    expect(await on.secretOf(a, "meanwhile")).toBe("acknowledged");
    await eventually(async () => expect(await execThrough(a, "back")).toBe("back"));
  });

  test.runIf(fullRun)("an agent leaves a server that it reaches, but that has lost the others", async () => {
    const lost = tunnelEnd();
    const others = [a, b, c].filter((server) => server !== lost);
    for (const { host } of others) await lost.host.run("ip", ["route", "add", "blackhole", host.address]);
    await expect.poll(tunnelEnd).not.toBe(lost);
    await eventually(async () => expect(await execThrough(others[0], "moved")).toBe("moved"));
    for (const { host } of others) await lost.host.run("ip", ["route", "del", "blackhole", host.address]);
    await eventually(async () => expect(await execThrough(lost, "healed")).toBe("healed"));
  });

  test("deleting a server's Node removes its member, and it stops with advice", async () => {
    await agent.stop();
    await a.kubectl(["create", "-f", "-"], {
      stdin: '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "c"}}',
    });
    await a.kubectl(["delete", "node", "c"]);
    await expect.poll(() => on.membersOf(a)).toEqual(["a", "b"]);
    await expect.poll(() => c.log()).toMatch(/^error: .*removed.*\n {2}fix: /m);
    await c.stop();
  });

  test("after a lost quorum, --cluster-reset leaves one server with the data, and another joins it anew", async () => {
    const revisionOf = async () =>
      Number(JSON.parse(await b.kubectl(["get", "--raw", "/api/v1/secrets"])).metadata.resourceVersion);
    const before = await revisionOf();
    await a.host.cut();
    await b.stop();
    await on.command(b, "server", "--disable-agent", "--cluster-reset");
    await b.start();
    expect(await on.membersOf(b)).toEqual(["b"]);
    expect(await revisionOf()).toBeGreaterThan(before + 1_000_000);
    await c.host.run("rm", ["-r", "/var/lib/proa/server/db"]);
    await c.start(on.joining(b));
    expect([await on.membersOf(c), await on.secretOf(c, "meanwhile")]).toEqual([["b", "c"], "acknowledged"]);
  });
});
