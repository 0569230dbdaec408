import type { Deployment, ReplicaSet } from "../../../api/generated/apps-v1.ts";
import { DEPLOYMENTS } from "../../../api/generated/apps-v1.ts";
import type { Draft } from "../../../api/object.ts";
import { controllerReference, isTerminating } from "../../../api/owners.ts";
import { boundsOf, byRevision, type Generations, oldestFirst, REVISION, revisionOf, sizeOf } from "./sizes.ts";
import { HASH_LABEL, hasTemplateOf, newReplicaSetName, templateHash } from "./template.ts";

const REVISION_HISTORY = "deployment.kubernetes.io/revision-history";
export const DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas";
export const MAX_REPLICAS = "deployment.kubernetes.io/max-replicas";
const NOT_INHERITED = new Set([
  REVISION,
  REVISION_HISTORY,
  DESIRED_REPLICAS,
  MAX_REPLICAS,
  "kubectl.kubernetes.io/last-applied-configuration",
  "deprecated.deployment.rollback.to",
]);
const MAX_HISTORY_LENGTH = 2000;

export function generationsOf(deployment: Deployment, replicaSets: readonly ReplicaSet[]): Generations {
  const sorted = replicaSets.toSorted(oldestFirst);
  const current = sorted.find((replicaSet) => hasTemplateOf(deployment, replicaSet));
  return { current, old: sorted.filter((replicaSet) => replicaSet !== current) };
}

export function newReplicaSet(deployment: Deployment, old: readonly ReplicaSet[], replicas: number): Draft<ReplicaSet> {
  const { selector, template, minReadySeconds } = deployment.spec;
  const hash = { [HASH_LABEL]: templateHash(deployment) };
  const labels = { ...template.metadata?.labels, ...hash };
  return {
    metadata: {
      namespace: deployment.metadata.namespace,
      name: newReplicaSetName(deployment),
      labels,
      annotations: { ...inherited(deployment), ...sizeAnnotations(deployment), [REVISION]: String(nextRevision(old)) },
      ownerReferences: [controllerReference(DEPLOYMENTS, deployment)],
    },
    spec: {
      replicas,
      minReadySeconds,
      selector: { ...selector, matchLabels: { ...selector?.matchLabels, ...hash } },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
  };
}

/** The current ReplicaSet as it should be. One that an undo has brought back takes the next revision. */
export function asCurrent(deployment: Deployment, replicaSet: ReplicaSet, old: readonly ReplicaSet[]): ReplicaSet {
  const annotations = { ...replicaSet.metadata.annotations, ...inherited(deployment) };
  const [was, next] = [revisionOf(replicaSet), nextRevision(old)];
  if (was < next) {
    annotations[REVISION] = String(next);
    if (was > 0) annotations[REVISION_HISTORY] = extendHistory(annotations[REVISION_HISTORY], was);
  }
  const spec = { ...replicaSet.spec, minReadySeconds: deployment.spec.minReadySeconds };
  return { ...replicaSet, metadata: { ...replicaSet.metadata, annotations }, spec };
}

/** The annotations note which size of the Deployment this was for: that is how a later scaling is noticed. */
export function resized(deployment: Deployment, replicaSet: ReplicaSet, replicas: number): ReplicaSet {
  const annotations = { ...replicaSet.metadata.annotations, ...sizeAnnotations(deployment) };
  return { ...replicaSet, metadata: { ...replicaSet.metadata, annotations }, spec: { ...replicaSet.spec, replicas } };
}

/** Old ReplicaSets past `revisionHistoryLimit` that surely have no pods. */
export function expiredHistory({ spec }: Deployment, old: readonly ReplicaSet[]): ReplicaSet[] {
  const history = old.filter((replicaSet) => !isTerminating(replicaSet)).sort(byRevision);
  return history.slice(0, Math.max(0, history.length - (spec.revisionHistoryLimit ?? Infinity))).filter(isEmptied);
}

export function isEmptied(replicaSet: ReplicaSet): boolean {
  const { metadata, status } = replicaSet;
  return (
    sizeOf(replicaSet) === 0 && status.replicas === 0 && (status.observedGeneration ?? 0) >= (metadata.generation ?? 0)
  );
}

function nextRevision(old: readonly ReplicaSet[]): bigint {
  const latest = old.toSorted(byRevision).at(-1);
  return latest === undefined ? 1n : revisionOf(latest) + 1n;
}

function extendHistory(history: string | undefined, revision: bigint): string {
  const text = history ? `${history},${revision}` : String(revision);
  if (text.length <= MAX_HISTORY_LENGTH) return text;
  return text.slice(text.indexOf(",", text.length - MAX_HISTORY_LENGTH - 1) + 1);
}

function inherited({ metadata }: Deployment): Record<string, string> {
  return Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(([key]) => !NOT_INHERITED.has(key)));
}

function sizeAnnotations(deployment: Deployment): Record<string, string> {
  return { [DESIRED_REPLICAS]: String(sizeOf(deployment)), [MAX_REPLICAS]: String(boundsOf(deployment).maxTotal) };
}
