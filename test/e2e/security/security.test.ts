import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { BUSYBOX_IMAGE } from "../../../images/busybox.ts";
import { startUpstream } from "../../support/index.ts";
import { startAgent } from "../../support/mixed-clusters.ts";
import { eventually } from "../../support/pods.ts";
import { kubeletArguments, ON_A_SHARED_DISK, placeTestImage, proaPath } from "../../support/proa.ts";
import * as on from "../../support/servers.ts";
import { ingress } from "../../support/three-nodes.ts";
import { checkout } from "../../support/tools.ts";

const stack = new AsyncDisposableStack();
const [FAKE_TIME] = globSync("/usr/lib/*/faketime/libfaketime.so.1");
const VALUE = "the-value-of-a-secret";
const PROBE = join(checkout, "test/e2e/security/port-program.ts");
const AS_ANYONE = "setpriv --reuid=65534 --regid=65534 --clear-groups";
let network;
let server;
let node;
let agent;
let bootstrapToken;

const nodeIsReady = (name) =>
  eventually(() => server.kubectl(["wait", "--for=condition=Ready", `node/${name}`, "--timeout=100s"]));
const shell = async ({ host }, script) => (await host.run("sh", ["-ec", script])).stdout;
const expiries = async (where) => JSON.parse(await on.command(where, "certificate", "check", "-o", "json"));

beforeAll(async () => {
  const { servers, ...prepared } = await on.prepareServers(stack, ["server"]);
  network = prepared.network;
  [server, node] = [servers[0], { host: await network.addHost({ name: "node" }) }];
  // As a release without encryption left it.
  await server.start(["--secrets-encryption=false", "--disable-agent"]);
  await on.putSecret(server, "early", VALUE);
  await on.putSecret(server, "gone", VALUE);
  await server.kubectl(["delete", "secret", "gone"]);
  await server.stop();
  expect(await on.filesWith(server, VALUE)).not.toBe("");
  await server.start();
  await placeTestImage(node.host);
  bootstrapToken = (await on.command(server, "token", "create")).trim();
  agent = await startAgent(node.host, on.joining(server), { PROA_TOKEN: bootstrapToken });
  await server.kubectl(["create", "-f", "-"], { stdin: JSON.stringify(ingress("web")) });
  const overrides = JSON.stringify({ spec: { nodeName: "node" } });
  await eventually(() =>
    server.kubectl(["run", "web", `--image=${BUSYBOX_IMAGE}`, `--overrides=${overrides}`, "--", "sleep", "3600"]),
  );
  await server.kubectl(["wait", "--for=condition=Ready", "pod/web", "--timeout=200s"]);
  await nodeIsReady("server");
});
afterAll(() => stack.disposeAsync());

test("no Secret's value is in the database's files, and a rotation leaves nothing under the old key", async () => {
  await on.putSecret(server, "late", VALUE);
  await expect.poll(() => on.command(server, "secrets-encrypt", "status")).toMatch(/Enabled\n.*reencrypt_finished/);
  for (const text of [VALUE, btoa(VALUE)]) expect(await on.filesWith(server, text)).toBe("");
  const [, oldKey] = /\* +aescbc +(\S+)/.exec(await on.command(server, "secrets-encrypt", "status"));
  expect(await on.command(server, "secrets-encrypt", "rotate-keys")).toContain("keys rotated");
  expect(await on.filesWith(server, oldKey)).toBe("");
  expect([await on.secretOf(server, "early"), await on.secretOf(server, "late")]).toEqual([VALUE, VALUE]);
});

const HEALTH = ["/healthz", "/livez", "/readyz"];
/** By their rows in the manual. */
const NODE_PORTS = {
  10250: { open: [] },
  10256: { open: ["/healthz", "/livez"] },
  653: { open: "see the next test" },
  8472: { open: "see the next test" },
  10280: { open: [] },
  "A random one": { open: [], isLoopback: true },
  "A `healthCheckNodePort`": { open: "every path" },
};
const SERVER_PORTS = {
  ...NODE_PORTS,
  6443: { open: ["/cacerts", ...HEALTH, "/version"] },
  2379: { open: [], isLoopback: true },
  ...Object.fromEntries([10_257, 10_258, 10_259].map((port) => [port, { open: HEALTH, isLoopback: true }])),
};

