import { createHash } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { fullRun, proaPath } from "../../support/index.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { service, ThreeNodes, urlOf } from "../../support/three-nodes.ts";

const [WEB, FAR] = ["10.43.0.20", "10.43.0.21"];
const TEN_MIB = 10 * 1024 * 1024;

describe.runIf(fullRun)("nodes whose hosts change under them", () => {
  const stack = new AsyncDisposableStack();
  const cluster = new ThreeNodes();
  const { hosts, agents } = cluster;
  let pods: Pods;
  let far: string;

  const onB = (script) => cluster.run("b", script);
  const untilFarAnswers = () =>
    eventually(async () => expect(await cluster.ask("on-b", "get", urlOf(FAR))).toMatchObject({ name: "on-c" }));
  const transfer = () =>
    eventually(async () => expect(await cluster.ask("on-b", "transfer", urlOf(far), TEN_MIB)).toBe(true));
  const checkConfig = () => hosts.b.run(proaPath(), ["check-config", "agent"], { allowFailure: true });
  const untilMtu = (mtu) =>
    eventually(async () => {
      const ofHost = await onB("cd /sys/class/net; cat proa-vxlan/mtu cni0/mtu veth*/mtu");
      const ofPod = await pods.exec("web", "cat /sys/class/net/eth0/mtu");
      expect(new Set(`${ofHost}${ofPod}`.trim().split("\n"))).toEqual(new Set([`${mtu}`]));
    });
  const restartWith = async (settings) => {
    for (const name of ["b", "c"]) {
      await agents[name].stop();
      await hosts[name].writeFile("/etc/proa/config.yaml", settings);
      await cluster.startAgent(name);
    }
  };

  beforeAll(async () => {
    await cluster.open(stack);
    await cluster.untilReady();
    pods = new Pods(cluster.proa, cluster.api);
    await cluster.apply(
      service("web", { clusterIP: WEB, type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] }),
      service("on-c", { clusterIP: FAR }),
    );
    [[far]] = await Promise.all([cluster.startPeer("on-c", "c"), cluster.startPeer("on-b", "b")]);
    const containers = [container("main", "echo page >/tmp/index.html; httpd -fh /tmp")];
    await pods.start("web", { nodeName: "b", containers }, { labels: { app: "web" } });
    await untilFarAnswers();
  });
  afterAll(() => stack.disposeAsync());
  afterEach(async ({ task }) => {
    if (task.result.state === "fail") console.error(await cluster.logs());
  });

  test("a download through a Service outlasts a stop, a kill, and an agent's start with no server", async () => {
    const bytes = 5 * TEN_MIB;
    const trickle = "until [ -e /go ]; do dd bs=8k count=1 2>/dev/null; echo >>/counter; sleep 0.1; done; cat";
    const script = `touch /counter; wget -qO- ${urlOf(FAR)}bytes/${bytes} | (${trickle}) | sha256sum; sleep 3600`;
    const readinessProbe = { exec: { command: ["test", "-s", "/counter"] }, periodSeconds: 2, timeoutSeconds: 30 };
    await pods.start("fetcher", { nodeName: "b", containers: [container("main", script, { readinessProbe })] });
    const statuses = async () => (await pods.read("pods")).items.map(({ status }) => status);
    const holdings = () =>
      onB("pgrep -x 'httpd|pause'; ls /var/lib/kubelet/pods; ip route; bridge fdb show dev proa-vxlan");
    const before = [await statuses(), await holdings()];

    await restartWith("");
    await eventually(() => pods.exec("fetcher", "true"));
    await cluster.proa.kill();
    for (const name of ["b", "c"]) await agents[name].stop("SIGKILL");
    const { length } = agents.b.log();
    for (const name of ["b", "c"]) await cluster.startAgent(name);
    await expect.poll(() => agents.b.log().slice(length)).toContain("the container runtime is up");
    // Nothing tells that a removal has not happened, so each periodic look gets its turn.
    await setTimeout(12_000);
    expect(await holdings()).toBe(before[1]);
    expect(await onB(`curl -sm 10 ${FAR}`)).toContain("on-c");

    await cluster.proa.start();
    await eventually(() => pods.exec("fetcher", "touch /go"));
    const digest = createHash("sha256").update(Buffer.alloc(bytes, "0123456789abcde")).digest("hex");
    await expect.poll(() => pods.log("fetcher", "main")).toBe(`${digest}  -\n`);
    expect([await statuses(), await holdings()]).toEqual(before);
  });

  test("the node's own Services answer throughout the loss of its tunnel, default route and uplink", async () => {
    const asking = `until [ -e /tmp/enough ]; do wget -qO- ${WEB} 2>&1; sleep 0.1; done`;
    const [enough, { address }] = ["/run/enough", hosts.b];
    const fromHost = await hosts.b.start(
      "sh",
      ["-c", `for _ in $(seq 3000); do [ -e ${enough} ] && break; curl -sSm 10 ${WEB}; sleep 0.1; done`],
      { logName: "asker" },
    );
    await pods.exec("fetcher", `(${asking}) >/answers 2>&1 &`);

    // The second deletion comes before the host is looked at again.
    for (const fault of [
      "link del proa-vxlan",
      "link del proa-vxlan",
      "neighbour flush dev proa-vxlan nud permanent",
    ]) {
      await onB(`ip ${fault}`);
      await expect.poll(() => onB(`curl -sm 0.5 ${FAR} || true`)).toContain("on-c");
    }
    await onB("ip route del default");
    await untilFarAnswers();
    const makeUplink = `ip link add wan link eth0 up type macvlan; ip address add ${address}/24 dev wan; ip route add default via 192.0.2.1`;
    await onB(`ip address flush dev eth0; ${makeUplink}; ip link del wan`);
    await setTimeout(6000);
    await onB(makeUplink);
    await untilFarAnswers();
    await onB(
      `ip link del wan; ip address add ${address}/24 dev eth0; ip route add default via 192.0.2.1; touch ${enough}`,
    );
    for (const name of ["a", "c"]) await cluster.run(name, "ip neighbour flush dev eth0");

    await fromHost.exited;
    expect(fromHost.log()).toMatch(/^(page\n)+$/);
    expect(await eventually(() => pods.exec("fetcher", "touch /tmp/enough; sort -u /answers"))).toBe("page\n");
  });

  test("a narrow hop is borne if it splits packets; if it drops them, check-config names the setting that mends it", async () => {
    const [b, c, hop] = [hosts.b.address, hosts.c.address, hosts.outside.address];
    await cluster.run(
      "outside",
      `sysctl -w net.ipv4.ip_forward=1 net.ipv4.conf.all.send_redirects=0 net.ipv4.conf.eth0.send_redirects=0
      for to in ${b} ${c}; do ip route add $to dev eth0 mtu lock 1280; done`,
    );
    await onB(`ip route add ${c} via ${hop}`);
    await cluster.run("c", `ip route add ${b} via ${hop}`);
    await transfer();
    expect((await checkConfig()).stdout).toMatch(/ok +path: the largest packets reach 2 /);

    const chain = "add chain ip hop pass { type filter hook forward priority 0; }";
    await cluster.run("outside", `nft 'add table ip hop; ${chain}; add rule ip hop pass ip length > 1280 drop'`);
    await untilFarAnswers();
    expect(await checkConfig()).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(/FAIL +path: packets of 1500 bytes vanish .*\n +fix: .* --flannel-mtu 1280\n/),
    });

    await restartWith("flannel-mtu: 1280\nflannel-offload: true\n");
    await untilMtu(1230);
    expect(await onB("ethtool -k proa-vxlan")).toContain("tx-checksum-ip-generic: on");
    await restartWith("flannel-mtu: 1280\n");
    await expect.poll(() => onB("ethtool -k proa-vxlan")).toContain("tx-checksum-ip-generic: off");
    await transfer();
    expect((await checkConfig()).stdout).toMatch(/ok +path: /);
    await onB(`ip route del ${c}`);
    await cluster.run("c", `ip route del ${b}`);
    await restartWith("");
  });

  test("the tunnel, the bridge and running pods follow the MTU of the links that lead to other nodes", async () => {
    await untilMtu(1450);
    for (const name of ["a", "b", "c"]) await cluster.run(name, "ip link set eth0 mtu 1400");
    await untilMtu(1350);
    await transfer();
    await onB(`ip link add vpn link eth0 up mtu 1300 type macvlan; ip address add 198.51.100.1/32 dev vpn
      ip route add ${hosts.c.address} dev vpn`);
    await untilMtu(1250);
    await onB("ip link del vpn");
    await untilMtu(1350);
  });

  test("a pod reaches its own Service, as do its neighbour and the host, after a reboot and a change of settings", async () => {
    const turnOff = () => onB("sysctl -w net.bridge.bridge-nf-call-iptables=0 net.ipv4.ip_forward=0");
    const expectAllWays = async () => {
      for (const url of [urlOf(WEB), urlOf(hosts.b.address, 30080)]) {
        const fetching = `timeout 3 busybox wget -qO- ${url}`;
        for (const run of [(it) => pods.exec("web", it), (it) => pods.exec("fetcher", it), onB])
          await eventually(async () => expect(await run(fetching)).toBe("page\n"));
      }
    };
    await hosts.b.cut();
    await hosts.b.boot();
    await turnOff();
    await cluster.startAgent("b");
    await expectAllWays();
    await turnOff();
    await expectAllWays();
    expect(agents.b.log()).toMatch(/on again.*net\.bridge\.bridge-nf-call-iptables/);
  });
});
