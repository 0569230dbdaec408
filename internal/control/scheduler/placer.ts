import { PODS, type Pod } from "../../api/generated/core-v1.ts";
import { keyText } from "../../api/object.ts";
import { ignoring } from "../../api/status.ts";
import type { InformerDeps } from "../../client/informer.ts";
import { messageOf } from "../../errors/inspect.ts";
import { retry } from "../../lifecycle/run.ts";
import { planPlacement, type Unplaced } from "./cycle.ts";
import type { Placement, Profile } from "./framework.ts";
import type { SchedulerMetrics } from "./metrics.ts";
import { podInfoOf } from "./pod-info.ts";
import { preempt } from "./preemptor.ts";
import type { Waiting } from "./queue.ts";
import type { Reporter } from "./reporter.ts";
import type { SchedulerState } from "./state.ts";

export interface PlacerDeps extends InformerDeps {
  state: SchedulerState;
  reporter: Reporter;
  metrics: SchedulerMetrics;
}

/** Takes a popped pod through its cycle before it first yields, then binds it or makes room. It never rejects. */
export async function placePod(deps: PlacerDeps, waiting: Waiting, signal: AbortSignal): Promise<void> {
  const { state, reporter, metrics, log } = deps;
  const { info, profile } = waiting;
  const { pod } = info;
  const attempt = metrics.startAttempt(waiting);
  try {
    const nodes = state.cache.nodes();
    const decision = planPlacement(profile, info, { nodes, nominations: state.nominations }, state.nextNodeIndex);
    attempt.decided(decision);
    if (decision.kind === "unschedulable") return await setAside(deps, waiting, decision, signal);
    state.nextNodeIndex = (state.nextNodeIndex + decision.examined) % nodes.length;
    state.place(info, decision.nodeName);
    attempt.end((await bind(deps, profile, { pod, nodeName: decision.nodeName }, signal)) ? "scheduled" : "error");
  } catch (error) {
    attempt.end("error");
    // The informer has since shown the pod bound or gone, and the cache is already right.
    if (signal.aborted || !state.queue.has(pod)) return;
    log.warn("cannot schedule a pod", { namespace: pod.metadata.namespace, name: pod.metadata.name, error });
    state.unplace(pod);
    state.queue.retry(pod);
    reporter.failed(pod, { reason: "SchedulerError", message: messageOf(error) });
  }
}

async function setAside(deps: PlacerDeps, { info }: Waiting, decision: Unplaced, signal: AbortSignal): Promise<void> {
  const { message, refusedBy, nominatedNodeName: nodeName, victims } = decision;
  if (nodeName !== undefined) deps.state.nominate(info, nodeName);
  deps.state.queue.park(info.pod, refusedBy);
  deps.reporter.failed(info.pod, { reason: "Unschedulable", message });
  if (nodeName && victims) await preempt(deps, { pod: info.pod, nodeName }, victims, signal);
  try {
    await decision.act?.(signal);
  } catch (error) {
    if (!signal.aborted) deps.log.warn("cannot free what a pod holds", { pod: keyText(info.pod.metadata), error });
    deps.state.queue.wake(info.pod, { afterError: true });
  }
}

/** Resolves with false if the pod has gone, or was bound elsewhere by another. */
async function bind(
  deps: PlacerDeps,
  { plugins }: Profile,
  placement: Placement,
  signal: AbortSignal,
): Promise<boolean> {
  const { state, reporter } = deps;
  try {
    for (const plugin of plugins.reserve) plugin.reserve?.(placement);
    for (const hook of ["permit", "preBind", "bind"] as const) {
      for (const plugin of plugins[hook]) await plugin[hook]?.(placement, signal);
    }
  } catch (error) {
    // Only the answer may have been lost. The room stays taken until the API server says where the pod is.
    const pod = await readBack(deps, placement.pod, signal);
    if (pod?.spec.nodeName !== placement.nodeName) {
      for (const plugin of plugins.reserve.toReversed()) plugin.unreserve?.(placement);
      if (pod === undefined || !state.queue.has(pod)) return false;
      if (!pod.spec.nodeName) throw error;
      // Counted as it was before it had a node, so that the informer's word of it is still news to waiting pods.
      state.place(podInfoOf(placement.pod), pod.spec.nodeName);
      return false;
    }
  }
  reporter.scheduled(placement);
  for (const plugin of plugins.postBind) plugin.postBind?.(placement);
  return true;
}

async function readBack(deps: InformerDeps, { metadata }: Pod, signal: AbortSignal): Promise<Pod | undefined> {
  const read = () => ignoring("NotFound", deps.client.get(PODS, metadata, { signal }));
  const pod = await retry(read, { ...deps, signal, failure: "cannot tell whether a pod was bound" });
  return pod?.metadata.uid === metadata.uid ? pod : undefined;
}
