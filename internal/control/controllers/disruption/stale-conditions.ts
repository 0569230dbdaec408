import { findCondition } from "../../../api/conditions.ts";
import { PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { keyText } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { formatTime } from "../../../api/time.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { Ages } from "../ages.ts";
import type { ControllerContext } from "../context.ts";
import { DISRUPTION_TARGET, setPodCondition } from "../pods/status.ts";

/** How long a pod that was marked or counted as disrupted has to be deleted, before it is taken to be staying. */
export const DELETION_TIMEOUT_MS = 120_000;

/** Takes back a pod's DisruptionTarget condition when the deletion that it announced never came. */
export async function runStaleDisruptions(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock } = context;
  const pods = context.informers.of(PODS);
  const queue = new WorkQueue(context);
  const ages = new Ages(clock);
  pods.subscribe(({ old, current, object }) => {
    if (markedAt(old) !== undefined || markedAt(current) !== undefined) queue.add(keyText(object.metadata));
  });
  await queue.run(async (key): Promise<Result | undefined> => {
    const pod = pods.get(key);
    const since = markedAt(pod);
    if (pod === undefined || since === undefined) return void ages.forget(key);
    const leftMs = DELETION_TIMEOUT_MS - ages.of(key)(since);
    if (leftMs > 0) return { requeueAfterMs: leftMs };
    const withdrawn = { type: DISRUPTION_TARGET, status: "False", reason: undefined, message: undefined };
    await setPodCondition(client, pod, withdrawn, formatTime(clock.nowMs()), signal);
  }, signal);
}

// A kubelet ends a pod without deleting it, and may take its time.
function markedAt(pod: Pod | undefined): string | undefined {
  if (pod === undefined || isTerminating(pod) || isPodFinished(pod)) return undefined;
  const condition = findCondition(pod.status.conditions, DISRUPTION_TARGET);
  if (condition?.status !== "True" || condition.reason === "TerminationByKubelet") return undefined;
  return condition.lastTransitionTime ?? pod.metadata.creationTimestamp;
}
