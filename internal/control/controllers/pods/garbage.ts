import { isConditionTrue } from "../../../api/conditions.ts";
import { NODES, type Node, PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { compareBytes } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { allSynced } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import { podsByNode } from "./by-node.ts";
import { patchPodStatus, withDisruption } from "./status.ts";

const OUT_OF_SERVICE = "node.kubernetes.io/out-of-service";
// A node that was deleted may be about to register again, with its pods still running.
const ORPHAN_GRACE_MS = 40_000;
// No pod's key, since those hold a slash.
const FINISHED = "finished";

/** Deletes the pods that no kubelet ever will, and the oldest finished ones when there are too many. */
export async function runPodGarbageCollector(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock, informers, settings } = context;
  const nodes = informers.of(NODES);
  const pods = informers.of(PODS);
  const queue = new WorkQueue(context);
  const orphanedAtMs = new Map<string, number>();
  const finished = new Map<string, Pod>();
  const garbageKindOf = (pod: Pod) => planGarbage(pod, nodes.get(pod.spec.nodeName ?? ""));

  // The phase comes first, for owners that hold the pod by a finalizer and count how it ended.
  const remove = async (pod: Pod, conditions = pod.status.conditions): Promise<void> => {
    const { uid, generation: observedGeneration, deletionGracePeriodSeconds } = pod.metadata;
    if (!isPodFinished(pod)) {
      await patchPodStatus(client, pod, { phase: "Failed", observedGeneration, conditions }, signal);
    }
    if (deletionGracePeriodSeconds === 0) return;
    const options = { gracePeriodSeconds: 0, preconditions: { uid }, signal };
    await ignoring("NotFound", client.delete(PODS, pod.metadata, options));
  };

  const removeOrphan = async (pod: Pod): Promise<Result | undefined> => {
    const sinceMs = orphanedAtMs.get(pod.metadata.uid) ?? clock.monotonicMs();
    orphanedAtMs.set(pod.metadata.uid, sinceMs);
    const leftMs = sinceMs + ORPHAN_GRACE_MS - clock.monotonicMs();
    if (leftMs > 0) return { requeueAfterMs: leftMs };
    const node = await ignoring("NotFound", client.get(NODES, { name: pod.spec.nodeName ?? "" }, { signal }));
    if (node !== undefined) return { requeueAfterMs: ORPHAN_GRACE_MS };
    const now = formatTime(clock.nowMs());
    await remove(pod, withDisruption(pod, "DeletionByPodGC", "PodGC: node no longer exists", now));
  };

  await allSynced([nodes, pods], signal);
  pods.subscribe(({ current, object }) => {
    const { uid } = object.metadata;
    if (current === undefined) orphanedAtMs.delete(uid);
    else if (garbageKindOf(current) !== undefined) queue.add(keyText(current.metadata));
    if (current === undefined || !isPodFinished(current) || isTerminating(current)) finished.delete(uid);
    else if (finished.set(uid, current).size > settings.maxTerminatedPods) queue.add(FINISHED);
  });
  nodes.subscribe(({ old, current, object }) => {
    if (current !== undefined && !isOutOfService(current) && (old !== undefined || orphanedAtMs.size === 0)) return;
    for (const { metadata } of podsByNode(pods)(object.metadata.name)) queue.add(keyText(metadata));
  });
  await queue.run(async (key): Promise<Result | undefined> => {
    if (key === FINISHED) {
      for (const pod of planSurplus([...finished.values()], settings.maxTerminatedPods)) await remove(pod);
      return;
    }
    const pod = pods.get(key);
    if (pod === undefined) return;
    const kind = garbageKindOf(pod);
    if (kind === "orphan") return await removeOrphan(pod);
    orphanedAtMs.delete(pod.metadata.uid);
    if (kind === "stranded") await remove(pod);
  }, signal);
}

/** An orphan's node is gone. A stranded pod has been deleted, and has no kubelet to see that through. */
export function planGarbage(pod: Pod, node: Node | undefined): "orphan" | "stranded" | undefined {
  if (pod.spec.nodeName && node === undefined) return "orphan";
  return isTerminating(pod) && (node === undefined || isOutOfService(node)) ? "stranded" : undefined;
}

/** The finished pods past the limit: evicted ones first, then the oldest. A limit of 0 or less is none. */
export function planSurplus(finished: readonly Pod[], limit: number): Pod[] {
  if (limit <= 0 || finished.length <= limit) return [];
  const rankOf = ({ metadata, status }: Pod): string =>
    `${status.reason === "Evicted" ? 0 : 1} ${metadata.creationTimestamp} ${metadata.name}`;
  const ranked = finished.map((pod) => ({ pod, rank: rankOf(pod) })).sort((a, b) => compareBytes(a.rank, b.rank));
  return ranked.slice(0, -limit).map(({ pod }) => pod);
}

function isOutOfService({ spec, status }: Node): boolean {
  return (
    spec.taints?.some(({ key }) => key === OUT_OF_SERVICE) === true && !isConditionTrue(status.conditions, "Ready")
  );
}
