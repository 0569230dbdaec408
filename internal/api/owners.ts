import type { OwnerReference } from "./generated/meta-v1.ts";
import { apiVersionOf, type KubeObject, type Resource } from "./object.ts";

/** Finalizers that the API server adds for a deletion's propagation policy, and the garbage collector removes. */
export const ORPHAN_FINALIZER = "orphan";
export const FOREGROUND_FINALIZER = "foregroundDeletion";

export function controllerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller === true);
}

export function controllerReference(resource: Resource<unknown>, { metadata }: KubeObject): OwnerReference {
  const { name, uid } = metadata;
  return {
    apiVersion: apiVersionOf(resource),
    kind: resource.kind,
    name,
    uid,
    controller: true,
    blockOwnerDeletion: true,
  };
}

export function isTerminating({ metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp !== undefined;
}
