import { beforeAll, expect, test } from "vitest";
import { NODES, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { INGRESSES } from "../../../internal/api/generated/networking-v1.ts";
import { gatewayDefinitions } from "../../support/gateway-api.ts";
import { eventually } from "../../support/pods.ts";
import { ingress, ipv6Of, service, urlOf } from "../../support/three-nodes.ts";

const FAMILIES = [0, 1];
const LARGE = 50_000_000;

/** All of it leads to the pod on c. */
export function trafficSuite(cluster, pods) {
  const { hosts } = cluster;
  const addressOf = (name, family) => (family === 0 ? hosts[name].address : ipv6Of(hosts[name]));
  const answer = (...asked) => expect.poll(() => cluster.ask(asked[0], "get", ...asked.slice(1)));
  const get = (name) => cluster.client.get(SERVICES, { namespace: "default", name });
  const [PREFER, selector] = [{ ipFamilyPolicy: "PreferDualStack" }, { app: "on-c" }];

  beforeAll(async () => {
    const ports = (port, more = {}) => [{ port, targetPort: 80, ...more }];
    const apiVersion = "gateway.networking.k8s.io/v1";
    await cluster.apply(
      service("on-c", { ...PREFER, type: "NodePort", ports: ports(80, { nodePort: 30080 }) }),
      service("only-six", { selector, ipFamilies: ["IPv6"] }),
      service("balanced", { ...PREFER, selector, type: "LoadBalancer", ports: ports(8000) }),
      service("local", {
        ...PREFER,
        selector,
        type: "LoadBalancer",
        externalTrafficPolicy: "Local",
        ports: ports(8001),
      }),
      ingress("on-c"),
      ingress("only-six"),
      ...gatewayDefinitions(),
    );
    const listeners = [{ name: "http", protocol: "HTTP", port: 8080 }];
    const routed = { parentRefs: [{ name: "g" }], rules: [{ backendRefs: [{ name: "on-c", port: 80 }] }] };
    await eventually(() =>
      cluster.apply(
        { apiVersion, kind: "Gateway", metadata: { name: "g" }, spec: { gatewayClassName: "proa", listeners } },
        { apiVersion, kind: "HTTPRoute", metadata: { name: "r" }, spec: routed },
      ),
    );
  });

  test("each node has its addresses and a provider ID, and its name resolves", async () => {
    const addresses = [
      ...FAMILIES.map((it) => ({ type: "InternalIP", address: addressOf("b", it) })),
      { type: "Hostname", address: "b" },
    ];
    await expect
      .poll(() => cluster.client.get(NODES, { name: "b" }))
      .toMatchObject({ spec: { providerID: "proa://b" }, status: { addresses } });
    expect(await cluster.ask("on-c", "resolve", "b.")).toEqual([hosts.b.address]);
    expect(await cluster.run("a", "curl -sk https://127.0.0.1:10258/healthz")).toBe("ok");
  });

  test.for(FAMILIES)(
    "in family %i, pods reach each other under their own addresses, and the outside under their node's",
    async (family) => {
      for (const [from, to] of ["ab", "bc", "ca", "cb"]) {
        await answer(`on-${from}`, urlOf(pods[to][family])).toMatchObject({
          name: `on-${to}`,
          client: pods[from][family],
        });
      }
      await answer("on-b", urlOf(addressOf("outside", family))).toMatchObject({ client: addressOf("b", family) });
      expect(await cluster.run("b", `curl -sm 10 ${urlOf(pods.c[family])}`)).toContain("on-c");
    },
  );

  test.for(FAMILIES)("in family %i, a pod reaches a Service by its name and address", async (family) => {
    const { clusterIPs } = (await get("on-c")).spec;
    await expect
      .poll(() => cluster.ask("on-b", "resolve", "on-c.default.svc.cluster.local", ["A", "AAAA"][family]))
      .toEqual([clusterIPs[family]]);
    await answer("on-b", urlOf(clusterIPs[family])).toMatchObject({ name: "on-c", client: pods.b[family] });
    await answer("on-c", urlOf(clusterIPs[family])).toMatchObject({ name: "on-c" });
  });

  test.for(FAMILIES)(
    "in family %i, the outside comes in at every node, and by the ingress keeps its address",
    async (family) => {
      const forwardedFor = addressOf("outside", family);
      for (const node of ["a", "b", "c"].map((name) => addressOf(name, family))) {
        for (const port of [30080, 8000]) await answer("outside", urlOf(node, port)).toMatchObject({ name: "on-c" });
        await answer("outside", urlOf(node, 8080)).toMatchObject({ name: "on-c", forwardedFor });
        for (const host of ["on-c.test", "only-six.test"])
          await answer("outside", urlOf(node), { host }).toMatchObject({ name: "on-c", forwardedFor });
      }
      await answer("outside", urlOf(addressOf("c", family), 8001)).toMatchObject({ client: forwardedFor });
      await answer("on-a", urlOf(addressOf("b", family)), { host: "on-c.test" }).toMatchObject({ name: "on-c" });
    },
  );

  test("statuses show where each is, and a port that is taken is an Event", async () => {
    const listed = async (resource, name) =>
      (await cluster.client.get(resource, { namespace: "default", name })).status.loadBalancer.ingress
        ?.map(({ ip }) => ip)
        .sort();
    const of = (...names) => FAMILIES.flatMap((family) => names.map((name) => addressOf(name, family)));
    await expect.poll(() => listed(SERVICES, "balanced")).toEqual(of("a", "b", "c"));
    await expect.poll(() => listed(SERVICES, "local")).toEqual(of("c"));
    await expect.poll(() => listed(INGRESSES, "on-c")).toEqual(of("a", "b", "c"));
    await cluster.apply(service("late", { type: "LoadBalancer" }));
    await expect
      .poll(() => cluster.proa.kubectl(["events", "--for=service/late"]))
      .toMatch(/PortConflict.*TCP\/80 is taken by the Service proa-ingress/);
  });

  test("once all is in place, a change elsewhere rewrites none of it", async () => {
    const kinds = "services,endpoints,endpointslices,gateways,httproutes,gatewayclasses";
    const versions = () => cluster.proa.kubectl(["get", kinds, "-A", "-o", "jsonpath={..metadata.resourceVersion}"]);
    let round = 0;
    await eventually(async () => {
      const [before, name] = [await versions(), `marker-${round++}`];
      await cluster.client.patch(NODES, { name: "b" }, { type: "merge", body: { metadata: { labels: { name } } } });
      await cluster.apply(ingress(name));
      await cluster.proa.kubectl(["wait", "--for=jsonpath={.status.loadBalancer.ingress}", `ingress/${name}`]);
      expect(await versions()).toBe(before);
    });
  });

  test("50 MB go each way over each path, on an uplink with a small MTU", async () => {
    const [four, six] = FAMILIES.map((family) => addressOf("b", family));
    const paths = [
      ["on-b", urlOf(pods.c[0])],
      ["on-a", urlOf((await get("on-c")).spec.clusterIPs[1])],
      ["outside", urlOf(four, 30080)],
      ["outside", urlOf(six, 8000)],
      ["outside", `https://${four}/`],
      ["outside", urlOf(six, 8080)],
    ];
    for (const [from, url] of paths)
      expect(await cluster.ask(from, "transfer", url, LARGE, { host: "on-c.test" }), url).toBe(true);
    expect(await cluster.proa.kubectl(["exec", "on-b", "--", "cat", "/sys/class/net/eth0/mtu"])).toBe("1350\n");
  });

  test("the ingress runs without root, and a host that is no node gets nothing through the tunnel", async () => {
    expect(await cluster.run("b", "ps -o uid= -C proa-ingress")).toMatch(/^\s*61001\n$/);
    const [range] = (await cluster.client.get(NODES, { name: "b" })).spec.podCIDRs;
    const mac = (await cluster.run("b", "cat /sys/class/net/proa-vxlan/address")).trim();
    await cluster.run(
      "outside",
      `ip link add fake up type vxlan id 1 dstport 8472 remote ${hosts.b.address}
      ip neighbour add ${pods.b[0]} lladdr ${mac} dev fake; ip route add ${range} dev fake`,
    );
    expect(await cluster.ask("outside", "reach", [["udp", pods.b[0], 80]], 500)).toEqual([false]);
    expect(await cluster.run("b", `conntrack -L --orig-src ${hosts.outside.address} --orig-dst ${pods.b[0]}`)).toBe("");
    await cluster.run("outside", "ip link del fake");
  });
}
