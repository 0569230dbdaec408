import { afterAll, beforeAll, expect, test } from "vitest";
import { NAMESPACES, PODS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { NETWORK_POLICIES } from "../../../internal/api/generated/networking-v1.ts";
import { container, eventually } from "../../support/pods.ts";
import { ingress, service, urlOf } from "../../support/three-nodes.ts";
import { POLICY_CASES, POLICY_PODS } from "./policy-cases.ts";

const NAMES = Object.keys(POLICY_PODS);
const PORTS = ["tcp/80", "tcp/81", "udp/80"];
// What is too slow for this counts as blocked, and the matrix is then tried again.
const PATIENCE_MS = 300;
const space = (name) => ({ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } } });

export function policySuite(cluster) {
  const ips = {};
  let made = 0;

  async function setPolicies(...specs) {
    const old = (await cluster.client.list(NETWORK_POLICIES)).items;
    for (const { namespace = "x", ...spec } of specs)
      await cluster.client.create(NETWORK_POLICIES, { metadata: { namespace, name: `p${made++}` }, spec });
    for (const { metadata } of old) await cluster.client.delete(NETWORK_POLICIES, metadata);
  }

  /** The paths on which the cluster does not do as `allows` says. A pod always reaches itself. */
  async function disagreements(allows) {
    const paths = NAMES.flatMap((to) => PORTS.flatMap((port) => [0, 1].map((family) => ({ to, port, family }))));
    const targets = paths.map(({ to, port, family }) => [port.slice(0, 3), ips[to][family], Number(port.slice(4))]);
    const rows = NAMES.map(async (from) => {
      const reached = await cluster.ask(from, "reach", targets, PATIENCE_MS);
      return paths.flatMap(({ to, port, family }, index) =>
        reached[index] === (from === to || allows(from, to, port, family))
          ? []
          : `${from} ${to} ${port} ${family}: ${reached[index]}`,
      );
    });
    return (await Promise.all(rows)).flat();
  }

  beforeAll(async () => {
    for (const name of ["x", "y"]) await cluster.client.create(NAMESPACES, { metadata: { name } });
    for (const [key, node] of Object.entries(POLICY_PODS)) ips[key] = await cluster.startPeer(key, node);
  });
  afterAll(async () => {
    await setPolicies();
    for (const name of ["x", "y"]) await cluster.client.delete(NAMESPACES, { name });
  });

  const titles = POLICY_CASES(Object.fromEntries(NAMES.map((name) => [name, []]))).map(([title], index) => [
    title,
    index,
  ]);
  test.for(titles)("%s", async ([, index]) => {
    const [, specs, allows] = POLICY_CASES(ips)[index];
    await setPolicies(...specs);
    await expect.poll(() => disagreements(allows)).toEqual([]);
  });

  test("a change of a pod's or a namespace's labels takes effect", async () => {
    const labels = { trusted: "yes" };
    await setPolicies({
      podSelector: {},
      ingress: [{ from: [{ namespaceSelector: { matchLabels: labels }, podSelector: { matchLabels: labels } }] }],
    });
    const label = { type: "merge", body: { metadata: { labels } } };
    await cluster.client.patch(PODS, { namespace: "y", name: "a" }, label);
    await expect.poll(() => disagreements((_, to) => to.startsWith("y"))).toEqual([]);
    await cluster.client.patch(NAMESPACES, { name: "y" }, label);
    await expect.poll(() => disagreements((from, to) => to.startsWith("y") || from === "y/a")).toEqual([]);
  });

  test("a policy holds through a Service, and for link-local addresses, but a pod reaches itself", async () => {
    await cluster.apply(service("a", {}, "x"), ingress("a", {}, "x"));
    const { clusterIP } = (await cluster.client.get(SERVICES, { namespace: "x", name: "a" })).spec;
    const shown = await cluster.proa.kubectl(["-n", "x", "exec", "a", "--", "ip", "-6", "address", "show", "eth0"]);
    const targets = [
      ["tcp", clusterIP, 80],
      ["tcp", `${/fe80[^/]+/.exec(shown)[0]}%eth0`, 80],
    ];
    const reached = (from) => expect.poll(() => cluster.ask(from, "reach", targets, PATIENCE_MS));
    await setPolicies();
    await reached("x/c").toEqual([true, true]);
    await setPolicies({ podSelector: {}, ingress: [{ from: [{ podSelector: { matchLabels: { app: "b" } } }] }] });
    await reached("x/c").toEqual([false, false]);
    await reached("x/b").toEqual([true, false]);
    await reached("x/a").toEqual([true, true]);
  });

  test("the usual rule for kube-dns allows the built-in DNS, and nothing else on the node", async () => {
    const resolves = () =>
      expect.poll(() => cluster.ask("x/b", "resolve", "kubernetes.default.svc.cluster.local", "A", 300));
    await setPolicies({ podSelector: {}, policyTypes: ["Egress"] });
    await resolves().toEqual({ error: "ETIMEOUT" });
    const to = [{ ...space("kube-system"), podSelector: { matchLabels: { "k8s-app": "kube-dns" } } }];
    await setPolicies({
      podSelector: {},
      policyTypes: ["Egress"],
      egress: [{ to, ports: [{ port: 53, protocol: "UDP" }] }],
    });
    await resolves().toEqual(["10.43.0.1"]);
    const others = [
      ["tcp", "10.43.0.10", 53],
      ["tcp", cluster.hosts.b.address, 10250],
      ["tcp", "10.43.0.1", 443],
    ];
    expect(await cluster.ask("x/b", "reach", others, PATIENCE_MS)).toEqual([false, false, false]);
  });

  test("a policy can name the ingress, on the pod's node and on others", async () => {
    const through = (node) =>
      expect.poll(
        async () =>
          (await cluster.ask("outside", "get", urlOf(cluster.hosts[node].address), { host: "a.test", timeoutMs: 500 }))
            .name,
      );
    await setPolicies({ podSelector: {}, ingress: [{ from: [space("proa-ingress")] }] });
    await expect.poll(() => disagreements((_, to) => to.startsWith("y"))).toEqual([]);
    for (const node of ["a", "b"]) await through(node).toBe("a");
    // Connections that are open stay so, as they do with other network plugins.
    await setPolicies({ podSelector: {} });
    await cluster.apply(
      service("fresh", { selector: { app: "a" }, ports: [{ name: "web", port: 80, targetPort: 81 }] }, "x"),
      ingress("fresh", {}, "x"),
    );
    for (const node of ["a", "b"]) {
      const fresh = () =>
        cluster.ask("outside", "get", urlOf(cluster.hosts[node].address), { host: "fresh.test", timeoutMs: 500 });
      await expect.poll(fresh).toEqual({ error: "ABORT_ERR" });
    }
  });

  test("a new pod is under its policy from its first instruction", async () => {
    const calls = `for to in ${ips["y/a"][0]} ${ips["y/b"][0]}; do timeout 2 nc $to 80 </dev/null >/dev/null 2>&1 && echo $to; done; true`;
    for (const nodeName of ["a", "b"]) {
      await setPolicies();
      await eventually(async () => expect(await cluster.run(nodeName, "nft list tables")).not.toContain("proa-policy"));
      const metadata = { namespace: "x", name: `new-on-${nodeName}` };
      await setPolicies({
        podSelector: {},
        egress: [{ to: [{ ...space("y"), podSelector: { matchLabels: { app: "b" } } }] }],
      });
      await cluster.client.create(PODS, {
        metadata,
        spec: { nodeName, restartPolicy: "Never", containers: [container("main", calls)] },
      });
      await expect.poll(async () => (await cluster.client.get(PODS, metadata)).status.phase).toBe("Succeeded");
      expect(await cluster.proa.kubectl(["-n", "x", "logs", metadata.name])).toBe(`${ips["y/b"][0]}\n`);
    }
  });
}
