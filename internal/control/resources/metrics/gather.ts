import { formatDurationMs } from "../../../api/duration.ts";
import { NODES, PODS } from "../../../api/generated/core-v1.ts";
import type { NodeMetrics, PodMetrics } from "../../../api/generated/metrics-v1beta1.ts";
import { type KubeObject, keyText } from "../../../api/object.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { formatTime } from "../../../api/time.ts";
import { unstored } from "../../apiserver/bootstrap/default-set.ts";
import type { ComputeContext } from "../../apiserver/registry/strategy.ts";
import { nodeReadings } from "./node-readings.ts";
import type { Period } from "./reading.ts";

/** A node that does not answer is left out. */
export async function gatherNodeMetrics({ cluster, selects }: ComputeContext): Promise<NodeMetrics[]> {
  const nodes = cluster.cached(NODES).list().filter(selects);
  const readings = await Promise.all(nodes.map((node) => cluster.shared(nodeReadings).read(node)));
  return nodes.flatMap((node, index) => {
    const measured = readings[index]?.node;
    if (measured === undefined) return [];
    return unstored<NodeMetrics>({ ...headOf(node, measured, cluster.clock.nowMs()), usage: measured.usage });
  });
}

/** Only the nodes of the selected pods are asked. A pod with no running container is left out. */
export async function gatherPodMetrics({ cluster, namespace, selects }: ComputeContext): Promise<PodMetrics[]> {
  const pods = cluster
    .cached(PODS)
    .list(namespace)
    .filter((pod) => !isPodFinished(pod) && selects(pod));
  const asked = Array.from(new Set(pods.map(({ spec }) => spec.nodeName ?? "")), async (name) => {
    const node = cluster.cached(NODES).get({ name });
    return [name, node && (await cluster.shared(nodeReadings).read(node))] as const;
  });
  const readings = new Map(await Promise.all(asked));
  return pods.flatMap((pod) => {
    const measured = readings.get(pod.spec.nodeName ?? "")?.pods.get(keyText(pod.metadata));
    if (measured === undefined) return [];
    return unstored<PodMetrics>({ ...headOf(pod, measured, cluster.clock.nowMs()), containers: measured.containers });
  });
}

function headOf({ metadata: { name, namespace, labels } }: KubeObject, { atMs, windowMs }: Period, nowMs: number) {
  return {
    metadata: { name, namespace, labels, creationTimestamp: formatTime(nowMs) },
    timestamp: formatTime(atMs),
    window: formatDurationMs(windowMs),
  };
}
