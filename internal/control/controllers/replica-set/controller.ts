import { PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { controllerOf } from "../../../api/owners.ts";
import { hasReason } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import type { Result } from "../../../client/work-queue.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { Ages } from "../ages.ts";
import type { ControllerContext } from "../context.ts";
import { Family, type FamilyKinds } from "../ownership/family.ts";
import { PodControl } from "../ownership/pod-control.ts";
import { isActive } from "../ownership/pods.ts";
import { planPauseMs } from "./pause.ts";
import { planReplicas, planStatus, type ReplicaPlan, type Replicator } from "./plan.ts";

export interface ReplicatorKind<T> extends Omit<FamilyKinds<T, Pod>, "child"> {
  /** The source of its Events. */
  component: string;
}

/** Keeps the number of pods that a ReplicaSet or a ReplicationController asks for. */
export function runReplicator<T extends Replicator>(
  context: ControllerContext,
  kind: ReplicatorKind<T>,
  signal: AbortSignal,
): Promise<void> {
  const { clock } = context;
  const family = new Family<T, Pod>(context, { ...kind, child: PODS }, signal);
  const podControl = new PodControl(context, family, kind, signal);
  const [ages, agesOfFailed] = [new Ages(clock), new Ages(clock)];

  // During a rollout, the pods of the other ReplicaSets count towards how crowded a node is.
  const podsOfSiblings = (owner: T): Pod[] => {
    const parent = controllerOf(owner)?.uid;
    if (parent === undefined) return [];
    return family.owners
      .list(owner.metadata.namespace)
      .filter((other) => other.metadata.uid !== owner.metadata.uid && controllerOf(other)?.uid === parent)
      .flatMap((sibling) => family.childrenOf(sibling));
  };

  const reconcile = async (owner: T): Promise<Result | undefined> => {
    // Pods to adopt may have been made a moment before their owner.
    const claimed = await family.claim(owner, { fresh: owner.status.observedGeneration === undefined });
    if (claimed === undefined) return;
    const pods = claimed.filter(isActive);
    const key = keyText(owner.metadata);
    const wanted = planReplicas(owner, pods, () => podsOfSiblings(owner), clock.nowMs());
    const pauseMs = wanted.kind === "create" ? planPauseMs(owner.spec.replicas ?? 1, claimed, agesOfFailed.of(key)) : 0;
    if (pauseMs > 0) family.queue.addAfter(key, pauseMs);
    const plan: ReplicaPlan = pauseMs > 0 ? { kind: "keep" } : wanted;
    if (plan.kind !== "keep" && !(await family.isCurrent(owner))) return;
    let failure: { reason: string; message: string; error: unknown } | undefined;
    try {
      if (plan.kind === "create") {
        await podControl.create(owner, Array(plan.count).fill({ template: owner.spec.template }), claimed);
      }
      if (plan.kind === "delete") await podControl.delete(owner, plan.pods);
    } catch (error) {
      if (hasReason(error, "AlreadyExists")) throw error;
      failure = { reason: plan.kind === "create" ? "FailedCreate" : "FailedDelete", message: messageOf(error), error };
    }
    const ageOf = ages.of(key);
    const { status, requeueAfterMs } = planStatus(owner, pods, { failure, ageOf, now: formatTime(clock.nowMs()) });
    if (!semanticEqual(status, owner.status)) await family.updateStatus({ ...owner, status });
    if (failure !== undefined) {
      if (requeueAfterMs !== undefined) family.queue.addAfter(key, requeueAfterMs);
      throw failure.error;
    }
    return { requeueAfterMs };
  };

  return family.run(reconcile, (key) => {
    ages.forget(key);
    agesOfFailed.forget(key);
    podControl.forget(key);
  });
}
