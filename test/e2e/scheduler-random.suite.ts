import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { NODES, PODS } from "../../internal/api/generated/core-v1.ts";
import { NodeCache } from "../../internal/control/scheduler/cache.ts";
import { planPlacement } from "../../internal/control/scheduler/cycle.ts";
import { defaultPlugins } from "../../internal/control/scheduler/plugins/defaults.ts";
import { podInfoOf } from "../../internal/control/scheduler/pod-info.ts";
import { SimulatedCluster } from "../support/simulated-cluster.ts";

const NODE_NAMES = ["a", "b", "c", "d", "e"];
const SEEDS = Array.from({ length: 200 }, (_, seed) => seed);

/** Has the running scheduler place a pod, and checks that proa's cycle would have chosen or refused alike. */
export function randomClustersSuite(admin) {
  test.each(SEEDS)("seed %i", async (seed) => {
    await using c = await SimulatedCluster.open(admin());
    const random = shapesFrom(seed);
    await c.addNodes(Object.fromEntries(NODE_NAMES.map((name) => [name, random.node()])));
    for (let index = 0; index < 6; index++) {
      await c.addPod(`running-${index}`, { ...random.pod(), nodeName: random.pick(...NODE_NAMES) });
    }
    const cache = new NodeCache();
    for (const node of (await c.client.list(NODES)).items) cache.setNode(node);
    for (const pod of (await c.client.list(PODS)).items) cache.setPod(podInfoOf(pod), pod.spec.nodeName);

    await c.addPod("p", random.pod());
    await expect.poll(async () => (await c.pod("p")).status.conditions).toBeDefined();
    const { spec, ...pod } = await c.pod("p");
    const info = podInfoOf({ ...pod, spec: { ...spec, nodeName: undefined } });
    const plugins = defaultPlugins(
      c.client,
      () => ({}),
      () => undefined,
    );
    // Ties are broken at random, so many tries find every best node.
    const decisions = Array.from({ length: 200 }, () => planPlacement(plugins, info, cache.nodes()));
    if (decisions[0].kind === "place")
      expect(new Set(decisions.map(({ nodeName }) => nodeName))).toContain(spec.nodeName);
    else await c.expectRefused("p", decisions[0].message);
  });
}

function shapesFrom(seed) {
  let draws = 0;
  const pick = (...choices) => choices[hash("sha256", `${seed}/${draws++}`, "buffer")[0] % choices.length];
  const sometimes = (value) => pick(value, undefined, undefined, undefined);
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
  return {
    pick,
    node: () => ({
      labels: { zone: pick("x", "x", "y", "z", undefined) },
      allocatable: { cpu: pick("2", "3", "8"), memory: pick("2Gi", "5Gi", "16Gi") },
      taints: sometimes([{ key: pick("k", "l"), effect: pick("NoSchedule", "PreferNoSchedule") }]),
    }),
    pod: () => ({
      labels: { app: pick("web", "db") },
      requests: { cpu: pick(undefined, "0", "250m", "1", "2"), memory: pick(undefined, "300Mi", "1Gi", "3Gi") },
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
          whenUnsatisfiable: pick("DoNotSchedule", "ScheduleAnyway"),
          nodeTaintsPolicy: sometimes("Honor"),
          nodeAffinityPolicy: sometimes("Ignore"),
        },
      ]),
    }),
  };
}
