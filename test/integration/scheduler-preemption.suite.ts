import { afterEach, beforeEach, expect, test } from "vitest";
import { findCondition } from "../../internal/api/conditions.ts";
import { PODS } from "../../internal/api/generated/core-v1.ts";
import type { SimulatedCluster } from "../support/simulated-cluster.ts";

const HOST = "kubernetes.io/hostname";
const FULL = "0/1 nodes are available: 1 Insufficient cpu.";
const NO_CLAIMS = "no new claims to deallocate,";
const WEB = { app: "web" };
const cpu = (cores) => ({ requests: { cpu: String(cores) } });

/** Nodes have four cores. With no kubelet, a victim stays until the test finishes deleting it. */
export function preemptionSuite(open: () => Promise<SimulatedCluster>) {
  let c: SimulatedCluster;
  beforeEach(async () => {
    c = await open();
  });
  afterEach(() => c[Symbol.asyncDispose]());
  const nominee = (name) => expect.poll(async () => (await c.pod(name)).status.nominatedNodeName);
  const expectVictims = (...names) => expect.poll(() => c.terminatingPods()).toEqual(names);

  test("an urgent pod takes the place of as few lesser ones as it needs, and all are told", async () => {
    await c.addNodes({ a: {} });
    await c.addPod("least", { ...cpu(2), nodeName: "a" });
    await c.addPod("middle", { ...cpu(2), nodeName: "a", priority: 5 });
    await c.addPod("p", { ...cpu(2), priority: 9 });
    await nominee("p").toBe("a");
    await expectVictims("least");
    expect(findCondition((await c.pod("least")).status.conditions, "DisruptionTarget")).toMatchObject({
      status: "True",
      reason: "PreemptionByScheduler",
      message: "default-scheduler: preempting to accommodate a higher priority pod",
      observedGeneration: 1,
    });
    const { uid } = (await c.pod("p")).metadata;
    await expect.poll(() => c.eventsOf("least")).toEqual([`Normal Preempted Preempted by pod ${uid} on node a`]);
    await expect.poll(() => c.eventsOf("p")).toContain(`Warning FailedScheduling ${FULL}`);
    await c.deletePod("least");
    expect(await c.nodeOf("p")).toBe("a");
    await expectVictims();
  });

  test("while its victims leave, it takes no others, and no lesser pod takes its room", async () => {
    await c.addNodes({ a: {} });
    for (const name of ["first", "second"]) await c.addPod(name, { ...cpu(2), nodeName: "a" });
    await c.addPod("p", { ...cpu(4), priority: 9 });
    await expectVictims("first", "second");
    await c.deletePod("first");
    await c.expectRefused(
      "p",
      `${FULL} ${NO_CLAIMS} preemption: not eligible due to a terminating pod on the nominated node.`,
    );
    await c.addPod("lesser", cpu(1));
    await c.expectRefused("lesser", FULL);
    await c.deletePod("p");
    expect(await c.nodeOf("lesser")).toBe("a");
  });

  test("a more urgent pod takes a nominated node over", async () => {
    await c.addNodes({ a: {} });
    await c.addPod("first", { ...cpu(4), nodeName: "a" });
    await c.addPod("p", { ...cpu(4), priority: 5 });
    await nominee("p").toBe("a");
    await c.addPod("q", { ...cpu(4), priority: 9 });
    await nominee("q").toBe("a");
    await nominee("p").toBeUndefined();
    await c.deletePod("first");
    expect(await c.nodeOf("q")).toBe("a");
  });

  test("a nominated pod takes another node that comes first, and frees the one that it held", async () => {
    await c.addNodes({ a: {} });
    await c.addPod("first", { ...cpu(3), nodeName: "a" });
    await c.addPod("p", { ...cpu(4), priority: 9 });
    await nominee("p").toBe("a");
    await c.addPod("lesser", { ...cpu(1), nodeSelector: { [HOST]: "a" } });
    await c.expectRefused("lesser", FULL);
    await c.addNode("b");
    expect([await c.nodeOf("p"), await c.nodeOf("lesser")]).toEqual(["b", "a"]);
  });

  test("a nomination that can no longer help is dropped", async () => {
    await c.addNodes({ a: {} });
    await c.addPod("first", { ...cpu(4), nodeName: "a" });
    await c.addPod("p", { ...cpu(4), priority: 5 });
    await expectVictims("first");
    await nominee("p").toBe("a");
    await c.addPod("greater", { ...cpu(4), nodeName: "a", priority: 9 });
    await c.deletePod("first");
    await c.expectRefused(
      "p",
      `${FULL} ${NO_CLAIMS} preemption: 0/1 nodes are available: 1 No preemption victims found`,
    );
    await nominee("p").toBeUndefined();
  });

  test("the message says of each node why preemption does not help", async () => {
    await c.addNodes({ a: {}, b: {}, c: { unschedulable: true }, d: { allocatable: { cpu: "1" } } });
    await c.addPod("equal", { ...cpu(4), nodeName: "a", priority: 5 });
    await c.addPod("greater", { ...cpu(3), nodeName: "b", priority: 9 });
    await c.addPod("lesser", { ...cpu(1), nodeName: "b" });
    await c.addPod("p", { ...cpu(2), priority: 5 });
    await c.expectRefused(
      "p",
      `0/4 nodes are available: 1 node(s) were unschedulable, 3 Insufficient cpu. ${NO_CLAIMS} preemption: 0/4 nodes are ` +
        "available: 1 Insufficient cpu, 1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling.",
    );
    await expectVictims();
  });

  test("a class that never preempts only waits", async () => {
    await c.addNodes({ a: {} });
    await c.addPod("first", { ...cpu(4), nodeName: "a" });
    await c.addPod("p", { ...cpu(4), priority: 9, preemptionPolicy: "Never" });
    await c.expectRefused("p", `${FULL} ${NO_CLAIMS} preemption: not eligible due to preemptionPolicy=Never.`);
    await expectVictims();
  });

  const started = (year) => ({ startTime: `${year}-01-01T00:00:00Z` });
  test.each([
    { name: "the lowest priority", a: [{ priority: 2 }], b: [{ priority: 1 }, { priority: 1 }] },
    { name: "the fewest victims", a: [{}, {}], b: [{}] },
    { name: "the youngest victim", a: [{ status: started(2020) }], b: [{ status: started(2021) }] },
    { name: "no broken budget", allowed: 0, a: [{ labels: WEB }], b: [{ priority: 5 }] },
    { name: "the lowest priority, within a budget", allowed: 1, a: [{ priority: 5 }], b: [{ labels: WEB }] },
    { name: "a broken budget, if nothing else helps", allowed: 0, a: [{ priority: 9 }], b: [{ labels: WEB }] },
  ])("chooses the node with $name", async ({ allowed, a, b }) => {
    if (allowed !== undefined) await c.addBudget(WEB, allowed);
    await c.addNodes({ a: {}, b: {} });
    for (const [nodeName, pods] of Object.entries({ a, b })) {
      for (const [index, pod] of pods.entries())
        await c.addPod(nodeName + index, { ...cpu(4 / pods.length), nodeName, ...pod });
    }
    await c.addPod("p", { ...cpu(4), priority: 9 });
    await nominee("p").toBe("b");
    await expectVictims(...b.map((_, index) => `b${index}`));
  });

  test("on one node, a pod that a budget protects is spared before a more important one", async () => {
    await c.addBudget(WEB, 0);
    await c.addNodes({ a: {} });
    await c.addPod("protected", { ...cpu(2), nodeName: "a", labels: WEB });
    await c.addPod("important", { ...cpu(2), nodeName: "a", priority: 5 });
    await c.addPod("p", { ...cpu(2), priority: 9 });
    await expectVictims("important");
  });

  const peers = { topologyKey: HOST, labelSelector: { matchLabels: WEB } };
  const away = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [peers] } } };
  const port = { containers: [{ name: "main", image: "none", ports: [{ containerPort: 80, hostPort: 80 }] }] };
  const spread = [{ ...peers, maxSkew: 1, minDomains: 2, whenUnsatisfiable: "DoNotSchedule" }];
  test.each([
    { name: "a host port", victim: port, pod: port },
    { name: "its own anti-affinity", victim: { labels: WEB }, pod: away },
    { name: "another's anti-affinity", victim: away, pod: { labels: WEB } },
    { name: "an even spread", victim: { labels: WEB }, pod: { labels: WEB, topologySpreadConstraints: spread } },
  ])("preempts for $name", async ({ victim, pod }) => {
    await c.addNodes({ a: {} });
    await c.addPod("bystander", { nodeName: "a" });
    await c.addPod("victim", { ...victim, nodeName: "a" });
    await c.addPod("p", { ...pod, priority: 9 });
    await expectVictims("victim");
    await nominee("p").toBe("a");
  });

  test("a pod goes to the node that another component nominated, if it fits", async () => {
    await c.addNodes({ a: { allocatable: { cpu: "64", memory: "64Gi" } }, b: {} });
    await c.addPod("p", {
      ...cpu(2),
      schedulingGates: [{ name: "example.test/wait" }],
      status: { nominatedNodeName: "b" },
    });
    await c.client.patch(PODS, c.key("p"), { type: "merge", body: { spec: { schedulingGates: null } } });
    expect(await c.nodeOf("p")).toBe("b");
  });
}
