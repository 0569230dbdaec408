import { join } from "node:path";
import { expect, test } from "vitest";
import { BUSYBOX_IMAGE } from "../../images/busybox.ts";
import { openNetwork, prepareProa } from "../support/index.ts";
import { openInstaller, SHARED_DISK_CONFIG } from "../support/installer.ts";
import { eventually } from "../support/pods.ts";
import { kubeletArguments, ON_A_SHARED_DISK, proaPath } from "../support/proa.ts";
import * as on from "../support/servers.ts";

const CHECKOUT = process.env.PROA_TEST_EARLIER ?? "";
const EARLIER = join(CHECKOUT, "dist/proa");
const UNSET = "PROA_TEST_EARLIER names no built checkout of an earlier release";
const VALUE = "written-by-the-earlier-release";
const CONTAINERS = "jsonpath={range .items[*]}{.status.podIP} {.status.containerStatuses[0].containerID} {end}";

test("an earlier release's cluster is upgraded, server first, with its data and its containers", async ({ skip }) => {
  skip(!CHECKOUT, UNSET);
  await using stack = new AsyncDisposableStack();
  const { servers } = await on.prepareServers(stack, ["server", "agent"]);
  const [server, { host }] = servers;
  const agentFlags = ["agent", ...kubeletArguments(ON_A_SHARED_DISK), ...on.joining(server), `--token=${on.TOKEN}`];
  await server.start([], EARLIER);
  const agent = await host.start(EARLIER, agentFlags, { logName: "proa" });
  await on.putSecret(server, "kept", VALUE);
  for (const nodeName of ["server", "agent"]) {
    const overrides = `--overrides=${JSON.stringify({ spec: { nodeSelector: { "kubernetes.io/hostname": nodeName } } })}`;
    await eventually(() => server.kubectl(["run", nodeName, overrides, `--image=${BUSYBOX_IMAGE}`, "sleep", "3600"]));
  }
  await server.kubectl(["wait", "--for=condition=Ready", "pods", "--all", "--timeout=200s"]);
  const containers = await server.kubectl(["get", "pods", "-o", CONTAINERS]);
  const expectAllKept = async () => {
    const lookUp = ["--", "nslookup", "kubernetes.default.svc.cluster.local"];
    for (const pod of ["server", "agent"]) await eventually(() => server.kubectl(["exec", pod, ...lookUp]));
    expect(await server.kubectl(["get", "pods", "-o", CONTAINERS])).toBe(containers);
    expect(await on.secretOf(server, "kept")).toBe(VALUE);
  };

  await server.kill();
  await server.start();
  await expectAllKept();
  await expect.poll(() => on.filesWith(server, VALUE)).toBe("");

  await agent.stop();
  await host.start(proaPath(), agentFlags, { logName: "proa" });
  await expectAllKept();

  await server.stop();
  await server.start(["--cluster-init"]);
  await expectAllKept();
  expect(await server.log()).not.toMatch(/ ERROR /);
});

// The installer leaves the data as it is when it rolls one of several servers back.
test.for([
  { name: "a single server", flags: [] },
  { name: "a member", flags: ["--cluster-init"] },
])("$name and its snapshots go from the earlier release to this one, and back", async ({ flags }, { skip }) => {
  skip(!CHECKOUT, UNSET);
  await using stack = new AsyncDisposableStack();
  const [server] = (await on.prepareServers(stack, ["server"], ["--disable-agent"])).servers;
  const [written, snapshots] = [[], []];
  const expectWritten = async (names) =>
    expect((await server.kubectl(["get", "secrets", "-o", "jsonpath={..metadata.name}"])).split(" ")).toEqual(names);
  for (const [turn, executable] of [EARLIER, proaPath(), EARLIER, proaPath()].entries()) {
    // With its folder there, the reserve fills at once.
    if (turn === 1) await server.host.run("mkdir", ["-pm700", "/var/lib/proa/server/db/reserve"]);
    await server.start(flags, executable);
    await on.putSecret(server, `turn-${turn}`, VALUE);
    await expectWritten([...written, `turn-${turn}`]);
    written.push(`turn-${turn}`);
    if (turn < 2)
      snapshots.push((await server.host.run(executable, ["etcd-snapshot", "save"])).stdout.match(/\/\S+/)[0]);
    await server.kill();
  }
  for (const [turn, executable] of [proaPath(), EARLIER].entries()) {
    await server.host.run(executable, ["etcd-snapshot", "restore", snapshots[turn]]);
    await server.start(flags, executable);
    await expectWritten(written.slice(0, turn + 1));
    expect(await on.secretOf(server, "turn-0")).toBe(VALUE);
    await server.stop();
  }
});

test("the installer upgrades what an earlier one has installed", async ({ skip }) => {
  skip(!CHECKOUT, UNSET);
  await using earlier = await openInstaller(CHECKOUT, EARLIER);
  await using current = await openInstaller();
  await using network = await openNetwork();
  const proa = await prepareProa(await network.addHost({ hide: ["node", "npm"] }));
  await proa.host.writeFile("/etc/proa/config.yaml", SHARED_DISK_CONFIG);
  await earlier.runOn(proa.host);
  await on.putSecret(proa, "kept", VALUE);
  await eventually(() => proa.kubectl(["run", "kept", `--image=${BUSYBOX_IMAGE}`, "sleep", "3600"]));
  await proa.kubectl(["wait", "--for=condition=Ready", "pod/kept", "--timeout=200s"]);
  const containers = await proa.kubectl(["get", "pods", "-o", CONTAINERS]);

  expect(await current.runOn(proa.host)).toContain("The cluster is ready.");
  await proa.host.run("cmp", [proaPath(), "/usr/local/bin/proa"]);
  await eventually(() => proa.kubectl(["exec", "kept", "--", "true"]));
  expect(await proa.kubectl(["get", "pods", "-o", CONTAINERS])).toBe(containers);
  expect(await on.secretOf(proa, "kept")).toBe(VALUE);
});
