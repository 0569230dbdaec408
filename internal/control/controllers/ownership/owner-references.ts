import type { OwnerReference } from "../../../api/generated/meta-v1.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import type { Client } from "../../../client/client.ts";

/** Replaces lists in an object's metadata. A `Conflict` says that the object has changed since this copy. */
export function patchMetadata<T extends KubeObject>(
  client: Client,
  resource: Resource<T>,
  { metadata }: T,
  lists: { ownerReferences?: OwnerReference[]; finalizers?: string[] },
  signal: AbortSignal,
): Promise<T> {
  const body = { metadata: { ...lists, resourceVersion: metadata.resourceVersion } };
  return client.patch(resource, metadata, { type: "merge", body }, { signal });
}

export function ownersOf({ metadata }: KubeObject): OwnerReference[] {
  return metadata.ownerReferences ?? [];
}

export function ownersWithout(dependent: KubeObject, owner: KubeObject): OwnerReference[] {
  return ownersOf(dependent).filter(({ uid }) => uid !== owner.metadata.uid);
}
