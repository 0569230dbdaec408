import { withCondition } from "../../../api/conditions.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import type { DeleteOptions } from "../../../api/generated/meta-v1.ts";
import { type Eviction, POD_DISRUPTION_BUDGETS, type PodDisruptionBudget } from "../../../api/generated/policy-v1.ts";
import { matchesSelector } from "../../../api/labels.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { badRequestError, hasReason, StatusError } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";
import type { ActionSubresource, Target } from "../../apiserver/registry/strategy.ts";
import { budgetRefusal, isFreeToEvict, spendBudget } from "./disruption-budget.ts";
import { requirePreconditions } from "./preconditions.ts";

const MAX_ATTEMPTS = 20;

/** A deletion that the pod's disruption budget may refuse. */
export const podEviction: ActionSubresource<Pod, Eviction> = {
  type: "action",
  formerApiVersion: "policy/v1beta1",
  async create({ metadata, deleteOptions = {} }, target, context) {
    if (metadata.name !== target.key.name) {
      throw badRequestError("the Eviction's metadata.name must be the pod's name in the URL");
    }
    const options = context.dryRun ? { dryRun: ["All"], ...deleteOptions } : deleteOptions;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      if (await tryEviction(target, options, context)) return;
    }
    throw budgetRefusal("The pod or its disruption budget keeps changing.", 10);
  },
};

/** Resolves with false if the pod or its budget changed after they were read, so that the decision is void. */
async function tryEviction(target: Target<Pod>, options: DeleteOptions, context: RequestContext): Promise<boolean> {
  const pod = await target.get();
  requirePreconditions(pod, options.preconditions, "Pod");
  const isGone = isPodFinished(pod) || isTerminating(pod);
  const budget = isGone || pod.status.phase === "Pending" ? undefined : findBudget(pod, context);
  const costs = budget !== undefined && !isFreeToEvict(pod, budget);
  if (costs && !(await isUncontested(spend(budget, pod, options, context)))) return false;
  // A pod that is free to go only because it is not ready yet must not have become ready since.
  const dependsOnState = !isGone && !costs && (budget !== undefined || pod.status.phase === "Pending");
  if (!dependsOnState) return markAndDelete(target, options, context).then(() => true);
  const preconditions = { ...options.preconditions, resourceVersion: pod.metadata.resourceVersion };
  return isUncontested(markAndDelete(target, { ...options, preconditions }, context));
}

async function isUncontested(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (hasReason(error, "Conflict")) return false;
    throw error;
  }
}

function findBudget({ metadata }: Pod, { cluster }: RequestContext): PodDisruptionBudget | undefined {
  const budgets = cluster.cached(POD_DISRUPTION_BUDGETS).list(metadata.namespace);
  const [budget, other] = budgets.filter(({ spec }) => matchesSelector(spec.selector, metadata.labels));
  if (budget === undefined || other === undefined) return budget;
  const names = `${budget.metadata.name} and ${other.metadata.name}`;
  throw new StatusError(500, "", `This pod has more than one PodDisruptionBudget (${names}): make only one select it.`);
}

async function spend(budget: PodDisruptionBudget, pod: Pod, options: DeleteOptions, context: RequestContext) {
  const { cluster, signal } = context;
  const spent = spendBudget(budget, pod.metadata.name, formatTime(cluster.clock.nowMs()));
  if (!options.dryRun) await cluster.client.update(POD_DISRUPTION_BUDGETS, spent, { subresource: "status", signal });
}

async function markAndDelete(target: Target<Pod>, options: DeleteOptions, { cluster }: RequestContext): Promise<void> {
  if (options.dryRun) return target.delete(options);
  const { preconditions } = options;
  const marked = await target.modify((pod) => {
    requirePreconditions(pod, preconditions);
    const message = "Eviction API: evicting";
    const condition = { type: "DisruptionTarget", status: "True", reason: "EvictionByEvictionAPI", message };
    pod.status.conditions = withCondition(pod.status.conditions, condition, formatTime(cluster.clock.nowMs()));
  });
  // The mark itself made a new version.
  const resourceVersion = preconditions?.resourceVersion && marked.metadata.resourceVersion;
  await target.delete({ ...options, preconditions: { uid: marked.metadata.uid, resourceVersion } });
}
