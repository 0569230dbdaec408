import { withCondition } from "../../../api/conditions.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import type { PodDisruptionBudget, PodDisruptionBudgetStatus } from "../../../api/generated/policy-v1.ts";
import { own } from "../../../api/json.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodReady } from "../../../api/pod.ts";
import type { AgeOf } from "../ages.ts";
import { DELETION_TIMEOUT_MS } from "./stale-conditions.ts";

const CONDITION = "DisruptionAllowed";

export interface BudgetPlan {
  status: PodDisruptionBudgetStatus;
  /** Pods whose eviction was granted, and which were not deleted in time. */
  undeleted: Pod[];
  requeueAfterMs: number | undefined;
}

/** Whether the budget is measured against what the pods' owners ask for, and not against the pods that exist. */
export function needsScale({ spec }: PodDisruptionBudget): boolean {
  return spec.maxUnavailable !== undefined || typeof spec.minAvailable === "string";
}

/** `scale` is the sum of the replicas that the owners of the selected pods ask for. */
export function planBudget(
  budget: PodDisruptionBudget,
  { pods, scale }: { pods: readonly Pod[]; scale: number },
  { now, ageOf }: { now: string; ageOf: AgeOf },
): BudgetPlan {
  const { minAvailable, maxUnavailable } = budget.spec;
  const expectedPods = needsScale(budget) ? scale : minAvailable === undefined ? 0 : pods.length;
  const desiredHealthy =
    maxUnavailable === undefined
      ? countOf(minAvailable ?? 0, expectedPods)
      : Math.max(0, expectedPods - countOf(maxUnavailable, expectedPods));

  const staying = pods.filter((pod) => !isTerminating(pod));
  const granted = staying.flatMap((pod) => {
    const time = own(budget.status.disruptedPods, pod.metadata.name);
    return time === undefined ? [] : { pod, time, leftMs: DELETION_TIMEOUT_MS - ageOf(time) };
  });
  const pending = granted.filter(({ leftMs }) => leftMs > 0);
  const disruptedPods = Object.fromEntries(pending.map(({ pod, time }) => [pod.metadata.name, time]));
  const currentHealthy = staying.filter((pod) => isPodReady(pod) && !own(disruptedPods, pod.metadata.name)).length;
  const disruptionsAllowed = expectedPods > 0 ? Math.max(0, currentHealthy - desiredHealthy) : 0;

  const observedGeneration = budget.metadata.generation;
  const verdict =
    disruptionsAllowed > 0
      ? { status: "True", reason: "SufficientPods" }
      : { status: "False", reason: "InsufficientPods" };
  const condition = { type: CONDITION, ...verdict, message: "", observedGeneration };
  return {
    status: {
      observedGeneration,
      disruptedPods: pending.length > 0 ? disruptedPods : undefined,
      disruptionsAllowed,
      currentHealthy,
      desiredHealthy,
      expectedPods,
      conditions: withCondition(budget.status.conditions, condition, now),
    },
    undeleted: granted.filter(({ leftMs }) => leftMs <= 0).map(({ pod }) => pod),
    requeueAfterMs: pending.length > 0 ? Math.min(...pending.map(({ leftMs }) => leftMs)) : undefined,
  };
}

/** A budget that cannot be counted allows nothing. */
export function planFailedBudget({ status }: PodDisruptionBudget, message: string, now: string): BudgetPlan["status"] {
  const { observedGeneration } = status;
  const condition = { type: CONDITION, status: "False", reason: "SyncFailed", message, observedGeneration };
  return { ...status, disruptionsAllowed: 0, conditions: withCondition(status.conditions, condition, now) };
}

function countOf(amount: number | string, total: number): number {
  return typeof amount === "string" ? Math.ceil((Number.parseInt(amount, 10) * total) / 100) : amount;
}
