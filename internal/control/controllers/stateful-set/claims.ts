import { STATEFUL_SETS, type StatefulSet } from "../../../api/generated/apps-v1.ts";
import { type PersistentVolumeClaim, PODS, type Pod } from "../../../api/generated/core-v1.ts";
import type { OwnerReference } from "../../../api/generated/meta-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import type { Draft } from "../../../api/object.ts";
import { controllerReference } from "../../../api/owners.ts";
import { ownersOf } from "../ownership/owner-references.ts";
import { claimNameOf, isWanted, podNameOf } from "./identity.ts";

export function newClaim(
  set: StatefulSet,
  template: PersistentVolumeClaim,
  ordinal: number,
): Draft<PersistentVolumeClaim> {
  const { labels, annotations, finalizers } = template.metadata;
  const goesWithSet = set.spec.persistentVolumeClaimRetentionPolicy?.whenDeleted === "Delete";
  const metadata = {
    namespace: set.metadata.namespace,
    name: claimNameOf(set, template, ordinal),
    labels: { ...labels, ...set.spec.selector?.matchLabels },
    annotations,
    finalizers,
    ownerReferences: [...ownersOf(template), ...(goesWithSet ? [controllerReference(STATEFUL_SETS, set)] : [])],
  };
  return { metadata, spec: template.spec };
}

export interface OwnersPlan {
  /** Undefined where they are right already. */
  ownerReferences?: OwnerReference[];
  /** Something else controls the claim, so the policy does not apply. */
  isContested: boolean;
}

/** The garbage collector carries out the retention policy: a claim is owned by whatever it should go with. */
export function planClaimOwners(set: StatefulSet, ordinal: number, pod: Pod, claim: PersistentVolumeClaim): OwnersPlan {
  const { whenDeleted, whenScaled } = set.spec.persistentVolumeClaimRetentionPolicy ?? {};
  const [ofSet, ofPod] = [controllerReference(STATEFUL_SETS, set), controllerReference(PODS, pod)];
  const existing = ownersOf(claim);
  const others = existing.filter(({ uid }) => uid !== ofSet.uid && uid !== ofPod.uid);
  // It belongs to an earlier set or pod of the same name, and goes with that.
  if (others.some(({ kind, name }) => [ofSet, ofPod].some((own) => own.kind === kind && own.name === name))) {
    return { isContested: false };
  }
  const owner =
    whenScaled === "Delete" && !isWanted(set, ordinal) ? ofPod : whenDeleted === "Delete" ? ofSet : undefined;
  const isContested = owner !== undefined && others.some(({ controller }) => controller);
  const wanted = owner === undefined || isContested ? [] : [owner];
  const isRight = semanticEqual(
    existing.filter((reference) => !others.includes(reference)),
    wanted,
  );
  return { ownerReferences: isRight ? undefined : [...others, ...wanted], isContested };
}

/** Whether the claim is about to go with the ordinal's last pod. The next pod then waits for a claim of its own. */
export function goesWithFormerPod(set: StatefulSet, ordinal: number, claim: PersistentVolumeClaim): boolean {
  return ownersOf(claim).some(({ kind, name }) => kind === PODS.kind && name === podNameOf(set, ordinal));
}