async function socketsOf(where) {
  const checkPort = await server.kubectl([
    "get",
    "service",
    "ingress",
    "-n",
    "proa-ingress",
    "-o",
    "jsonpath={.spec.healthCheckNodePort}",
  ]);
  return (await shell(where, "ss -Hltunp"))
    .trim()
    .split("\n")
    .map((line) => {
      const { address, port } = /^\w+ +\S+ +\S+ +\S+ +(?<address>\S+):(?<port>\d+) /.exec(line).groups;
      const rows = { [checkPort]: "A `healthCheckNodePort`", 10281: "10280" };
      return { address, port, row: line.includes('"containerd"') ? "A random one" : (rows[port] ?? port) };
    });
}

test.for(["server", "node"])(
  "without credentials, each socket of the %s gives only what the manual lists",
  async (name) => {
    const [where, other, ports] = name === "server" ? [server, node, SERVER_PORTS] : [node, server, NODE_PORTS];
    const manual = readFileSync(join(checkout, "docs/security.md"), "utf8");
    const rowsIn = (sockets) => [...new Set(sockets.map(({ row }) => row))].sort();
    await expect.poll(() => socketsOf(where).then(rowsIn)).toEqual(expect.arrayContaining(Object.keys(ports)));
    const sockets = await socketsOf(where);
    expect(rowsIn(sockets)).toEqual(Object.keys(ports).sort());
    for (const { address, port, row } of sockets) {
      const { open, isLoopback = false } = ports[row];
      expect(manual).toMatch(new RegExp(`^\\| [^|]*${row}`, "m"));
      expect(address === "127.0.0.1", row).toBe(isLoopback);
      const target = address === "*" ? where.host.address : address;
      if (typeof open === "string") continue;
      const { stdout } = await (isLoopback ? where : other).host.run(process.execPath, [PROBE, target, port]);
      expect(JSON.parse(stdout), `${address}:${port}`).toEqual(open);
    }
    const writable = `ss -Hlx | grep -o ' /[^ ]*' | xargs ${AS_ANYONE} sh -c 'for s; do test ! -w $s || echo $s; done' sh`;
    expect(await shell(where, writable), "Unix sockets that any user can open").toBe("");
  },
);

test("a host outside the cluster gets no answer from a node's DNS, and no packet into the overlay", async () => {
  const outside = { host: await network.addHost({ name: "outside" }) };
  const ask = `const r = new dns.promises.Resolver({ timeout: 1000, tries: 1 }); r.setServers(["${node.host.address}:653"]);
    r.resolve4("kubernetes.default.svc.cluster.local").then(console.log, (error) => console.log(error.code))`;
  const answerTo = async ({ host }) => (await host.run(process.execPath, ["-e", ask])).stdout;
  await expect.poll(() => answerTo(node)).toContain("10.43.0.1");
  expect(await answerTo(outside)).toContain("ETIMEOUT");
  const podIp = await server.kubectl(["get", "pod", "web", "-o", "jsonpath={.status.podIP}"]);
  const [{ ifname, address }] = JSON.parse(await shell(node, "ip -j link show type vxlan"));
  await shell(
    outside,
    `ip link add in type vxlan id 1 dstport 8472 remote ${node.host.address}; ip address add 10.42.99.1/16 dev in; ip link set in up
     ip neighbour add ${podIp} lladdr ${address} dev in`,
  );
  const captured = `nft add table ip probe; nft add chain ip probe seen '{ type filter hook prerouting priority -500; }'
    nft add rule ip probe seen iifname ${ifname} ip saddr 10.42.99.1 counter`;
  await shell(node, captured);
  await outside.host.run("busybox", ["ping", "-c2", "-W1", "-i0.2", podIp], { allowFailure: true });
  expect(await shell(outside, "cat /sys/class/net/in/statistics/tx_packets || ip -s link show in")).not.toBe("0\n");
  expect(await shell(node, "nft list table ip probe; nft delete table ip probe")).toContain("packets 0");
});

