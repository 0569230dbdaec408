import { PODS, type Pod } from "../../api/generated/core-v1.ts";
import { ignoring } from "../../api/status.ts";
import type { InformerDeps } from "../../client/informer.ts";
import { messageOf } from "../../errors/inspect.ts";
import { retry } from "../../lifecycle/run.ts";
import type { NodeCache } from "./cache.ts";
import { planPlacement } from "./cycle.ts";
import type { Placement, Plugin } from "./framework.ts";
import { podInfoOf } from "./pod-info.ts";
import type { SchedulingQueue } from "./queue.ts";
import type { Reporter } from "./reporter.ts";

export interface PlacerDeps extends InformerDeps {
  plugins: readonly Plugin[];
  cache: NodeCache;
  queue: SchedulingQueue;
  reporter: Reporter;
}

/** Takes a popped pod through its cycle before it first yields, then binds it. It never rejects. */
export async function placePod(deps: PlacerDeps, pod: Pod, signal: AbortSignal): Promise<void> {
  const { plugins, cache, queue, reporter, log } = deps;
  try {
    const info = podInfoOf(pod);
    const decision = planPlacement(plugins, info, cache.nodes());
    if (decision.kind === "unschedulable") {
      queue.park(pod, decision.refusedBy);
      reporter.failed(pod, { reason: "Unschedulable", message: decision.message });
      return;
    }
    cache.setPod(info, decision.nodeName);
    await bind(deps, { pod, nodeName: decision.nodeName }, signal);
  } catch (error) {
    // The informer has since shown the pod bound or gone, and the cache is already right.
    if (signal.aborted || !queue.has(pod)) return;
    log.warn("cannot schedule a pod", { namespace: pod.metadata.namespace, name: pod.metadata.name, error });
    if (cache.removePod(pod)) queue.notify("podRemoved");
    queue.retry(pod);
    reporter.failed(pod, { reason: "SchedulerError", message: messageOf(error) });
  }
}

async function bind(deps: PlacerDeps, placement: Placement, signal: AbortSignal): Promise<void> {
  const { plugins, cache, queue, reporter } = deps;
  try {
    for (const plugin of plugins) plugin.reserve?.(placement);
    for (const hook of ["permit", "preBind", "bind"] as const) {
      for (const plugin of plugins) await plugin[hook]?.(placement, signal);
    }
  } catch (error) {
    // Only the answer may have been lost. The room stays taken until the API server says where the pod is.
    const pod = await readBack(deps, placement.pod, signal);
    if (pod?.spec.nodeName !== placement.nodeName) {
      for (const plugin of plugins.toReversed()) plugin.unreserve?.(placement);
      if (pod === undefined || !queue.has(pod)) return;
      if (!pod.spec.nodeName) throw error;
      if (cache.setPod(podInfoOf(pod), pod.spec.nodeName)) queue.notify("podRemoved");
      return;
    }
  }
  reporter.scheduled(placement);
  for (const plugin of plugins) plugin.postBind?.(placement);
}

async function readBack(deps: InformerDeps, { metadata }: Pod, signal: AbortSignal): Promise<Pod | undefined> {
  const read = () => ignoring("NotFound", deps.client.get(PODS, metadata, { signal }));
  const pod = await retry(read, { ...deps, signal, failure: "cannot tell whether a pod was bound" });
  return pod?.metadata.uid === metadata.uid ? pod : undefined;
}
