import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { writeKubeconfigFor } from "../../support/client-credentials.ts";
import { checkout, fullRun, openNetwork, startProa } from "../../support/index.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { COREDNS_PORT, startCoreDns, startTraefik, TRAEFIK_PORT } from "../../support/replacements.ts";
import { DUAL_STACK, ingress, ipv6Of, service, ThreeNodes, urlOf } from "../../support/three-nodes.ts";
import { commandOf } from "../../support/upstream-parts.ts";

const DNS_PROGRAM = join(checkout, "test/support/dns-program.ts");

describe.runIf(fullRun)("on host-gw, with upstream's kube-proxy and Traefik,", () => {
  const stack = new AsyncDisposableStack();
  const cluster = new ThreeNodes();
  const { hosts } = cluster;
  const pods = {};
  const answer = (from, ...asked) => expect.poll(() => cluster.ask(from, "get", ...asked));

  beforeAll(async () => {
    const flags = [...DUAL_STACK, "--flannel-backend=host-gw", "--disable-kube-proxy", "--disable=traefik"];
    await cluster.open(stack, { flags, prepare: (host) => host.run("iptables", ["-P", "FORWARD", "DROP"]) });
    await cluster.untilReady();
    const credentials = await hosts.a.readFile(
      await writeKubeconfigFor(cluster.proa, "kube-proxy", "/CN=system:kube-proxy"),
    );
    for (const host of [hosts.a, hosts.b, hosts.c]) {
      await host.writeFile("/etc/kube-proxy.conf", credentials.replace("127.0.0.1", hosts.a.address));
      await host.start(
        ...commandOf("proxy", host.address, {
          kubeconfig: "/etc/kube-proxy.conf",
          "cluster-cidr": "10.42.0.0/16,fd42::/56",
        }),
      );
    }
    for (const node of ["b", "c"]) pods[node] = await cluster.startPeer(`on-${node}`, node);
    await cluster.apply(service("on-c", { type: "LoadBalancer", ipFamilyPolicy: "PreferDualStack" }), ingress("on-c"));
  });
  afterAll(() => stack.disposeAsync());

  test.for([0, 1])("pods, Services and load balancers work across nodes in family %i", async (family) => {
    await answer("on-b", urlOf(pods.c[family])).toMatchObject({ name: "on-c", client: pods.b[family] });
    const { clusterIPs } = (await cluster.client.get(SERVICES, { namespace: "default", name: "on-c" })).spec;
    await answer("on-b", urlOf(clusterIPs[family])).toMatchObject({ name: "on-c" });
    await answer("outside", urlOf([hosts.b.address, ipv6Of(hosts.b)][family])).toMatchObject({ name: "on-c" });
    expect(await cluster.run("b", "ip link; nft list tables")).not.toMatch(/proa-vxlan|proa-services/);
  });

  test("the built-in DNS answers pods and the host, by proa's rule and by its endpoints alone", async () => {
    await answer("on-b", "http://on-c/").toMatchObject({ name: "on-c" });
    const asked = "kubernetes.default.svc.cluster.local A";
    expect(await cluster.run("b", `${process.execPath} ${DNS_PROGRAM} 10.43.0.10 53 '${asked}'`)).toContain(
      "10.43.0.1",
    );
    await cluster.run("b", "nft flush chain inet proa-host nat-prerouting");
    await expect
      .poll(() => cluster.ask("on-b", "resolve", "kubernetes.default.svc.cluster.local"))
      .toEqual(["10.43.0.1"]);
  });

  test("Traefik serves an Ingress", async () => {
    await startTraefik(cluster.proa);
    await answer("outside", urlOf(hosts.a.address, TRAEFIK_PORT), { host: "on-c.test" }).toMatchObject({
      name: "on-c",
    });
    await expect.poll(() => cluster.proa.kubectl(["get", "ingress"])).toContain(hosts.a.address);
    expect(await cluster.proa.kubectl(["get", "ingressclasses,namespaces", "-o", "name"])).not.toContain("proa");
  });
});