test("keys, tokens and the database are root's alone, and no secret is in a log or a child's arguments", async () => {
  const keys = JSON.parse(await server.host.readFile("/var/lib/proa/server/cred/encryption-config.json"));
  const password = (await node.host.readFile("/etc/proa/node/password")).trim();
  const secrets = [on.TOKEN, bootstrapToken.split(".").at(-1), password, VALUE, btoa(VALUE), "PRIVATE KEY"];
  secrets.push(keys.resources[0].providers[0].aescbc.keys[0].secret);
  for (const where of [server, node]) {
    const readable = await shell(
      where,
      `${AS_ANYONE} find /var/lib/proa /etc/proa -type f -readable 2>/dev/null || true`,
    );
    expect(readable.split("\n").filter((path) => path !== "" && !path.includes("/agent/images/"))).toEqual([]);
    const shown = await shell(
      where,
      "cat /proc/[0-9]*/cmdline /var/log/proa.log /var/lib/proa/agent/containerd/*.log 2>/dev/null || true",
    );
    const childrensEnvironments = await shell(
      where,
      "for p in $(pgrep 'containerd|ingress'); do cat /proc/$p/environ; done",
    );
    expect(secrets.filter((secret) => (shown + childrensEnvironments).includes(secret))).toEqual([]);
  }
});

test("certificates are rotated while server and agent run", async () => {
  const presented = async (where, port) =>
    await shell(
      where,
      `openssl s_client -connect 127.0.0.1:${port} </dev/null 2>/dev/null | openssl x509 -noout -serial`,
    );
  const before = [await presented(server, 6443), await presented(server, 10_250), await presented(node, 10_250)];
  const kubeconfig = await server.host.readFile(server.kubeconfigPath);
  expect(await on.command(server, "certificate", "check")).toMatch(
    /^serving-kube-apiserver +CN=kube-apiserver .* 364 +OK$/m,
  );
  await on.command(node, "certificate", "rotate");
  expect(await on.command(server, "certificate", "rotate")).toContain("the server now uses them");
  expect(await server.host.readFile(server.kubeconfigPath)).not.toBe(kubeconfig);
  expect(before).not.toContain(await presented(server, 6443));
  expect(before).not.toContain(await presented(server, 10_250));
  await expect.poll(() => presented(node, 10_250)).not.toBe(before[2]);
  expect(await server.kubectl(["exec", "web", "--", "echo", "still"])).toBe("still\n");
});

test("after two years switched off, the server comes up and its agent rejoins with a token that has expired", async () => {
  const later = { LD_PRELOAD: FAKE_TIME, FAKETIME: "+2y", FAKETIME_DONT_FAKE_MONOTONIC: "1" };
  await Promise.all([agent.stop(), server.stop()]);
  const refusal = await node.host.run(proaPath(), ["certificate", "check"], { env: later, allowFailure: true });
  expect(refusal).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("EXPIRED") });
  // The agent is back first.
  const again = await startAgent(node.host, on.joining(server), { ...later, PROA_TOKEN: bootstrapToken });
  await expect.poll(() => again.log()).toContain("going on with the old");
  const running = await server.host.start(proaPath(), ["server", ...kubeletArguments(ON_A_SHARED_DISK)], {
    env: later,
  });
  await server.untilReady();
  await eventually(async () => expect(await server.kubectl(["exec", "web", "--", "echo", "later"])).toBe("later\n"));
  for (const where of [server, node])
    expect(Math.min(...(await expiries(where)).map((it) => it.daysLeft))).toBeGreaterThan(1000);
  await Promise.all([again.stop(), running.stop()]);
});

test("upstream's API server, given the encryption file, reads the cluster that proa wrote", async () => {
  await server.host.start(proaPath(), ["store", "--listen=http://127.0.0.1:2379"]);
  const apiserver = { "encryption-provider-config": "/var/lib/proa/server/cred/encryption-config.json" };
  const upstream = await startUpstream(server.host, { parts: ["apiserver"], flags: { apiserver } });
  expect(await on.secretOf(upstream, "late")).toBe(VALUE);
  expect(await upstream.kubectl(["get", "pods,ingresses,nodes", "-o", "name"])).toBe(
    "pod/web\ningress.networking.k8s.io/web\nnode/node\nnode/server\n",
  );
});
