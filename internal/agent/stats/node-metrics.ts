import { X509Certificate } from "node:crypto";
import { isConditionTrue } from "../../api/conditions.ts";
import { keyText } from "../../api/object.ts";
import { isPodFinished } from "../../api/pod.ts";
import { buildInfoMetric, type Metric, processMetrics, type Sample, sampled } from "../../metrics/metrics.ts";
import type { KubeletMetrics } from "../kubelet/metrics/recorder.ts";
import type { Cri } from "../runtime/cri.ts";
import type { UsageMeter } from "../volumes/storage/usage.ts";
import { measureLogs } from "./disk-usage.ts";
import type { SnapshotDeps } from "./snapshot.ts";

interface Deps extends Pick<SnapshotDeps, "pods" | "clock"> {
  nodeName: string;
  runtime: { cri: Cri };
  metrics: KubeletMetrics;
  storageUsage: UsageMeter;
  tls: { cert: string };
}

const RUNTIME_TIMEOUT_MS = 5000;
const CLAIM_FIGURES = [
  ["capacity_bytes", "capacityBytes", "The size of a claim's volume."],
  ["available_bytes", "availableBytes", "What is free of it."],
  ["used_bytes", "usedBytes", "What is taken of it."],
  ["inodes", "inodes", "The inodes of a claim's volume."],
  ["inodes_free", "inodesFree", "Those that are free."],
  ["inodes_used", "inodesUsed", "Those that are taken."],
] as const;

/** `/metrics`: what the kubelet has counted, and how things stand now. */
export async function nodeMetrics(deps: Deps, signal: AbortSignal): Promise<Metric[]> {
  const { nodeName, runtime, metrics, clock, tls } = deps;
  const pods = deps.pods.list().filter((pod) => !isPodFinished(pod));
  const running = pods.filter(({ status }) => isConditionTrue(status.conditions, "PodReadyToStartContainers"));
  const listed = await runtime.cri.listContainers({}, { signal, timeoutMs: RUNTIME_TIMEOUT_MS }).catch(() => undefined);
  const byState = Map.groupBy(listed?.containers ?? [], ({ state }) => state.replace("CONTAINER_", "").toLowerCase());
  const logs: Sample[] = [];
  for (const pod of running) {
    const { namespace, name, uid } = pod.metadata;
    for (const [container, { bytes }] of await measureLogs(pod))
      logs.push([{ container, namespace, pod: name, uid }, bytes]);
  }
  const volumesOf = (some: typeof pods): number => some.reduce((sum, { spec }) => sum + (spec.volumes?.length ?? 0), 0);
  const gauge = (name: string, help: string, samples: Sample[]): Metric => sampled("gauge", name, help, () => samples);
  const validMs = new X509Certificate(tls.cert).validToDate.getTime() - clock.nowMs();
  return [
    gauge("kubelet_node_name", "The Node's name.", [[{ node: nodeName }, 1]]),
    gauge("kubelet_running_pods", "Pods that have a sandbox.", [[{}, running.length]]),
    gauge(
      "kubelet_running_containers",
      "The runtime's containers, by state.",
      Array.from(byState, ([state, all]) => [{ container_state: state }, all.length]),
    ),
    gauge("volume_manager_total_volumes", "The volumes of all pods, and of those that have a sandbox.", [
      [{ state: "desired_state_of_world" }, volumesOf(pods)],
      [{ state: "actual_state_of_world" }, volumesOf(running)],
    ]),
    gauge("kubelet_container_log_filesystem_used_bytes", "The size of a container's logs.", logs),
    gauge("kubelet_certificate_manager_server_ttl_seconds", "Until this port's certificate expires.", [
      [{}, Math.floor(validMs / 1000)],
    ]),
    ...(await claimMetrics(deps.storageUsage)),
    ...metrics.ofKubelet,
    buildInfoMetric(),
    ...processMetrics(),
  ];
}

async function claimMetrics(meter: UsageMeter): Promise<Metric[]> {
  // Pods may share a claim, and a series must stand once.
  const volumes = [...(await meter.read()).values()].flat();
  const claims = new Map(
    volumes.flatMap(({ pvcRef, ...usage }) => (pvcRef ? [[keyText(pvcRef), { ...pvcRef, usage }]] : [])),
  );
  return CLAIM_FIGURES.map(([suffix, figure, help]) =>
    sampled("gauge", `kubelet_volume_stats_${suffix}`, help, () =>
      Array.from(claims.values(), ({ namespace, name, usage }) => [
        { namespace, persistentvolumeclaim: name },
        usage[figure],
      ]),
    ),
  );
}
