import { afterAll, beforeAll, expect, test } from "vitest";
import { openNetwork, proaPath, startProa } from "../../support/index.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { DUAL_STACK, ingress, service } from "../../support/three-nodes.ts";

const stack = new AsyncDisposableStack();
let proa;
let pods;

const page = (address) => pods.onHost('curl -sm 3 -H host:web.test "$1"', address);
const ingressPids = () => pods.onHost("pgrep -x proa-ingress; true");

beforeAll(async () => {
  proa = await startProa(await stack.use(await openNetwork()).addHost(), { flags: DUAL_STACK });
  pods = await Pods.open(proa);
  await pods.start(
    "web",
    { containers: [container("main", "echo page >/tmp/index.html; httpd -fh /tmp")] },
    { labels: { app: "web" } },
  );
});
afterAll(() => stack.disposeAsync());

test("a lone node opens no tunnel and starts no ingress, and still takes routers' advertisements", async () => {
  expect(await pods.onHost("ss -Hlun sport = :8472")).toBe("");
  expect(await ingressPids()).toBe("");
  expect(await pods.onHost("cd /proc/sys/net/ipv6/conf/eth0; cat forwarding accept_ra")).toBe("1\n2\n");
});

test("the firewall's rules come back after a flush", async () => {
  await eventually(() => pods.onHost("iptables -C FORWARD -j PROA-FORWARD"));
  await pods.onHost("nft flush ruleset");
  await eventually(() => pods.onHost("iptables -C FORWARD -j PROA-FORWARD"));
  expect(await pods.onHost("iptables -S FORWARD")).toBe("-P FORWARD ACCEPT\n-A FORWARD -j PROA-FORWARD\n");
});

test("one program listens for the host's changes, and dies with proa", async () => {
  const monitors = () => pods.onHost("pgrep -cf '^[^ ]*ip monitor'; true");
  await expect.poll(monitors).toBe("1\n");
  await proa.kill();
  await expect.poll(monitors).toBe("0\n");
  await proa.start();
});

test("another build of proa replaces the ingress", async () => {
  await proa.kubectl(["create", "-f", "-"], {
    stdin: [service("web"), ingress("web")].map((it) => JSON.stringify(it)).join("\n"),
  });
  await eventually(async () => expect(await page(proa.host.address)).toBe("page\n"));
  const old = await ingressPids();
  await proa.stop();
  await pods.onHost('cp "$1" /var/lib/proa-next', proaPath());
  await proa.start([], "/var/lib/proa-next");
  await eventually(async () => expect((await ingressPids()).replace(old, "old")).toMatch(/^\d+\n$/));
  expect(await page(proa.host.address)).toBe("page\n");
});

test("when the server's address changes, pods find it again, and it finds its kubelet", async () => {
  await pods.onHost(
    'ip address del "$1"/24 dev eth0; ip address add 192.0.2.77/24 dev eth0; ip route add default via 192.0.2.1',
    proa.host.address,
  );
  await eventually(async () =>
    expect((await pods.read("endpoints/kubernetes")).subsets[0].addresses).toEqual([{ ip: "192.0.2.77" }]),
  );
  await eventually(async () => expect(await page("192.0.2.77")).toBe("page\n"));
  await eventually(() => pods.exec("web", "timeout 3 nc 10.43.0.1 443 </dev/null"));
});

test("with the last Ingress, its process ends", async () => {
  await proa.kubectl(["delete", "ingress", "web"]);
  await eventually(async () => expect(await ingressPids()).toBe(""));
});
