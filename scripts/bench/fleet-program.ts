// Simulated nodes, and the load of the scenario that fills them.
import { setTimeout } from "node:timers/promises";
import type { Pod } from "../../internal/api/generated/core-v1.ts";
import { formatMicroTime, formatTime } from "../../internal/api/time.ts";
import { readKubeconfig } from "../../internal/client/http/kubeconfig.ts";
import { Caller, inLines, PROTOBUF } from "./caller.ts";
import { inParallel, quantile, timeMs } from "./load.ts";
import { runTask } from "./program.ts";

const endpoint = await readKubeconfig(process.argv[2] ?? "");
const admin = new Caller(endpoint);
const PODS = "/api/v1/namespaces/default/pods";
const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
const LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
const SIMULATED = { simulated: "true" };
const HEARTBEAT_MS = 10_000;

const renewalsMs: number[] = [];

async function addNode(index: number): Promise<void> {
  const name = `simulated-${index}`;
  // The default network has a whole range for 256 nodes only.
  const podCIDR = `10.42.${128 + (index >> 4)}.${(index & 15) * 16}/28`;
  const kubelet = new Caller(endpoint, { accept: PROTOBUF });
  const resources = { cpu: "32", memory: "128Gi", pods: "110" };
  const now = formatTime(Date.now());
  const conditions = [{ type: "Ready", status: "True", lastHeartbeatTime: now, lastTransitionTime: now }];
  const metadata = { name, labels: { ...SIMULATED, "kubernetes.io/hostname": name } };
  // Upstream sees no renewal of a Lease that began without a time.
  const spec = { holderIdentity: name, leaseDurationSeconds: 40, renewTime: formatMicroTime(Date.now()) };
  await kubelet.call("POST", LEASES, { metadata: { name }, spec });
  await kubelet.call("POST", "/api/v1/nodes", {
    metadata,
    spec: { podCIDR, podCIDRs: [podCIDR] },
    status: { capacity: resources, allocatable: resources, conditions },
  });
  void (async (): Promise<never> => {
    for (await setTimeout(Math.random() * HEARTBEAT_MS); ; await setTimeout(HEARTBEAT_MS)) {
      const renewal = { spec: { renewTime: formatMicroTime(Date.now()) } };
      renewalsMs.push(await timeMs(() => kubelet.call("PATCH", `${LEASES}/${name}`, renewal)));
    }
  })();
  // A kubelet watches its own pods, which costs the server whether or not they change.
  await kubelet.watch(`/api/v1/pods?fieldSelector=spec.nodeName=${name}`, () => {});
}

/** Resolves with the milliseconds from its creation until all of its pods are bound. */
async function deploy(name: string, replicas: number): Promise<number> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const bound = new Set<string>();
  const count = inLines((line) => {
    const [, pod] = /^{"type":"ADDED".*?"name":"([^"]+)"/.exec(line) ?? [];
    if (pod !== undefined && bound.add(pod).size === replicas) resolve();
  });
  const { metadata } = await admin.read<{ metadata: { resourceVersion: string } }>(
    `${PODS}?fieldSelector=metadata.name=none`,
  );
  const selection = `labelSelector=app=${name}&fieldSelector=spec.nodeName!=`;
  await admin.watch(`${PODS}?${selection}`, count, metadata.resourceVersion);
  const labels = { app: name };
  const main = {
    name: "main",
    image: "example.test/web:1",
    ports: [{ containerPort: 8080 }],
    env: [{ name: "MODE", value: "production" }],
    resources: { requests: { cpu: "100m", memory: "128Mi" } },
    readinessProbe: { httpGet: { path: "/ready", port: 8080 } },
  };
  const template = { metadata: { labels }, spec: { nodeSelector: SIMULATED, containers: [main] } };
  const deployment = { metadata: { name }, spec: { replicas, selector: { matchLabels: labels }, template } };
  return await timeMs(() => Promise.all([admin.call("POST", DEPLOYMENTS, deployment), promise]));
}

function runningStatus({ spec, status }: Pod, serial: number): object {
  const now = formatTime(Date.now());
  const podIP = `10.${100 + (serial >> 16)}.${(serial >> 8) & 255}.${serial & 255}`;
  const reached = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady"];
  const containerID = `containerd://${String(serial).padStart(64, "0")}`;
  const running = { containerID, ready: true, started: true, restartCount: 0, state: { running: { startedAt: now } } };
  return {
    phase: "Running",
    conditions: [
      ...(status.conditions ?? []),
      ...reached.map((type) => ({ type, status: "True", lastTransitionTime: now })),
    ],
    containerStatuses: spec.containers.map(({ name, image }) => ({ name, image, imageID: image, ...running })),
    startTime: now,
    podIP,
    podIPs: [{ ip: podIP }],
  };
}

async function medianMs(work: () => Promise<unknown>): Promise<number> {
  const times = [];
  for (let round = 0; round < 7; round++) times.push(await timeMs(work));
  return quantile(times, 0.5);
}

await runTask({
  async nodes(count) {
    await inParallel(count, addNode);
    const isTainted = async () =>
      JSON.stringify(await admin.read("/api/v1/nodes?labelSelector=simulated")).includes('"taints"');
    while (await isTainted()) await setTimeout(500);
    console.error("started");
    renewalsMs.length = 0;
    for (;;) {
      await setTimeout(2000);
      console.error(`renewals at p99: ${quantile(renewalsMs, 0.99)}`);
    }
  },

  deploy: (serial, replicas) => deploy(`web-${serial}`, replicas),

  /** Reports a Deployment's pods as running, as their kubelets would. Resolves with the p99 of those calls. */
  async report(serial) {
    const { items } = await admin.read<{ items: Pod[] }>(`${PODS}?labelSelector=app=web-${serial}`);
    const timesMs: number[] = [];
    await inParallel(items.length, async (index) => {
      const pod = items[index] as Pod;
      const status = runningStatus(pod, serial * items.length + index);
      timesMs.push(await timeMs(() => admin.call("PATCH", `${PODS}/${pod.metadata.name}/status`, { status })));
    });
    const ready = async () =>
      (await admin.read<{ status: { readyReplicas?: number } }>(`${DEPLOYMENTS}/web-${serial}`)).status.readyReplicas;
    while ((await ready()) !== items.length) await setTimeout(100);
    return quantile(timesMs, 0.99);
  },

  list: async () => [
    await medianMs(() => admin.call("GET", PODS)),
    await medianMs(() => admin.call("GET", PODS, undefined, { accept: PROTOBUF })),
  ],
});
