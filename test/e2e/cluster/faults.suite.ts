import { expect, onTestFinished, test } from "vitest";
import { LIMIT_RANGES, NODES, PODS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { openWebhook, rule, WEBHOOK_PORT } from "../../support/admission-webhook.ts";
import { deployment } from "../../support/manifests.ts";
import { eventually } from "../../support/pods.ts";
import { ingress, peerSpec, service, urlOf } from "../../support/three-nodes.ts";

export function faultsSuite(cluster, pods) {
  const { hosts } = cluster;
  const kubectl = (line, options) => cluster.proa.kubectl(line.split(" "), options);
  const answer = (...asked) => expect.poll(() => cluster.ask(asked[0], "get", ...asked.slice(1)));
  const clusterUrl = async (name) =>
    urlOf((await cluster.client.get(SERVICES, { namespace: "default", name })).spec.clusterIP);
  const ingressPid = (node) => cluster.run(node, "pgrep -x proa-ingress");

  test("connections outlast a restart of proa on every node, through a Service and through the ingress", async () => {
    const held = [
      ["on-b", "hold", await clusterUrl("on-c")],
      ["outside", "hold", urlOf(hosts.b.address), "on-c.test"],
    ];
    for (const task of held) await expect.poll(() => cluster.ask(...task)).toMatchObject({ name: "on-c" });
    const pid = await ingressPid("b");
    await cluster.proa.kill();
    await cluster.agents.b.stop("SIGKILL");
    await cluster.agents.c.stop();
    expect(
      await cluster.ask("outside", "get", urlOf(hosts.b.address), { host: "on-c.test", timeoutMs: 60_000 }),
    ).toMatchObject({ name: "on-c" });
    await cluster.proa.start();
    for (const node of ["b", "c"]) await cluster.startAgent(node);
    await cluster.apply(service("on-b"), ingress("on-b"));
    for (const node of ["b", "c"])
      await answer("outside", urlOf(hosts[node].address), { host: "on-b.test" }).toMatchObject({ name: "on-b" });
    await eventually(async () => expect(await cluster.ask("on-b", "reach", [], 1)).toEqual([]));
    for (const task of held) expect(await cluster.ask(...task)).toMatchObject({ name: "on-c", reusedSocket: true });
    expect(await ingressPid("b")).toBe(pid);
  });

  test("a tunnel that is deleted comes back without checksum offload, and no packet enters it with a mark", async () => {
    const counting = "add chain inet marks out { type filter hook postrouting priority 0; }";
    const rules = ["", "meta mark != 0"].map((match) => `add rule inet marks out udp dport 8472 ${match} counter`);
    await cluster.run("b", `nft 'add table inet marks; ${counting}; ${rules.join("; ")}'; ip link del proa-vxlan`);
    await expect.poll(() => cluster.run("b", "ethtool -k proa-vxlan || true")).toContain("tx-checksum-ip-generic: off");
    for (const url of [urlOf(pods.c[0]), await clusterUrl("on-c")]) {
      await answer("on-b", url).toMatchObject({ name: "on-c" });
      expect(await cluster.run("b", `curl -sm 10 ${url}`)).toContain("on-c");
    }
    const counters = await cluster.run("b", "nft list table inet marks; nft delete table inet marks");
    expect(counters).toMatch(/8472 counter packets [1-9].*mark != \w+ counter packets 0 /s);
    expect(await cluster.run("c", "nstat -asz UdpInCsumErrors")).toMatch(/UdpInCsumErrors +0 /);
  });

  test("an ingress that is killed is started again", async () => {
    await cluster.run("b", `kill -9 ${await ingressPid("b")}`);
    await answer("outside", urlOf(hosts.b.address), { host: "on-c.test" }).toMatchObject({ name: "on-c" });
  });

  test("exec, logs, metrics and webhooks work on an agent that drops all inbound TCP", async () => {
    await cluster.run(
      "c",
      `nft 'add table inet wall; add chain inet wall in { type filter hook input priority -50; }; add rule inet wall in iifname != lo tcp flags == syn drop'`,
    );
    onTestFinished(() => cluster.run("c", "nft delete table inet wall"));
    expect(await cluster.ask("outside", "reach", [["tcp", hosts.c.address, 10250]], 300)).toEqual([false]);
    const stdin = "0123456789".repeat(1_000_000);
    await eventually(async () => expect(await kubectl("exec on-c -- echo hello")).toBe("hello\n"));
    expect((await kubectl("exec -i on-c -- cat", { stdin })) === stdin).toBe(true);
    await cluster.proa.kubectl(["exec", "on-c", "--", "sh", "-c", "echo logged >/proc/1/fd/1"]);
    await expect.poll(() => kubectl("logs on-c")).toBe("logged\n");
    await expect.poll(() => kubectl("top node c").catch(String)).toMatch(/^c +\d+m/m);

    await using webhook = await openWebhook(hosts.c);
    const clientConfig = {
      caBundle: webhook.caBundle,
      service: { namespace: "webhooks", name: "hook", path: "/walled" },
    };
    await cluster.apply(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "webhooks" } },
      service("hook", { selector: undefined, ports: [{ port: 443 }] }, "webhooks"),
      {
        apiVersion: "discovery.k8s.io/v1",
        kind: "EndpointSlice",
        metadata: { namespace: "webhooks", name: "hook", labels: { "kubernetes.io/service-name": "hook" } },
        addressType: "IPv4",
        ports: [{ port: WEBHOOK_PORT }],
        endpoints: [{ addresses: [hosts.c.address], nodeName: "c" }],
      },
      {
        apiVersion: "admissionregistration.k8s.io/v1",
        kind: "ValidatingWebhookConfiguration",
        metadata: { name: "walled" },
        webhooks: [webhook.entry("walled", [rule("CREATE", "v1", "limitranges")], { clientConfig })],
      },
    );
    for (const name of ["first", "again"])
      await cluster.client.create(LIMIT_RANGES, { metadata: { namespace: "webhooks", name } });
    expect(await webhook.control()).toHaveLength(2);
  });

  test("a rolling update with a preStop hook loses no request", async () => {
    const lifecycle = { preStop: { sleep: { seconds: 3 } } };
    const version = (name) => deployment("default", "rolling", 2, peerSpec(name, {}, { lifecycle }));
    await cluster.apply(
      version("old"),
      service("rolling", { type: "NodePort", ports: [{ port: 80, nodePort: 30090 }] }),
      ingress("rolling"),
    );
    await kubectl("rollout status deployment/rolling");
    const ways = [[urlOf(hosts.a.address, 30090)], [urlOf(hosts.b.address), "rolling.test"]];
    const untilAll = async (name) => {
      for (const [url, host] of ways) await answer("outside", url, { host }).toMatchObject({ name });
    };
    await untilAll("old");
    await cluster.ask("outside", "startLoad", ways);
    await cluster.apply(version("new"));
    await kubectl("rollout status deployment/rolling");
    await expect
      .poll(async () => (await cluster.client.list(PODS, { labelSelector: "app=rolling" })).items)
      .toHaveLength(2);
    const outcomes = await cluster.ask("outside", "stopLoad");
    expect(Object.keys(outcomes).sort()).toEqual(ways.flatMap(([url]) => [`${url} new`, `${url} old`]));
    await kubectl("delete deployment rolling --wait=false");
  });

  test("a node whose address changes heals with no restart", async () => {
    const moved = "192.0.2.99";
    await cluster.run(
      "c",
      `ip address del ${hosts.c.address}/24 dev eth0; ip address add ${moved}/24 dev eth0; ip route add default via 192.0.2.1`,
    );
    await expect
      .poll(async () => (await cluster.client.get(NODES, { name: "c" })).status.addresses[0].address)
      .toBe(moved);
    await answer("on-b", urlOf(pods.c[0])).toMatchObject({ name: "on-c" });
    await answer("on-c", urlOf(pods.a[1])).toMatchObject({ name: "on-a" });
    await answer("outside", urlOf(moved), { host: "on-b.test" }).toMatchObject({ name: "on-b" });
    await expect
      .poll(async () => (await cluster.client.get(PODS, { namespace: "default", name: "on-c" })).status.hostIP)
      .toBe(moved);
    expect(cluster.agents.c.isRunning).toBe(true);
  });

  test("when a node loses power its pods are replaced, and when it returns its stale ones go", async () => {
    const tolerations = [
      { key: "node.kubernetes.io/unreachable", operator: "Exists", effect: "NoExecute", tolerationSeconds: 0 },
    ];
    const preference = { matchFields: [{ key: "metadata.name", operator: "In", values: ["c"] }] };
    const affinity = {
      nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] },
    };
    await cluster.apply(
      deployment("default", "moving", 1, peerSpec("moving", { tolerations, affinity })),
      service("moving"),
    );
    const nodes = async () =>
      (await cluster.client.list(PODS, { labelSelector: "app=moving" })).items.map(({ spec }) => spec.nodeName).sort();
    const url = await clusterUrl("moving");
    await answer("on-a", url).toMatchObject({ name: "moving" });
    expect(await nodes()).toEqual(["c"]);

    await hosts.c.cut();
    await expect.poll(nodes).toEqual([expect.stringMatching(/[ab]/), "c"]);
    await answer("on-a", url).toMatchObject({ name: "moving" });
    await hosts.c.boot();
    await cluster.addIpv6("c");
    await cluster.startAgent("c");
    await expect.poll(nodes).toEqual([expect.stringMatching(/[ab]/)]);
    await answer("on-b", await clusterUrl("on-c")).toMatchObject({ name: "on-c" });
    expect(await cluster.run("c", "pgrep -fa '[p]eer-program'")).not.toContain("moving");
  });
}
