import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { fullRun } from "../../support/full-run.ts";
import { startAgent } from "../../support/mixed-clusters.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { placeTestImage, proaPath } from "../../support/proa.ts";
import * as on from "../../support/servers.ts";

// Each test goes on from the one before.

describe.runIf(fullRun)("an agent", () => {
  const stack = new AsyncDisposableStack();
  const env = { PROA_TOKEN: on.TOKEN };
  let server;
  let host;
  let agent;
  let pods;

  const start = async () => {
    agent = await startAgent(host, on.joining(server), env);
  };
  const shell = async (script) => (await host.run("sh", ["-ec", script])).stdout;
  const rangeOf = () => server.kubectl(["get", "node", "till", "-o", "jsonpath={.spec.podCIDR}"]);
  const startWeb = (name) =>
    pods.start(name, { nodeName: "till", containers: [container("web", `exec httpd -f -p 8080 -h /etc -r ${name}`)] });
  /** The pod has an address in the node's range, and the server's host reaches it there. */
  const untilReached = (name) =>
    eventually(async () => {
      const [{ status }, range] = [await pods.get(name), await rangeOf()];
      expect(status.podIP.replace(/\d+$/, "0/24")).toBe(range);
      const { stdout } = await server.host.run("curl", ["-sm3", `http://${status.podIP}:8080/hostname`]);
      expect(stdout.trim()).toBe(name);
    });
  const wipe = async (paths) => {
    await host.cut();
    await host.boot();
    await shell(`rm -rf ${paths}`);
    await placeTestImage(host);
  };

  beforeAll(async () => {
    const { network, servers } = await on.prepareServers(stack, ["server"]);
    [server, host] = [servers[0], await network.addHost({ name: "till" })];
    await Promise.all([server.start(), placeTestImage(host)]);
    await start();
    pods = await Pods.open(server);
    await eventually(rangeOf);
    await startWeb("first");
  });
  afterAll(() => stack.disposeAsync());

  test("whose data is wiped comes back as the same node", async () => {
    const range = await rangeOf();
    await wipe("/var/lib/proa /var/lib/kubelet");
    await start();
    await untilReached("first");
    expect(await rangeOf()).toBe(range);
  });

  test("that is installed anew is told the fix, and joins once its Node is deleted", async () => {
    await wipe("/var/lib/proa /var/lib/kubelet /etc/proa");
    await expect(host.run(proaPath(), ["agent", ...on.joining(server)], { env })).rejects.toThrow(
      /the node name till is taken.*\n.*"kubectl delete node till"/,
    );
    await server.kubectl(["delete", "node", "till"]);
    await start();
    await untilReached("first");
  });

  test.for([
    { when: "as it runs", name: "second", pause: () => agent.signal("SIGSTOP"), resume: () => agent.signal("SIGCONT") },
    { when: "while it is stopped", name: "third", pause: () => agent.stop(), resume: start },
  ])("whose range goes to another node $when moves its bridge and its pods", async ({ name, pause, resume }) => {
    const range = await rangeOf();
    await pause();
    await server.kubectl(["delete", "node", "till"]);
    const heir = JSON.stringify({ apiVersion: "v1", kind: "Node", metadata: { name } });
    await server.kubectl(["create", "-f", "-"], { stdin: heir });
    await server.kubectl(["wait", `--for=jsonpath={.spec.podCIDR}=${range}`, `node/${name}`]);
    await resume();
    await eventually(async () => expect(["", range]).not.toContain(await rangeOf()));
    await startWeb(name);
    for (const each of ["first", name]) await untilReached(each);
    const prefix = (await rangeOf()).replace(/0\/24$/, "");
    expect((await shell("ip -4 -o address show dev cni0")).match(/inet \S+/g)).toEqual([`inet ${prefix}1/24`]);
  });

  test("keeps the pods that have moved through a restart", async () => {
    await untilReached("second");
    const { status } = await pods.get("second");
    await agent.stop();
    await start();
    await eventually(() => pods.exec("second", "true"));
    expect((await pods.get("second")).status.containerStatuses).toEqual(status.containerStatuses);
  });

  test("that runs on through a restore ends the pod that came after the snapshot, and keeps the earlier", async () => {
    const [, snapshot] = /^saved (\S+)/.exec(await on.command(server, "etcd-snapshot", "save"));
    const [earlier] = (await pods.get("second")).status.containerStatuses;
    await startWeb("later");
    const running = () => shell("pgrep -fa '^[h]ttpd'");
    expect(await running()).toContain("-r later");
    await server.stop();
    await on.command(server, "etcd-snapshot", "restore", snapshot);
    await server.start();
    pods = await Pods.open(server);
    await expect.poll(running).not.toContain("-r later");
    await startWeb("after");
    await untilReached("second");
    expect((await pods.get("second")).status.containerStatuses).toEqual([earlier]);
  });
});
