import type { CrossVersionObjectReference } from "../../api/generated/autoscaling-v2.ts";
import { parseApiVersion, type Resource } from "../../api/object.ts";
import type { Inventory } from "./inventory.ts";

/** A reference that leads to nothing of use. Asking again is pointless until the cluster changes. */
export class DeadReferenceError extends Error {
  override readonly name = "DeadReferenceError";
}

/** The collection that a reference points into, in whichever version is served. Throws if the kind is unknown. */
export function resourceReferredTo<T>(
  inventory: Inventory,
  { apiVersion = "", kind }: Omit<CrossVersionObjectReference, "name">,
): Resource<T> {
  const { group } = parseApiVersion(apiVersion);
  const resource = inventory.resourceOf(group, kind);
  if (resource === undefined) throw new DeadReferenceError(`no matches for kind "${kind}" in group "${group}"`);
  return resource as Resource<T>;
}
