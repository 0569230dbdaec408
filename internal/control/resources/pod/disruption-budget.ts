import { withCondition } from "../../../api/conditions.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import type { PodDisruptionBudget } from "../../../api/generated/policy-v1.ts";
import { isPodReady } from "../../../api/pod.ts";
import { forbiddenError, StatusError } from "../../../api/status.ts";

// Bounds the budget's size while its controller lags.
const MAX_UNCONFIRMED_EVICTIONS = 2000;

/** A pod that is not ready counts for nothing in the budget, but may be needed while the others are too few. */
export function isFreeToEvict(pod: Pod, { spec, status }: PodDisruptionBudget): boolean {
  if (isPodReady(pod)) return false;
  if (spec.unhealthyPodEvictionPolicy === "AlwaysAllow") return true;
  return status.desiredHealthy > 0 && status.currentHealthy >= status.desiredHealthy;
}

/** The budget after one more eviction. Throws if it has none left. */
export function spendBudget(budget: PodDisruptionBudget, podName: string, now: string): PodDisruptionBudget {
  const { name, generation = 0 } = budget.metadata;
  const {
    observedGeneration = 0,
    disruptionsAllowed,
    disruptedPods = {},
    desiredHealthy,
    currentHealthy,
  } = budget.status;
  const refuse = (why: string) => forbiddenError({ group: "policy", plural: "poddisruptionbudget" }, name, why);
  if (observedGeneration < generation)
    throw budgetRefusal(`The disruption budget ${name} has not been counted yet.`, 10);
  if (disruptionsAllowed < 0) throw refuse("its status.disruptionsAllowed is negative");
  if (Object.keys(disruptedPods).length > MAX_UNCONFIRMED_EVICTIONS) {
    throw refuse("too many evictions wait for its controller to confirm them");
  }
  if (disruptionsAllowed === 0) {
    throw budgetRefusal(
      `The disruption budget ${name} needs ${desiredHealthy} healthy pods and has ${currentHealthy} currently`,
    );
  }
  const status = { ...budget.status, disruptionsAllowed: disruptionsAllowed - 1 };
  status.disruptedPods = { ...disruptedPods, [podName]: now };
  if (status.disruptionsAllowed === 0) {
    const exhausted = { type: "DisruptionAllowed", status: "False", reason: "InsufficientPods", message: "" };
    status.conditions = withCondition(status.conditions, { ...exhausted, observedGeneration }, now);
  }
  return { ...budget, status };
}

/** Tools that drain nodes match on this message and on the cause's reason. */
export function budgetRefusal(why: string, retryAfterSeconds?: number): StatusError {
  const message = "Cannot evict pod as it would violate the pod's disruption budget.";
  const causes = [{ reason: "DisruptionBudget", message: why }];
  return new StatusError(429, "TooManyRequests", message, { causes, retryAfterSeconds });
}
