import { NODES, PODS, type Pod, type Taint, type Toleration } from "../../../api/generated/core-v1.ts";
import { deepEqual, semanticEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import { tolerates } from "../../../api/taints.ts";
import { formatTime } from "../../../api/time.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import { allSynced } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import { podsByNode } from "./by-node.ts";
import { patchPodStatus, withDisruption } from "./status.ts";

/** Deletes the pods of a node with NoExecute taints, each when its tolerations end. */
export async function runTaintEviction(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock, informers } = context;
  const nodes = informers.of(NODES);
  const pods = informers.of(PODS);
  const queue = new WorkQueue(context);
  const events = new EventRecorder(context, { component: "taint-eviction-controller" }, signal);
  // By uid. Not the taint's own time: a server that was down must not find every toleration over at once.
  const waitingSinceMs = new Map<string, number>();
  const record = (pod: Pod, what: string): void => {
    const message = `${what} Pod ${keyText(pod.metadata)}`;
    events.record(referenceTo(PODS, pod), { type: "Normal", reason: "TaintManagerEviction", message });
  };
  const taintsOf = ({ spec }: Pod): Taint[] => nodes.get(spec.nodeName ?? "")?.spec.taints ?? [];

  const evict = async (pod: Pod): Promise<void> => {
    const why = "Taint manager: deleting due to NoExecute taint";
    const conditions = withDisruption(pod, "DeletionByTaintManager", why, formatTime(clock.nowMs()));
    if (!semanticEqual(conditions, pod.status.conditions)) {
      await patchPodStatus(client, pod, { conditions }, signal);
      record(pod, "Marking for deletion");
    }
    await client.delete(PODS, pod.metadata, { preconditions: { uid: pod.metadata.uid }, signal });
  };

  await allSynced([nodes, pods], signal);
  nodes.subscribe(({ old, current, object }) => {
    if (deepEqual(old?.spec.taints?.filter(evicts) ?? [], current?.spec.taints?.filter(evicts) ?? [])) return;
    for (const { metadata } of podsByNode(pods)(object.metadata.name)) queue.add(keyText(metadata));
  });
  pods.subscribe(({ current, object }) => {
    if (current === undefined) waitingSinceMs.delete(object.metadata.uid);
    else if (taintsOf(current).some(evicts)) queue.add(keyText(current.metadata));
  });
  await queue.run(async (key): Promise<Result | undefined> => {
    const pod = pods.get(key);
    if (pod === undefined || isTerminating(pod)) return;
    const { uid } = pod.metadata;
    const stayMs = planStayMs(taintsOf(pod), pod.spec.tolerations);
    if (stayMs === Infinity) {
      if (waitingSinceMs.delete(uid)) record(pod, "Cancelling deletion of");
      return;
    }
    const sinceMs = waitingSinceMs.get(uid) ?? clock.monotonicMs();
    waitingSinceMs.set(uid, sinceMs);
    const leftMs = sinceMs + stayMs - clock.monotonicMs();
    if (leftMs > 0) return { requeueAfterMs: leftMs };
    await ignoring("NotFound", evict(pod));
  }, signal);
}

/** How long a pod may stay under these taints. For each, the first toleration that matches counts. */
export function planStayMs(taints: readonly Taint[], tolerations: readonly Toleration[] = []): number {
  const seconds = taints.filter(evicts).map((taint) => {
    const toleration = tolerations.find((candidate) => tolerates(candidate, taint));
    return toleration === undefined ? 0 : Number(toleration.tolerationSeconds ?? Infinity);
  });
  return (
    Math.max(
      0,
      seconds.reduce((a, b) => Math.min(a, b), Infinity),
    ) * 1000
  );
}

function evicts({ effect }: Taint): boolean {
  return effect === "NoExecute";
}
