import type { ControllerRevision } from "../../../api/generated/apps-v1.ts";
import type { PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import type { LabelSelector } from "../../../api/generated/meta-v1.ts";
import { compareBytes, semanticEqual } from "../../../api/json.ts";
import type { Draft, KubeObject, Resource } from "../../../api/object.ts";
import { controllerReference, isTerminating } from "../../../api/owners.ts";
import { revisionData, templateOf } from "./revision-data.ts";

/** On a pod, it names the revision that the pod was made from. */
export const REVISION_LABEL = "controller-revision-hash";

/** What a StatefulSet and a DaemonSet have in common. */
export interface Versioned extends KubeObject {
  spec: { selector?: LabelSelector | null; template: PodTemplateSpec; revisionHistoryLimit?: number };
  status: { collisionCount?: number };
}

export interface HistoryKind<Owner> {
  owner: Resource<Owner>;
  /** The label of a revision that holds its hash. */
  hashLabel: string;
}

export type RevisionPlan =
  | { kind: "keep"; revision: ControllerRevision }
  | { kind: "renumber"; revision: ControllerRevision }
  | { kind: "create"; revision: Draft<ControllerRevision> & { metadata: { name: string } } };

const MAX_STEM_LENGTH = 223;

/** Makes the owner's template its newest revision. One that an undo has brought back takes the next number. */
export function planRevision<Owner extends Versioned>(
  kind: HistoryKind<Owner>,
  owner: Owner,
  revisions: readonly ControllerRevision[],
): RevisionPlan {
  const sorted = revisions.toSorted(oldestFirst);
  const found = sorted.findLast((revision) => hasTemplateOf(owner, revision));
  const next = (sorted.at(-1)?.revision ?? 0) + 1;
  if (found !== undefined) {
    if (found === sorted.at(-1)) return { kind: "keep", revision: found };
    return { kind: "renumber", revision: { ...found, revision: next } };
  }
  const { data, hash } = revisionData(owner.spec.template, owner.status.collisionCount ?? 0);
  const metadata = {
    namespace: owner.metadata.namespace,
    name: `${owner.metadata.name.slice(0, MAX_STEM_LENGTH).replace(/\.$/, "")}-${hash}`,
    labels: { ...owner.spec.template.metadata?.labels, [kind.hashLabel]: hash },
    annotations: owner.metadata.annotations,
    ownerReferences: [controllerReference(kind.owner, owner)],
  };
  return { kind: "create", revision: { metadata, data, revision: next } };
}

/** By content and never by hash, so that revisions which upstream made are recognised. */
export function hasTemplateOf(owner: Versioned, revision: ControllerRevision): boolean {
  return semanticEqual(owner.spec.template, templateOf(revision));
}

/** The oldest of those past `revisionHistoryLimit` that nothing uses. */
export function expiredRevisions(
  { spec }: Versioned,
  old: readonly ControllerRevision[],
  isUsed: (revision: ControllerRevision) => boolean = () => false,
): ControllerRevision[] {
  const history = old.filter((revision) => !isTerminating(revision)).sort(oldestFirst);
  const excess = Math.max(0, history.length - (spec.revisionHistoryLimit ?? Infinity));
  return history.filter((revision) => !isUsed(revision)).slice(0, excess);
}

function oldestFirst(a: ControllerRevision, b: ControllerRevision): number {
  return (
    a.revision - b.revision ||
    compareBytes(a.metadata.creationTimestamp, b.metadata.creationTimestamp) ||
    compareBytes(a.metadata.name, b.metadata.name)
  );
}
