import { STATEFUL_SETS, type StatefulSet } from "../../../api/generated/apps-v1.ts";
import { type PersistentVolumeClaim, PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { allEnded } from "../../../lifecycle/run.ts";
import { Ages } from "../ages.ts";
import type { ControllerContext } from "../context.ts";
import { History } from "../history/history.ts";
import { expiredRevisions } from "../history/plan.ts";
import { templateOf } from "../history/revision-data.ts";
import { availabilityOf } from "../ownership/availability.ts";
import { Family } from "../ownership/family.ts";
import { startSlowly } from "../ownership/pods.ts";
import { unlessNamespaceIsGoing } from "../refusals.ts";
import { newPod, ordinalOf, revisionOf } from "./identity.ts";
import { Members } from "./members.ts";
import { planPods, planStatus } from "./plan.ts";

const KINDS = {
  owner: STATEFUL_SETS,
  child: PODS,
  selectorOf: ({ spec }: StatefulSet) => spec.selector ?? {},
  isMember: (set: StatefulSet, pod: Pod) => ordinalOf(set, pod) !== undefined,
  hashLabel: "controller.kubernetes.io/hash",
};

/** Keeps one pod, with its claims, for each ordinal of a StatefulSet. */
export async function runStatefulSets(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const family = new Family<StatefulSet, Pod>(context, KINDS, signal);
  const history = new History(context, KINDS, family.queue, signal);
  const members = new Members(context, family, signal);
  const ages = new Ages(context.clock);

  const reconcile = async (cached: StatefulSet): Promise<undefined> => {
    let set = cached;
    const key = keyText(set.metadata);
    const revisions = await history.record(set);
    if (revisions === undefined) return;
    const claimed = await family.claim(set, { fresh: set.status.observedGeneration === undefined });
    if (claimed === undefined) return;
    const { newest, others } = revisions;
    const current = others.find((it) => it.metadata.name === set.status.currentRevision && templateOf(it)) ?? newest;
    const { isAvailable, requeueAfterMs } = availabilityOf(claimed, set.spec.minReadySeconds, ages.of(key));
    if (requeueAfterMs !== undefined) family.queue.addAfter(key, requeueAfterMs);
    const pods = new Map(claimed.map((pod) => [ordinalOf(set, pod) ?? 0, pod]));
    const observed = {
      pods,
      currentRevision: current.metadata.name,
      updateRevision: newest.metadata.name,
      isAvailable,
    };

    // The status goes first: it says which revision a pod below the partition comes back with.
    const status = planStatus(set, observed);
    if (!semanticEqual(status, set.status)) set = await family.updateStatus({ ...set, status });
    if (isTerminating(set)) return;

    const plan = planPods(set, observed);
    const repairs = [...pods].flatMap(([ordinal, pod]) => members.repairsOf(set, ordinal, pod));
    const used = new Set([current.metadata.name, ...claimed.map(revisionOf)]);
    const unused = others.filter(({ metadata }) => !used.has(metadata.name));
    const expired = expiredRevisions(set, unused);
    const hasWork = [plan.create, plan.delete, repairs, expired].some(({ length }) => length > 0);
    if (!hasWork || !(await family.isLatest(set))) return;
    // A claim that should go with its pod is handed to it before that pod is deleted.
    await unlessNamespaceIsGoing(startSlowly(repairs, (repair) => repair()));
    await allEnded(plan.delete.map((pod) => members.delete(set, pod)));
    await history.delete(set, expired);
    const create = ({ ordinal, revision }: { ordinal: number; revision: string }): Promise<void> => {
      const template = templateOf(revision === newest.metadata.name ? newest : current) ?? set.spec.template;
      return members.create(set, ordinal, newPod(set, ordinal, revision, template));
    };
    await unlessNamespaceIsGoing(startSlowly(plan.create, create));
  };

  const wakeSetsOf = ({ metadata: { namespace, name } }: PersistentVolumeClaim): void => {
    for (const { metadata, spec } of family.owners.list(namespace)) {
      const isIts = spec.volumeClaimTemplates?.some((it) => name.startsWith(`${it.metadata.name}-${metadata.name}-`));
      if (isIts) family.queue.add(keyText(metadata));
    }
  };

  await Promise.all([history.family.watchChildren(), members.claims.synced(signal)]);
  members.claims.subscribe(({ object }) => wakeSetsOf(object));
  await family.run(reconcile, (key) => {
    ages.forget(key);
    history.family.forget(key);
  });
}
