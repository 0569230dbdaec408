import { expect, onTestFinished, test } from "vitest";
import { FakeClock } from "../../../clock/fake.ts";
import { readKubeletArguments } from "../../../config/kubelet-arguments.ts";
import { silentLogger } from "../../../log/logger.ts";
import { runEvictor } from "./evictor.ts";

const MI = 2 ** 20;

function pod(name, { used = 0, request = "0", limit, priority = 0, annotations, ...spec } = {}) {
  const limits = limit && { "ephemeral-storage": limit };
  const containers = [{ name: "c", resources: { requests: { memory: request }, limits } }];
  return { metadata: { namespace: "n", name, uid: name, annotations }, spec: { priority, containers, ...spec }, used };
}

/** A node of 1000Mi, on which an evicted pod's use comes free. */
async function openNode(settings, pods, free = {}) {
  const clock = new FakeClock();
  const node = { clock, free, pods, evicted: [], events: [], pressures: [], reclaimable: 0, isStuck: false, disks: {} };
  const observe = (...signals) =>
    Object.fromEntries(signals.map((it) => [it, { capacity: 1000 * MI, available: (free[it] ?? 1000) * MI }]));
  const gauges = {
    readMemoryAndTasks: () => observe("memory.available", "pid.available"),
    readDisks: async () => observe("nodefs.available"),
    hasImageDisk: async () => false,
    measure: async (_signal, all) =>
      new Map(all.map((it) => [it.metadata.uid, { total: it.used * MI, containers: new Map([["c", it.used * MI]]) }])),
    measureDisks: async ([{ metadata }]) =>
      new Map([
        [metadata.uid, { layers: new Map(), logs: new Map(), volumes: new Map(), ...node.disks[metadata.uid] }],
      ]),
  };
  const evict = async (uid, eviction) => {
    node.evicted.push({ uid, ...eviction });
    if (node.isStuck) return await new Promise((resolve) => node.clock.after(60_000, resolve));
    for (const signal of Object.keys(free)) free[signal] += node.pods.find((it) => it.metadata.uid === uid).used;
    node.pods = node.pods.filter((it) => it.metadata.uid !== uid);
  };
  const deps = {
    clock,
    log: silentLogger,
    config: { nodeName: "node", kubelet: readKubeletArguments(settings) },
    events: { record: (about, event, annotations) => node.events.push({ name: about.name, ...event, annotations }) },
    metrics: { onEviction() {} },
    pods: { active: () => node.pods, evict },
    setPressures: (pressures) => node.pressures.push([...pressures].join()),
    reclaimDisk: async () => {
      free["nodefs.available"] += node.reclaimable;
      node.reclaimable = 0;
    },
  };
  const stop = new AbortController();
  void runEvictor(deps, stop.signal, gauges);
  onTestFinished(() => stop.abort());
  await clock.advance(0);
  return Object.assign(node, { uids: () => node.evicted.map(({ uid }) => uid) });
}

test("pods over their request go first, then by priority, then by excess; critical and static ones stay", async () => {
  const pods = [
    pod("within", { used: 9, request: "10Mi", priority: -5 }),
    pod("important", { used: 8, priority: 5 }),
    pod("little-over", { used: 7, request: "6Mi" }),
    pod("far-over", { used: 3 }),
    pod("critical", { used: 50, priority: 2_000_000_000 }),
    pod("static", { used: 50, annotations: { "kubernetes.io/config.source": "file" } }),
  ];
  const node = await openNode([], pods, { "memory.available": 10 });
  await node.clock.advance(60_000);
  expect(node.uids()).toEqual(["far-over", "little-over", "important", "within"]);
  const message =
    "The node was low on resource: memory. Threshold quantity: 100Mi, available: 13Mi. " +
    "Container c was using 7Mi, request is 6Mi, has larger consumption of memory. ";
  expect(node.evicted[1]).toEqual({ uid: "little-over", message, graceSeconds: 1, isDisruption: true });
  expect(node.events[0]).toMatchObject({ reason: "EvictionThresholdMet", message: "Attempting to reclaim memory" });
  expect(node.events.find(({ name }) => name === "little-over")).toMatchObject({
    reason: "Evicted",
    annotations: { offending_containers: "c", offending_containers_usage: "7Mi", starved_resource: "memory" },
  });
});

