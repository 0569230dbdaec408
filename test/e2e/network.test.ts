import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { CONFIG_MAPS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../internal/api/generated/discovery-v1.ts";
import type { Client } from "../../internal/client/client.ts";
import { connect } from "../../internal/client/http/connect.ts";
import type { BackgroundProcess } from "../../internal/sandbox/background.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import type { Network } from "../../internal/sandbox/network.ts";
import type { Cluster } from "../support/cluster.ts";
import { checkout, fullRun, openNetwork, startProa, startUpstream, waitFor } from "../support/index.ts";

const ECHO = join(checkout, "test/support/echo-program.ts");
const AGENT = join(checkout, "test/support/network-program.ts");
const PODS = { a: "10.42.0.2", b: "10.42.0.3" };
const [NODE, OUTSIDE, BRIDGE] = ["192.0.2.11", "192.0.2.12", "10.42.0.1"];
const PORTS = [
  { name: "tcp", protocol: "TCP" },
  { name: "udp", protocol: "UDP" },
  { name: "sctp", protocol: "SCTP" },
];
// Holds port 53 on every address, as dnsmasq does, and says that each name is at 203.0.113.7.
const HOST_RESOLVER = `const socket = require("dgram").createSocket("udp4", (query, from) => {
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const [head, record] = ["81800001000100000000", "c00c00010001000000050004cb007107"].map((hex) => Buffer.from(hex, "hex"));
    socket.send([query.subarray(0, 2), head, question, record], from.port, from.address);
  }).bind(53, () => console.log("listening"));
  require("net").createServer().listen(53)`;

const API_SERVERS = [
  { name: "proa", start: (host) => startProa(host, { flags: ["--disable-agent", "--disable=servicelb"] }) },
  ...(fullRun ? [{ name: "upstream", start: (host) => startUpstream(host, { parts: ["etcd", "apiserver"] }) }] : []),
];

describe.each(API_SERVERS)("Services and DNS, with namespaces for pods, on the API server of $name", ({ start }) => {
  let network: Network, node: Host, outside: Host, cluster: Cluster, client: Client, agent: BackgroundProcess;
  const ip = (line) => node.run("ip", line.split(" "));
  const rules = async () => (await node.run("nft", ["list", "ruleset"])).stdout;

  async function ask(from, ...args) {
    const command = [process.execPath, ECHO, ...args.map(String)];
    if (from in PODS) command.unshift("ip", "netns", "exec", from);
    return (await (from === "outside" ? outside : node).run(command[0], command.slice(1))).stdout;
  }
  const eventually = (...args) => expect.poll(() => ask(...args));

  async function startAgent(...flags) {
    agent = await node.start(process.execPath, [AGENT, cluster.kubeconfigPath, ...flags], { logName: "agent" });
  }

  async function addService(name, spec, endpoints, nodePort?) {
    const metadata = { namespace: "default", name };
    const ports = PORTS.map((port) => ({ ...port, port: 80, nodePort }));
    await client.create(SERVICES, { metadata, spec: { ports, ...spec } });
    await client.create(ENDPOINT_SLICES, {
      metadata: { ...metadata, labels: { "kubernetes.io/service-name": name } },
      addressType: "IPv4",
      ports: PORTS.map((port) => ({ ...port, port: 8080 })),
      endpoints,
    });
  }
  const patch = (resource, name, body, subresource?) =>
    client.patch(resource, { namespace: "default", name }, { type: "merge", body }, { subresource });
  const setEndpoints = (name, ...endpoints) => patch(ENDPOINT_SLICES, name, { endpoints });
  const at = (pod, more = {}) => ({ addresses: [PODS[pod]], nodeName: "here", ...more });

  beforeAll(async () => {
    network = await openNetwork();
    node = await network.addHost();
    outside = await network.addHost();
    await outside.run("ip", ["route", "replace", "default", "via", NODE]);
    await outside.start(process.execPath, [ECHO, "serve", "outside"]);
    await node.writeFile("/etc/resolv.conf", "nameserver 127.0.0.1\n");
    const resolver = await node.start(process.execPath, ["-e", HOST_RESOLVER], { logName: "resolver" });
    cluster = await start(node);
    const { url, tls } = await cluster.connect();
    client = await connect({ server: url, ...tls }, { userAgent: "test" });
    await waitFor("the resolver", async () => resolver.log().includes("listening"));
    await node.run("sysctl", ["-w", "net.ipv4.ip_forward=0", "net.bridge.bridge-nf-call-iptables=0"]);
    await startAgent();
    await waitFor("the first rules", async () => !agent.isRunning || (await rules()).includes("10.43.0.1 "));
    expect(agent.isRunning, agent.log()).toBe(true);

    await ip("link add cni0 up type bridge");
    await ip(`address add ${BRIDGE}/24 dev cni0`);
    for (const [pod, address] of Object.entries(PODS)) {
      await ip(`netns add ${pod}`);
      await ip(`link add veth-${pod} up master cni0 type veth peer name eth0 netns ${pod}`);
      await ip(`link set veth-${pod} type bridge_slave hairpin on`);
      for (const line of [
        "link set eth0 up",
        `address add ${address}/24 dev eth0`,
        `route add default via ${BRIDGE}`,
      ]) {
        await ip(`-netns ${pod} ${line}`);
      }
      await node.start("ip", ["netns", "exec", pod, process.execPath, ECHO, "serve", pod]);
      await waitFor(`the pod ${pod}`, async () => (await ask("node", "tcp", address, 8080)) === `${pod} ${BRIDGE}`);
    }
    await addService(
      "web",
      { type: "NodePort", clusterIP: "10.43.0.20", externalIPs: ["198.51.100.1"] },
      [at("a")],
      30080,
    );
  });
  afterAll(() => network.close());
  afterEach(({ task }) => {
    if (task.result.state === "fail") console.error(agent.log());
  });

  test.each([
    ["a", "10.43.0.20", 80, BRIDGE],
    ["b", "10.43.0.20", 80, PODS.b],
    ["node", "10.43.0.20", 80, BRIDGE],
    ...["a", "b", "node", "outside"].map((from) => [from, NODE, 30080, BRIDGE]),
    ...["b", "node", "outside"].map((from) => [from, "198.51.100.1", 80, BRIDGE]),
  ])("%s reaches %s:%i, and is seen as %s", async (from, address, port, seenAs) => {
    await eventually(from, "tcp", address, port).toBe(`a ${seenAs}`);
    await eventually(from, "udp", address, port, 0).toBe(`a ${seenAs}`);
  });

  test("pods reach the API server, and the outside under the node's address", async () => {
    await eventually("a", "tcp", OUTSIDE, 8080).toBe(`outside ${NODE}`);
    const script =
      'require("tls").connect({ host: "10.43.0.1", port: 443, rejectUnauthorized: false }, function () { console.log(this.getPeerCertificate().subjectaltname); process.exit(); })';
    const { stdout } = await node.run("ip", ["netns", "exec", "a", process.execPath, "-e", script], {
      timeoutMs: 60_000,
    });
    expect(stdout).toContain("DNS:kubernetes.default");
  });

  test("endpoints share the load, terminating ones are the last resort, and none means refusal", async () => {
    const leaving = { conditions: { ready: false, serving: true, terminating: true } };
    await addService("many", { type: "NodePort", clusterIP: "10.43.0.21" }, [at("a"), at("b")], 30081);
    await eventually("node", "tcp", "10.43.0.21", 80, 30).toBe(`a ${BRIDGE}\nb ${BRIDGE}`);
    await setEndpoints("many", at("a", leaving), at("b"));
    await eventually("node", "tcp", "10.43.0.21", 80, 30).toBe(`b ${BRIDGE}`);
    await setEndpoints("many", at("a", leaving), at("b", { conditions: { ready: false } }));
    await eventually("node", "tcp", "10.43.0.21", 80, 30).toBe(`a ${BRIDGE}`);
    await setEndpoints("many");
    for (const from of ["a", "node"]) await eventually(from, "tcp", "10.43.0.21", 80).toBe("ECONNREFUSED");
    await eventually("a", "udp", "10.43.0.21", 80, 0).toBe("ECONNREFUSED");
    await eventually("a", "tcp", "10.43.0.20", 81).toBe("ECONNREFUSED");
    await eventually("outside", "tcp", NODE, 30081).toBe("ECONNREFUSED");
  });

  test("a UDP client that keeps its port follows the endpoints", async () => {
    await addService("flow", { type: "NodePort", clusterIP: "10.43.0.22" }, [at("a")], 30082);
    for (const pod of ["a", "b"]) {
      await setEndpoints("flow", at(pod));
      await eventually("node", "udp", "10.43.0.22", 80, 4000).toBe(`${pod} ${BRIDGE}`);
      await eventually("outside", "udp", NODE, 30082, 4000).toBe(`${pod} ${BRIDGE}`);
    }
  });

  test("session affinity holds a client to one endpoint, while that lasts", async () => {
    await addService("sticky", { clusterIP: "10.43.0.23", sessionAffinity: "ClientIP" }, [at("a"), at("b")]);
    await eventually("node", "tcp", "10.43.0.23", 80).toMatch(/^[ab] /);
    const held = await ask("node", "tcp", "10.43.0.23", 80, 30);
    expect(held).toMatch(/^[ab] \S+$/);
    const other = held.startsWith("a") ? "b" : "a";
    await setEndpoints("sticky", at(other));
    await eventually("node", "tcp", "10.43.0.23", 80).toBe(`${other} ${BRIDGE}`);
  });

  test("local policies keep to this node's endpoints, and keep the client's address", async () => {
    const policies = { externalTrafficPolicy: "Local", internalTrafficPolicy: "Local" };
    const remote = at("b", { nodeName: "there" });
    await addService("local", { type: "NodePort", clusterIP: "10.43.0.24", ...policies }, [at("a"), remote], 30084);
    await eventually("outside", "tcp", NODE, 30084, 30).toBe(`a ${OUTSIDE}`);
    await eventually("b", "tcp", "10.43.0.24", 80, 30).toBe(`a ${PODS.b}`);
    await setEndpoints("local", remote);
    await Promise.all([
      eventually("outside", "tcp", NODE, 30084).toBe("silence"),
      eventually("a", "tcp", "10.43.0.24", 80).toBe("silence"),
      eventually("a", "tcp", NODE, 30084).toBe(`b ${PODS.a}`),
    ]);
  });

  test("a load balancer's address admits its source ranges only", async () => {
    const spec = { type: "LoadBalancer", loadBalancerSourceRanges: [`${OUTSIDE}/32`], externalTrafficPolicy: "Local" };
    await addService("balanced", spec, [at("a")]);
    await patch(SERVICES, "balanced", { status: { loadBalancer: { ingress: [{ ip: "198.51.100.2" }] } } }, "status");
    await eventually("outside", "tcp", "198.51.100.2", 80).toBe(`a ${OUTSIDE}`);
    expect(await ask("b", "tcp", "198.51.100.2", 80)).toBe("silence");
  });

  test("a balancer can ask whether the proxy is well, and whether this node has a Service's endpoints", async () => {
    const health = async (port, path) => {
      const { stdout } = await outside.run("curl", ["-sw", " %{http_code}", `http://${NODE}:${port}${path}`], {
        allowFailure: true,
      });
      return stdout;
    };
    const { healthCheckNodePort } = (await client.get(SERVICES, { namespace: "default", name: "balanced" })).spec;
    await expect
      .poll(() => health(healthCheckNodePort, "/healthz"))
      .toMatch(/"name":"balanced"},"localEndpoints":1,.* 200$/);
    await setEndpoints("balanced", at("b", { nodeName: "there" }));
    await expect.poll(() => health(healthCheckNodePort, "/healthz")).toMatch(/"localEndpoints":0,.* 503$/);
    expect(await health(10256, "/healthz")).toMatch(/"nodeEligible":true} 200$/);
    expect(await health(10256, "/metrics")).toMatch(/ 404$/);
  });

  test("DNS answers pods and the host beside the host's own resolver, and not the LAN", async () => {
    for (const from of ["a", "node"]) {
      await eventually(from, "dns", "A", "web.default.svc.cluster.local").toBe('["10.43.0.20"]');
      await eventually(from, "dns", "A", "a.example.test").toBe('["203.0.113.7"]');
    }
    expect(await ask("a", "dns", "A", "absent.default.svc.cluster.local")).toBe("ENOTFOUND");
    const lan = await Promise.all([
      ask("outside", "dns", "A", "a.example.test"),
      ask("outside", "tcp", "10.43.0.10", 53),
    ]);
    expect(lan).toEqual(["ETIMEOUT", "silence"]);

    // Too many for UDP, so the resolver asks again over TCP.
    const crowd = Array.from({ length: 200 }, (_, index) => ({ addresses: [`10.42.9.${index + 1}`] }));
    await addService("crowd", { clusterIP: "None" }, crowd);
    await eventually("a", "dns", "A", "crowd.default.svc.cluster.local").toMatch(/^\[("[\d.]+",?){200}\]$/);

    await node.writeFile("/etc/resolv.conf", "");
    let fresh = 0;
    await expect.poll(() => ask("a", "dns", "A", `new-${fresh++}.example.test`)).toBe("ESERVFAIL");
    expect(await ask("a", "dns", "A", "a.example.test")).toBe('["203.0.113.7"]');
    expect(await ask("a", "dns", "A", "web.default.svc.cluster.local")).toBe('["10.43.0.20"]');
  });

  test("hosts and stub zones in the ConfigMap hold at once", async () => {
    const data = { hosts: "192.0.2.50 nas.home", stubDomains: "corp.test: [127.0.0.1]" };
    await client.create(CONFIG_MAPS, { metadata: { namespace: "kube-system", name: "proa-dns" }, data });
    await eventually("a", "dns", "A", "NAS.home").toBe('["192.0.2.50"]');
    await eventually("a", "dns", "A", "www.corp.test").toBe('["203.0.113.7"]');
    expect(await ask("a", "dns", "A", "www.othercorp.test")).toBe("ESERVFAIL");
  });

  test("deleted Services leave nothing behind, and no change so far has failed", async () => {
    const names = ["many", "flow", "sticky", "local", "balanced"];
    for (const name of names) await client.delete(SERVICES, { namespace: "default", name });
    const traces = new RegExp(`/(${names.join("|")})/|10\\.43\\.0\\.2[1-4]|3008[1-4]|198\\.51\\.100\\.2|${PODS.b}`);
    await expect.poll(rules).not.toMatch(traces);
    expect(agent.log()).not.toMatch(/cannot change|will retry/);
  });

  test("a change that cannot be applied brings all rules back", async () => {
    await node.run("nft", ["delete", "table", "ip", "proa-services"]);
    await addService("after", { clusterIP: "10.43.0.25" }, []);
    await eventually("b", "tcp", "10.43.0.20", 80).toBe(`a ${PODS.b}`);
  });

  test("rules that someone flushes come back by themselves", async () => {
    await node.run("nft", ["flush", "ruleset"]);
    await eventually("b", "tcp", "10.43.0.20", 80).toBe(`a ${PODS.b}`);
    await eventually("a", "dns", "A", "web.default.svc.cluster.local").toBe('["10.43.0.20"]');
    await eventually("a", "tcp", OUTSIDE, 8080).toBe(`outside ${NODE}`);
  });

  test("Services and open connections outlast a restart", async () => {
    const script = `const socket = require("net").connect(80, "10.43.0.20").on("data", (data) => console.log(String(data)));
      process.on("SIGHUP", () => socket.write("?"))`;
    const caller = await node.start("ip", ["netns", "exec", "b", process.execPath, "-e", script], {
      logName: "caller",
    });
    await expect.poll(() => caller.log()).toBe(`a ${PODS.b}\n`);
    expect(await agent.stop()).toEqual({ exitCode: 0, signal: null });
    await eventually("b", "tcp", "10.43.0.20", 80).toBe(`a ${PODS.b}`);
    await setEndpoints("web", at("b"));
    await startAgent();
    await eventually("a", "tcp", "10.43.0.20", 80).toBe(`b ${PODS.a}`);
    caller.signal("SIGHUP");
    await expect.poll(() => caller.log()).toBe(`a ${PODS.b}\n`.repeat(2));
  });

  test("parts that are turned off take their rules and address away", async () => {
    await agent.stop();
    await startAgent("disable=dns", "disable-kube-proxy=true");
    await expect.poll(async () => (await rules()) + (await ip("address")).stdout).not.toContain("10.43.");
    await eventually("a", "tcp", OUTSIDE, 8080).toBe(`outside ${NODE}`);
  });
});

test("missing programs are named together, with their packages", async () => {
  await using network = await openNetwork();
  const host = await network.addHost({ hide: ["nft", "conntrack"] });
  await expect(host.run(process.execPath, [AGENT])).rejects.toThrow(
    /nft, conntrack not found\n {2}fix: .*apt-get install nftables conntrack/,
  );
});

test("a missing br_netfilter is named", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  await host.run("mount", ["-t", "tmpfs", "none", "/proc/sys/net/bridge"]);
  await host.writeFile("/usr/local/bin/modprobe", "#!/bin/sh\necho no such module >&2; exit 1\n", 0o755);
  const script = `const { enableForwarding } = await import(process.argv[1]);
    await enableForwarding({ ipv6: false }, new AbortController().signal)`;
  const module = join(checkout, "internal/agent/overlay/kernel-settings.ts");
  await expect(host.run(process.execPath, ["--input-type=module", "-e", script, module])).rejects.toThrow(
    /cannot load the kernel module br_netfilter.*no such module\n {2}fix: /,
  );
});
