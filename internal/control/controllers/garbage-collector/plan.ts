import type { OwnerReference } from "../../../api/generated/meta-v1.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { FOREGROUND_FINALIZER, isTerminating, ORPHAN_FINALIZER } from "../../../api/owners.ts";
import { ownersOf } from "../ownership/owner-references.ts";

export interface Item {
  resource: Resource;
  object: KubeObject;
}

/** `waiting` is being deleted in the foreground. `unknown` could not be looked up, and may well exist. */
export type OwnerState = "present" | "waiting" | "absent" | "unknown";

export type Plan =
  | { kind: "keep" }
  | { kind: "setOwners"; ownerReferences: OwnerReference[] }
  | { kind: "delete"; propagationPolicy: "Background" | "Foreground" | "Orphan" };

/** What becomes of an object, given the state of each of its owners by uid. */
export function planCollection(
  { resource, object }: Item,
  states: ReadonlyMap<string, OwnerState>,
  dependents: readonly KubeObject[],
): Plan {
  const owners = ownersOf(object);
  const stateOf = ({ uid }: OwnerReference): OwnerState => states.get(uid) ?? "unknown";
  const holding = owners.filter((owner) => ["present", "unknown"].includes(stateOf(owner)));
  if (holding.length === owners.length) return { kind: "keep" };
  if (holding.length > 0) return { kind: "setOwners", ownerReferences: holding };

  // The cache may not have its dependents yet. Pods are spared the doubt, being many and seldom owners.
  const mayHaveDependents = dependents.length > 0 || resource.kind !== "Pod";
  if (mayHaveDependents && owners.some((owner) => stateOf(owner) === "waiting")) {
    // In a cycle of owners, each would wait for the next for ever.
    const mayBeCycle = dependents.some((other) => isWaiting(other) || states.get(other.metadata.uid) === "waiting");
    if (mayBeCycle && owners.some(({ blockOwnerDeletion }) => blockOwnerDeletion)) {
      return { kind: "setOwners", ownerReferences: owners.map((owner) => ({ ...owner, blockOwnerDeletion: false })) };
    }
    return { kind: "delete", propagationPolicy: "Foreground" };
  }
  if (hasFinalizer(object, ORPHAN_FINALIZER)) return { kind: "delete", propagationPolicy: "Orphan" };
  return {
    kind: "delete",
    propagationPolicy: hasFinalizer(object, FOREGROUND_FINALIZER) ? "Foreground" : "Background",
  };
}

/** `found` is what has the reference's name now. */
export function stateOfOwner(reference: OwnerReference, found: KubeObject | undefined): OwnerState {
  if (found?.metadata.uid !== reference.uid) return "absent";
  return isWaiting(found) ? "waiting" : "present";
}

export function isWaiting(object: KubeObject): boolean {
  return isTerminating(object) && hasFinalizer(object, FOREGROUND_FINALIZER);
}

export function isOrphaning(object: KubeObject): boolean {
  return isTerminating(object) && hasFinalizer(object, ORPHAN_FINALIZER);
}

/** The dependent's reference to the owner. An owner in a namespace has no dependents outside it. */
export function referenceFrom(dependent: KubeObject, { metadata }: KubeObject): OwnerReference | undefined {
  if (metadata.namespace && metadata.namespace !== dependent.metadata.namespace) return undefined;
  return ownersOf(dependent).find(({ uid }) => uid === metadata.uid);
}

export function blocks(dependent: KubeObject, owner: KubeObject): boolean {
  return dependent.metadata.uid !== owner.metadata.uid && referenceFrom(dependent, owner)?.blockOwnerDeletion === true;
}

function hasFinalizer({ metadata }: KubeObject, finalizer: string): boolean {
  return metadata.finalizers?.includes(finalizer) === true;
}