test("eviction stops once the minimum is reclaimed, and the condition ends a transition period later", async () => {
  const pods = [40, 30, 20, 10].map((used) => pod(`p${used}`, { used }));
  const node = await openNode(["eviction-minimum-reclaim=memory.available=5%"], pods, { "memory.available": 90 });
  await node.clock.advance(299_999);
  expect(node.uids()).toEqual(["p40", "p30"]);
  expect(node.pressures).toEqual(["MemoryPressure"]);
  await node.clock.advance(1);
  expect(node.pressures).toEqual(["MemoryPressure", ""]);
});

test("a soft threshold shows at once, but evicts only when it has held for its grace period", async () => {
  const settings = [
    "eviction-soft=pid.available<10%",
    "eviction-soft-grace-period=pid.available=25s",
    "eviction-max-pod-grace-period=20",
  ];
  const pods = [pod("quick", { used: 1, terminationGracePeriodSeconds: 5 }), pod("high", { used: 9, priority: 1 })];
  const node = await openNode(settings, pods, { "pid.available": 1 });
  expect(node.pressures).toEqual(["PIDPressure"]);
  for (const available of [500, 1]) {
    node.free["pid.available"] = available;
    await node.clock.advance(10_000);
  }
  node.clock.step(3_600_000);
  await node.clock.advance(24_999);
  expect(node.evicted).toEqual([]);
  await node.clock.advance(1);
  expect(node.evicted).toMatchObject([
    { uid: "quick", graceSeconds: 5 },
    { uid: "high", graceSeconds: 20 },
  ]);
});

test.each([
  { reclaimable: 100, evicted: [] },
  { reclaimable: 1, evicted: ["p"] },
])("with $reclaimable Mi of garbage on a full disk, $evicted is evicted", async ({ reclaimable, evicted }) => {
  const node = await openNode([], [pod("p", { used: 100 })]);
  Object.assign(node, { reclaimable }).free["nodefs.available"] = 10;
  await node.clock.advance(30_000);
  expect(node.uids()).toEqual(evicted);
  expect(node.pressures).toEqual(["", "DiskPressure"]);
});

test("a pod that will not go is evicted once, and the next is when it is overdue", async () => {
  const node = await openNode([], [pod("a", { used: 2 }), pod("b", { used: 1 })]);
  Object.assign(node, { isStuck: true }).free["memory.available"] = 10;
  await node.clock.advance(40_000);
  expect(node.uids()).toEqual(["a"]);
  await node.clock.advance(600_000);
  expect(node.uids()).toEqual(["a", "b"]);
});

test("each limit on storage evicts the pod that is over it, with no pressure", async () => {
  const volumes = [{ name: "v", emptyDir: { sizeLimit: "1Mi" } }];
  const pair = pod("container", { limit: "1Mi" });
  pair.spec.containers.push({ name: "d", resources: { limits: { "ephemeral-storage": "1Gi" } } });
  const limited = (name) => pod(name, { limit: "1Mi" });
  const node = await openNode(
    [],
    [pod("volume", { volumes }), limited("pod"), pair, limited("full"), limited("memory")],
  );
  const half = new Map([["c", { bytes: MI / 2 }]]);
  const over = new Map([["c", { bytes: MI / 2 + 1 }]]);
  node.disks = {
    volume: { volumes: new Map([["v", { bytes: MI + 1 }]]) },
    pod: { layers: half, volumes: over },
    container: { layers: half, logs: over },
    full: { layers: half, logs: half },
    memory: { volumes: new Map([["v", { bytes: 2 * MI, fileSystem: {} }]]) },
  };
  await node.clock.advance(30_000);
  expect(node.evicted.map(({ message, isDisruption }) => [message, isDisruption])).toEqual([
    ['Usage of EmptyDir volume "v" exceeds the limit "1Mi". ', false],
    ["Pod ephemeral local storage usage exceeds the total limit of containers 1Mi. ", false],
    ['Container c exceeded its local ephemeral storage limit "1Mi". ', false],
  ]);
  expect(node.pressures).toEqual([""]);
});
