import { type ControllerRevision, DAEMON_SETS, type DaemonSet } from "../../../api/generated/apps-v1.ts";
import { NODES, type Node, PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { type KubeObject, keyText } from "../../../api/object.ts";
import { allEnded } from "../../../lifecycle/run.ts";
import { Ages } from "../ages.ts";
import type { ControllerContext } from "../context.ts";
import { History, type Revisions } from "../history/history.ts";
import { expiredRevisions, hasTemplateOf, REVISION_LABEL } from "../history/plan.ts";
import { availabilityOf } from "../ownership/availability.ts";
import { Family } from "../ownership/family.ts";
import { PodControl } from "../ownership/pod-control.ts";
import { Failures } from "./failures.ts";
import { GENERATION_LABEL, nodeNameOf, templateForNode, templateGenerationOf } from "./placement.ts";
import { type Observed, planPods, planStatus, survey } from "./plan.ts";

const KINDS = {
  owner: DAEMON_SETS,
  child: PODS,
  selectorOf: ({ spec }: DaemonSet) => spec.selector ?? {},
  hashLabel: REVISION_LABEL,
  component: "daemonset-controller",
};

/** Keeps one pod of a DaemonSet on each node that it selects. */
export async function runDaemonSets(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const family = new Family<DaemonSet, Pod>(context, KINDS, signal);
  const history = new History(context, KINDS, family.queue, signal);
  const podControl = new PodControl(context, family, KINDS, signal);
  const nodes = context.informers.of(NODES);
  const ages = new Ages(context.clock);
  const failures = new Map<string, Failures>();

  const mayClear = (set: DaemonSet, pod: Pod): boolean => {
    const [key, nodeName = ""] = [keyText(set.metadata), nodeNameOf(pod)];
    const where = `daemon pod ${keyText(pod.metadata)} on node ${nodeName}`;
    const ofSet = failures.get(key) ?? new Failures(context.clock);
    failures.set(key, ofSet);
    const waitMs = ofSet.admit(nodeName);
    if (waitMs > 0) {
      family.queue.addAfter(key, waitMs);
    } else if (pod.status.phase === "Failed") {
      podControl.record(set, {
        type: "Warning",
        reason: "FailedDaemonPod",
        message: `Found failed ${where}, will try to kill it`,
      });
    } else {
      podControl.record(set, {
        type: "Normal",
        reason: "SucceededDaemonPod",
        message: `Found succeeded ${where}, will try to delete it`,
      });
    }
    return waitMs === 0;
  };

  const act = async (set: DaemonSet, observed: Observed, pods: Pod[], { newest, others }: Revisions): Promise<void> => {
    const plan = planPods(set, observed);
    const used = new Set(pods.map(hashOf));
    const expired = expiredRevisions(set, others, (revision) => used.has(hashOf(revision)));
    const hasWork = [plan.create, plan.delete, plan.finished, expired].some(({ length }) => length > 0);
    if (!hasWork || !(await family.isCurrent(set))) return;
    await podControl.delete(set, [...plan.delete, ...plan.finished.filter((pod) => mayClear(set, pod))]);
    await history.delete(set, expired);
    const wanted = plan.create.map((slot) => ({ slot, template: templateForNode(set, hashOf(newest), slot) }));
    await podControl.create(set, wanted, pods);
  };

  const reconcile = async (set: DaemonSet): Promise<undefined> => {
    const key = keyText(set.metadata);
    const revisions = await history.record(set);
    if (revisions === undefined) return;
    const pods = await family.claim(set, { fresh: set.status.observedGeneration === undefined });
    if (pods === undefined) return;
    const { isAvailable, requeueAfterMs } = availabilityOf(pods, set.spec.minReadySeconds, ages.of(key));
    if (requeueAfterMs !== undefined) family.queue.addAfter(key, requeueAfterMs);
    const observed = {
      ...survey(set, nodes.list(), pods),
      isUpdated: updatedBy(set, [revisions.newest, ...revisions.others]),
      isAvailable,
    };
    const status = planStatus(set, observed);
    const reports = semanticEqual(status, set.status) ? [] : [family.updateStatus({ ...set, status })];
    await allEnded<unknown>([...reports, act(set, observed, pods, revisions)]);
  };

  await Promise.all([history.family.watchChildren(), nodes.synced(signal)]);
  nodes.subscribe(({ old, current }) => {
    if (old && current && semanticEqual(placementFacts(old), placementFacts(current))) return;
    for (const { metadata } of family.owners.list()) family.queue.add(keyText(metadata));
  });
  await family.run(reconcile, (key) => {
    for (const memory of [ages, podControl, history.family]) memory.forget(key);
    failures.delete(key);
  });
}

function hashOf({ metadata }: KubeObject): string {
  return metadata.labels?.[REVISION_LABEL] ?? "";
}

function updatedBy(set: DaemonSet, revisions: readonly ControllerRevision[]): (pod: Pod) => boolean {
  const hashes = new Set(revisions.filter((revision) => hasTemplateOf(set, revision)).map(hashOf));
  const generation = templateGenerationOf(set);
  return (pod) =>
    hashes.has(hashOf(pod)) || (generation !== undefined && pod.metadata.labels?.[GENERATION_LABEL] === generation);
}

function placementFacts({ metadata, spec }: Node): unknown {
  return [metadata.labels, spec.taints];
}
