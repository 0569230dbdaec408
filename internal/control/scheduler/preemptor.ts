import { PODS, type Pod } from "../../api/generated/core-v1.ts";
import { keyText } from "../../api/object.ts";
import { hasReason } from "../../api/status.ts";
import { formatTime } from "../../api/time.ts";
import type { InformerDeps } from "../../client/informer.ts";
import type { Placement } from "./framework.ts";
import { PREEMPTION_REASON } from "./plugins/preemption.ts";
import { priorityOf } from "./pod-info.ts";
import type { Reporter } from "./reporter.ts";
import type { SchedulerState } from "./state.ts";

interface PreemptorDeps extends InformerDeps {
  state: SchedulerState;
  reporter: Reporter;
}

/** Deletes the victims, each with its own grace period. Their going wakes the pod. It never rejects. */
export async function preempt(
  deps: PreemptorDeps,
  placement: Placement,
  victims: readonly Pod[],
  signal: AbortSignal,
): Promise<void> {
  const { state, reporter, log } = deps;
  const { pod, nodeName } = placement;
  // Lesser pods for which this node was held were not counted, and must look again.
  for (const other of state.nominations.podsOn(nodeName)) {
    if (priorityOf(other.pod) >= priorityOf(pod)) continue;
    state.nominate(other, "");
    reporter.nominationChanged(other.pod);
  }
  for (const victim of victims) state.nominations.setVictim(victim, true);
  const staying = new Set(victims.filter(({ metadata }) => !metadata.deletionTimestamp));
  try {
    for (const victim of staying) {
      if (await evict(deps, victim, pod, signal)) reporter.preempted(victim, placement);
      staying.delete(victim);
    }
  } catch (error) {
    if (signal.aborted) return;
    log.warn("cannot preempt pods", { pod: keyText(pod.metadata), node: nodeName, error });
    for (const victim of staying) state.nominations.setVictim(victim, false);
    state.queue.wake(pod, { afterError: true });
  }
}

/** Resolves with false if the victim had gone already. */
async function evict({ client, clock }: InformerDeps, victim: Pod, by: Pod, signal: AbortSignal): Promise<boolean> {
  const { uid, generation: observedGeneration } = victim.metadata;
  const message = `${by.spec.schedulerName}: preempting to accommodate a higher priority pod`;
  const target = { type: "DisruptionTarget", status: "True", reason: PREEMPTION_REASON, message, observedGeneration };
  // The UID spares a new pod of the same name.
  const body = {
    metadata: { uid },
    status: { conditions: [{ ...target, lastTransitionTime: formatTime(clock.nowMs()) }] },
  };
  try {
    await client.patch(PODS, victim.metadata, { type: "strategic", body }, { subresource: "status", signal });
    await client.delete(PODS, victim.metadata, { preconditions: { uid }, signal });
    return true;
  } catch (error) {
    if (hasReason(error, "NotFound")) return false;
    throw error;
  }
}