test.runIf(fullRun)("DNS answers are those of CoreDNS on the same cluster", async () => {
  await using network = await openNetwork();
  const proa = await startProa(await network.addHost(), { flags: DUAL_STACK });
  const ports = [
    { name: "web", port: 80 },
    { name: "log", port: 514, protocol: "UDP" },
  ];
  const slice = (name, addressType, ...endpoints) => ({
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    metadata: { name: `${name}-${addressType.toLowerCase()}`, labels: { "kubernetes.io/service-name": name } },
    addressType,
    ports: ports.map((it) => ({ ...it, port: it.port + 8000 })),
    endpoints: endpoints.map(([address, hostname, ready = true]) => ({
      addresses: [address],
      hostname,
      conditions: { ready },
    })),
  });
  const plain = (name, spec) => service(name, { selector: undefined, ports, ...spec });
  const items = [
    plain("web", {
      clusterIPs: ["10.43.0.20", "fd43::20"],
      clusterIP: "10.43.0.20",
      ipFamilyPolicy: "RequireDualStack",
    }),
    plain("four", { clusterIP: "10.43.0.21", ports: [{ port: 80 }] }),
    ...["db", "empty"].map((name) => plain(name, { clusterIP: "None" })),
    plain("alias", { type: "ExternalName", externalName: "web.default.svc.cluster.local", ports: undefined }),
    slice("web", "IPv4", ["10.42.9.5"]),
    slice("db", "IPv4", ["10.42.9.1", "db-0"], ["10.42.9.2"], ["10.42.9.3", "db-2", false]),
    slice("db", "IPv6", ["fd42:0:0:9::1", "db-0"]),
  ];
  await proa.kubectl(["create", "-f", "-"], { stdin: JSON.stringify({ apiVersion: "v1", kind: "List", items }) });
  await startCoreDns(proa);
  const services = ["web", "four", "db", "empty", "alias", "absent", "WeB"];
  const below = [
    "db-0.db",
    "db-2.db",
    "10-42-9-2.db",
    "10-42-9-5.web",
    "none.db",
    "_web._tcp.web",
    "_log._udp.web",
    "_web._udp.web",
    "_web._tcp.db",
  ];
  const names = [...services, ...below].map((it) => `${it}.default.svc`);
  names.push(
    "default.svc",
    "kube-public.svc",
    "none.svc",
    "web.none.svc",
    "10-42-9-9.default.pod",
    "10-42-9-9.none.pod",
    "fd42--9.default.pod",
    "other",
  );
  const reversed = ["10.43.0.20", "10.42.9.1", "10.42.9.2", "10.42.9.3", "10.43.0.99"].map(
    (it) => `${it.split(".").reverse().join(".")}.in-addr.arpa`,
  );
  const questions = [
    ...names.flatMap((name) =>
      (name[0] === "_" ? ["SRV"] : ["A", "AAAA"]).map((type) => `${name}.cluster.local ${type}`),
    ),
    // This CoreDNS says of any name that it has no TXT record, even of one that does not exist.
    "absent.default.svc.cluster.local SRV",
    ...["web", "four", "db"].flatMap((name) =>
      ["SRV", "TXT"].map((type) => `${name}.default.svc.cluster.local ${type}`),
    ),
    ...[...reversed, `${[..."fd43".padEnd(30, "0"), ..."20"].reverse().join(".")}.ip6.arpa`].map(
      (name) => `${name} PTR`,
    ),
    "alias.default.svc.cluster.local CNAME",
    "dns-version.cluster.local TXT",
  ];
  const ask = async (...server) =>
    JSON.parse((await proa.host.run(process.execPath, [DNS_PROGRAM, ...server, ...questions])).stdout);
  await eventually(async () =>
    expect(await ask("10.43.0.10", "53")).toEqual(await ask("127.0.0.1", String(COREDNS_PORT))),
  );
});

test.runIf(fullRun)("another CNI and another cloud controller can take proa's place", async () => {
  await using network = await openNetwork();
  const host = await network.addHost();
  const flags = ["--flannel-backend=none", "--disable-cloud-controller", "--kubelet-arg=cloud-provider=external"];
  const proa = await startProa(host, { flags });
  const node = async () => JSON.parse(await proa.kubectl(["get", "node", host.name, "-o", "json"]));
  await eventually(async () =>
    expect((await node()).status.conditions.at(-1).message).toContain("the pod network is not ready"),
  );
  const { spec, status } = await node();
  expect([spec.providerID, status.addresses]).toEqual([undefined, undefined]);
  expect(spec.taints.map(({ key }) => key)).toContain("node.cloudprovider.kubernetes.io/uninitialized");

  const ipam = { type: "host-local", subnet: spec.podCIDR, routes: [{ dst: "0.0.0.0/0" }] };
  await host.writeFile(
    "/etc/cni/net.d/50-other.conflist",
    JSON.stringify({ cniVersion: "0.4.0", name: "other", plugins: [{ type: "ptp", ipam }] }),
  );
  await proa.stop();
  await proa.start(["--disable-cloud-controller=false"]);
  await expect
    .poll(async () => (await node()).spec)
    .toEqual({ podCIDR: spec.podCIDR, podCIDRs: spec.podCIDRs, providerID: `proa://${host.name}` });
  const pods = await Pods.open(proa);
  await pods.start(
    "web",
    { containers: [container("main", "echo page >/tmp/index.html; httpd -fh /tmp")] },
    { labels: { app: "web" } },
  );
  await proa.kubectl(["create", "-f", "-"], {
    stdin: [service("web"), ingress("web")].map((it) => JSON.stringify(it)).join("\n"),
  });
  await eventually(async () =>
    expect(await pods.exec("web", "nslookup -type=a web.default.svc.cluster.local")).toContain("10.43."),
  );
  await eventually(async () =>
    expect(await pods.onHost('curl -sm 3 -H host:web.test "$1"', host.address)).toBe("page\n"),
  );
  expect(await pods.onHost("ls /etc/cni/net.d; ip link")).not.toMatch(/proa|cni0/);
});
