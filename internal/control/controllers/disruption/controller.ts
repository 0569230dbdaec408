import { PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { POD_DISRUPTION_BUDGETS, type PodDisruptionBudget } from "../../../api/generated/policy-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { formatSelector, matchesSelector } from "../../../api/labels.ts";
import { keyText } from "../../../api/object.ts";
import { controllerOf } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { EventRecorder, type Occurrence, referenceTo } from "../../../client/event-recorder.ts";
import { allSynced } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { Ages } from "../ages.ts";
import type { ControllerContext } from "../context.ts";
import { DeadReferenceError } from "../references.ts";
import { readScale } from "./owners.ts";
import { needsScale, planBudget, planFailedBudget } from "./plan.ts";

/** Counts how many of each PodDisruptionBudget's pods may be evicted. The eviction API spends that count. */
export async function runDisruptionBudgets(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock, informers, inventory } = context;
  const budgets = informers.of(POD_DISRUPTION_BUDGETS);
  const pods = informers.of(PODS);
  const queue = new WorkQueue(context);
  const ages = new Ages(clock);
  const events = new EventRecorder(context, { component: "controllermanager" }, signal);
  const ownerUids = new Map<string, Set<string>>();

  const wake = (namespace: string | undefined, isAffected: (budget: PodDisruptionBudget) => boolean): void => {
    for (const budget of budgets.list(namespace ?? "")) if (isAffected(budget)) queue.add(keyText(budget.metadata));
  };
  // The version in the write keeps it from undoing an eviction that was granted since this copy.
  // The newer version then wakes the budget again.
  const report = async (budget: PodDisruptionBudget, status: PodDisruptionBudget["status"], notes: Occurrence[]) => {
    if (semanticEqual(status, budget.status)) return;
    const write = client.update(POD_DISRUPTION_BUDGETS, { ...budget, status }, { subresource: "status", signal });
    if (!(await ignoring("Conflict", write))) return;
    for (const note of notes) events.record(referenceTo(POD_DISRUPTION_BUDGETS, budget), note);
  };
  const scaleOf = async (budget: PodDisruptionBudget, selected: Pod[]): Promise<number | undefined> => {
    const consulted = new Set<string>();
    ownerUids.set(keyText(budget.metadata), consulted);
    try {
      return needsScale(budget) ? await readScale(context, selected, consulted, signal) : 0;
    } catch (error) {
      const message = `Failed to calculate the number of expected pods: ${messageOf(error)}`;
      const status = planFailedBudget(budget, messageOf(error), formatTime(clock.nowMs()));
      await report(budget, status, [{ type: "Warning", reason: "CalculateExpectedPodCountFailed", message }]);
      if (error instanceof DeadReferenceError) return undefined;
      throw error;
    }
  };

  await allSynced([budgets, pods], signal);
  budgets.subscribe(({ object }) => queue.add(keyText(object.metadata)));
  pods.subscribe(({ old, object }) =>
    wake(object.metadata.namespace, (budget) => selects(budget, object) || selects(budget, old ?? object)),
  );
  inventory.subscribe((_resource, { object: { metadata } }) =>
    wake(metadata.namespace, (budget) => ownerUids.get(keyText(budget.metadata))?.has(metadata.uid) === true),
  );
  inventory.onKindsChanged(() => {
    for (const { metadata } of budgets.list()) queue.add(keyText(metadata));
  });
  await queue.run(async (key): Promise<Result | undefined> => {
    const budget = budgets.get(key);
    if (budget === undefined) {
      ownerUids.delete(key);
      return void ages.forget(key);
    }
    const selected = pods.list(budget.metadata.namespace).filter((pod) => selects(budget, pod));
    const scale = await scaleOf(budget, selected);
    if (scale === undefined) return;
    const plan = planBudget(budget, { pods: selected, scale }, { now: formatTime(clock.nowMs()), ageOf: ages.of(key) });
    await report(budget, plan.status, notesOn(budget, selected));
    for (const pod of plan.undeleted) {
      const message = `Pod was expected by PDB ${key} to be deleted but it wasn't`;
      events.record(referenceTo(PODS, pod), { type: "Warning", reason: "NotDeleted", message });
    }
    return { requeueAfterMs: plan.requeueAfterMs };
  }, signal);
}

function selects({ spec }: PodDisruptionBudget, { metadata }: Pod): boolean {
  return matchesSelector(spec.selector, metadata.labels);
}

function notesOn(budget: PodDisruptionBudget, pods: readonly Pod[]): Occurrence[] {
  if (pods.length === 0) return [{ type: "Normal", reason: "NoPods", message: "No matching pods found" }];
  if (!needsScale(budget) || pods.every(controllerOf)) return [];
  const message =
    `Pods selected by this PodDisruptionBudget (selector: ${formatSelector(budget.spec.selector ?? {})}) were found ` +
    "to be unmanaged, so they are not among the expected pods. To count them, give spec.minAvailable as a whole number.";
  return [{ type: "Warning", reason: "UnmanagedPods", message }];
}
