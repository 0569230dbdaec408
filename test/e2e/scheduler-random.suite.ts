import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { findCondition } from "../../internal/api/conditions.ts";
import { NODES, PODS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { Informers } from "../../internal/client/informer.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { NodeCache } from "../../internal/control/scheduler/cache.ts";
import { planPlacement } from "../../internal/control/scheduler/cycle.ts";
import { Nominations } from "../../internal/control/scheduler/nominations.ts";
import { podInfoOf } from "../../internal/control/scheduler/pod-info.ts";
import { createProfile } from "../../internal/control/scheduler/profile.ts";
import { openPluginDeps } from "../../internal/control/scheduler/scheduler.ts";
import { readSchedulerFile } from "../../internal/control/scheduler-file/read.ts";
import { silentLogger } from "../../internal/log/logger.ts";
import { PROFILES_FILE } from "../integration/scheduler.suite.ts";
import { SimulatedCluster } from "../support/simulated-cluster.ts";

const NODE_NAMES = ["a", "b", "c", "d", "e"];
const SEEDS = Array.from({ length: 200 }, (_, seed) => seed);
const IMAGES = { "small:latest": 90e6, "registry.test:5000/large:2": 1500e6 };

/**
 * Has upstream's scheduler judge pods on a random cluster, one after another. proa's cycle must find the same nodes
 * feasible and give each the same score, or else give the same message, nominate the same node and pick the same victims.
 */
export function randomClustersSuite(setUp) {
  const outcomes = new Set();
  test.each(SEEDS)("seed %i", async (seed) => {
    const { client, upstream } = setUp();
    await using c = await SimulatedCluster.open(client);
    const random = shapesFrom(seed);
    await fill(c, random);
    for (const name of ["p", "q", "r"]) {
      const plan = await plannerFor(c);
      await c.addPod(name, { ...random.pod(), priority: random.pick(0, 3, 9, 9), schedulerName: random.profile() });
      await expect.poll(async () => (await c.pod(name)).status.conditions, { interval: 10 }).toBeDefined();
      const pod = await c.pod(name);
      const decision = plan({ ...pod, spec: { ...pod.spec, nodeName: undefined } });
      outcomes.add(
        decision.kind === "place" ? `${decision.scores.size} feasible` : `${decision.victims?.length ?? 0} victims`,
      );
      if (decision.kind === "place") {
        const scores = await loggedScores(upstream, `${c.namespace}/${name}`);
        expect(Object.fromEntries(decision.scores)).toEqual(
          scores.size > 0 ? Object.fromEntries(scores) : { [pod.spec.nodeName]: 0 },
        );
        expect(scores.get(decision.nodeName)).toBe(scores.get(pod.spec.nodeName));
        // Of two victims that have not started, upstream takes either.
        await c.patchPod(name, { status: { startTime: random.startTime() } }, "status");
        continue;
      }
      expect(findCondition(pod.status.conditions, "PodScheduled").message).toBe(decision.message);
      expect(pod.status.nominatedNodeName ?? "").toBe(decision.nominatedNodeName ?? "");
      const victims = (decision.victims ?? []).map(({ metadata }) => metadata.name).sort();
      await expect.poll(() => c.terminatingPods()).toEqual(victims);
      for (const gone of [name, ...victims]) await c.deletePod(gone);
    }
  });

  test("the seeds bring about every kind of outcome", () => {
    const expected = ["1 feasible", "2 feasible", "5 feasible", "0 victims", "1 victims", "2 victims", "3 victims"];
    expect([...outcomes]).toEqual(expect.arrayContaining(expected));
  });
}

async function fill(c, random) {
  const spec = { selector: { app: "web" }, clusterIP: "None" };
  if (random.pick(true, false)) await c.client.create(SERVICES, { metadata: c.key("web"), spec });
  if (random.pick(true, false)) await c.addBudget({ app: random.pick("web", "db") }, random.pick(0, 1));
  for (const name of NODE_NAMES) await c.addNode(name, random.node());
  // Upstream counts the nodes that share an image only when it next sees each of them change.
  for (const name of NODE_NAMES) await c.patchNode(name, { metadata: { labels: { touched: "" } } });
  await c.untilSeen(NODE_NAMES[0]);
  const portsTaken = new Set();
  for (let index = random.pick(4, 8, 14); index > 0; index--) {
    const place = { nodeName: random.pick(...NODE_NAMES), priority: random.pick(0, 1, 5) };
    const pod = random.pod();
    // No kubelet runs two pods on one host port, and upstream would think it free once either had left.
    const port = JSON.stringify([place.nodeName, pod.containers[0].ports]);
    if (portsTaken.has(port)) pod.containers[0].ports = undefined;
    portsTaken.add(port);
    await c.addPod(`running-${index}`, { ...pod, ...place, status: { startTime: random.startTime() } });
  }
}

/** proa's cycle on the cluster as it is now. */
async function plannerFor({ client }) {
  const cache = new NodeCache();
  for (const node of (await client.list(NODES)).items) cache.setNode(node);
  for (const pod of (await client.list(PODS)).items) cache.setPod(podInfoOf(pod), pod.spec.nodeName);
  const deps = { client, clock: systemClock, log: silentLogger };
  const listed = new AbortController();
  const pluginDeps = await openPluginDeps(deps, new Informers(deps, listed.signal), listed.signal);
  listed.abort();
  const { profiles } = (await readSchedulerFile(PROFILES_FILE)).settings;
  return (pod) => {
    const profile = createProfile(
      profiles.find(({ name }) => name === pod.spec.schedulerName),
      pluginDeps,
    );
    return planPlacement(profile, podInfoOf(pod), { nodes: cache.nodes(), nominations: new Nominations() });
  };
}

/** Empty if only one node was feasible. */
async function loggedScores(upstream, podKey) {
  const { stdout } = await upstream.host.run("tail", ["-n", "500", "/var/log/scheduler.log"]);
  const lines = stdout.matchAll(new RegExp(`final score for pod".* pod="${podKey}" node="(\\w+)" score=(\\d+)`, "g"));
  return new Map(lines.map(([, node, score]) => [node, Number(score)]));
}

function shapesFrom(seed) {
  let draws = 0;
  const pick = (...choices) => choices[hash("sha256", `${seed}/${draws++}`, "buffer")[0] % choices.length];
  const sometimes = (value) => pick(value, undefined, undefined, undefined);
  const rarely = (value) => pick(sometimes(value), undefined);
  const peers = () => ({
    topologyKey: pick("zone", "kubernetes.io/hostname"),
    labelSelector: { matchLabels: { app: pick("web", "db") } },
  });
  const terms = (required, preferred) => ({
    requiredDuringSchedulingIgnoredDuringExecution: sometimes(required),
    preferredDuringSchedulingIgnoredDuringExecution: pick([{ weight: pick(1, 30, 100), ...preferred }], undefined),
  });
  const inZone = () => ({
    matchExpressions: [{ key: "zone", operator: pick("In", "NotIn"), values: [pick("x", "y")] }],
  });
  const container = (name, more) => {
    const limits = { "example.test/gpu": rarely("1") };
    const requests = { cpu: pick(undefined, "0", "250m", "1", "2"), memory: pick(undefined, "300Mi", "1Gi", "3Gi") };
    return { name, image: pick("small", ...Object.keys(IMAGES), "none"), resources: { requests, limits }, ...more };
  };
  const containers = () =>
    rarely({
      resources: { requests: { cpu: pick("500m", "2"), memory: pick("1Gi", undefined) } },
      containers: [
        { name: "main", image: "small" },
        { name: "side", image: "none", resources: { requests: { memory: pick("300Mi", undefined) } } },
      ],
    }) ?? {
      containers: [
        container("main", { ports: sometimes([{ containerPort: 80, hostPort: 80, protocol: pick("TCP", "UDP") }]) }),
      ],
      initContainers: sometimes([container("init", { restartPolicy: pick("Always", undefined) })]),
    };
  return {
    pick,
    profile: () => pick("default-scheduler", "default-scheduler", "default-scheduler", "packing", "shaped", "confined"),
    startTime: () => new Date(Date.UTC(pick(2020, 2021, 2022), 0, draws)).toISOString(),
    node: () => ({
      labels: { zone: pick("x", "x", "y", "z", undefined), "topology.kubernetes.io/zone": pick("m", "n", undefined) },
      allocatable: {
        cpu: pick("2", "3", "8"),
        memory: pick("2Gi", "5Gi", "16Gi"),
        pods: pick("3", "110", "110"),
        "example.test/gpu": pick(undefined, "1", "4"),
      },
      images: Object.entries(IMAGES).flatMap(([name, sizeBytes]) => pick([], [{ names: [name], sizeBytes }])),
      taints: sometimes([{ key: pick("k", "l"), effect: pick("NoSchedule", "PreferNoSchedule") }]),
      unschedulable: rarely(true),
    }),
    pod: () => ({
      ...containers(),
      labels: { app: pick("web", "db") },
      overhead: rarely({ cpu: "251m" }),
      tolerations: sometimes([{ key: "k", operator: "Exists" }]),
      affinity: {
        nodeAffinity: sometimes(terms({ nodeSelectorTerms: [inZone()] }, { preference: inZone() })),
        podAffinity: sometimes(terms([peers()], { podAffinityTerm: peers() })),
        podAntiAffinity: sometimes(terms([peers()], { podAffinityTerm: peers() })),
      },
      topologySpreadConstraints: pick(undefined, [
        {
          ...peers(),
          maxSkew: pick(1, 2),
          ...pick(
            { whenUnsatisfiable: "DoNotSchedule", minDomains: sometimes(3) },
            { whenUnsatisfiable: "ScheduleAnyway" },
          ),
          nodeTaintsPolicy: sometimes("Honor"),
          nodeAffinityPolicy: sometimes("Ignore"),
        },
      ]),
    }),
  };
}
