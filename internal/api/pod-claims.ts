import type { Pod } from "./generated/core-v1.ts";
import type { KubeObject } from "./object.ts";
import { controllerOf } from "./owners.ts";

export interface ClaimUse {
  namespace: string;
  name: string;
  /** Whether the claim is made for this pod alone, from a template. */
  isGenerated: boolean;
}

/** The pod's PersistentVolumeClaims. */
export function volumeClaimsOf({ metadata: { namespace, name: podName }, spec }: Pod): ClaimUse[] {
  return (spec.volumes ?? []).flatMap(({ name, ephemeral, persistentVolumeClaim }): ClaimUse[] => {
    if (ephemeral) return [{ namespace, name: `${podName}-${name}`, isGenerated: true }];
    return persistentVolumeClaim ? [{ namespace, name: persistentVolumeClaim.claimName, isGenerated: false }] : [];
  });
}

/** The pod's ResourceClaims, less those that have yet to be made from their templates. */
export function deviceClaimsOf({ metadata: { namespace }, spec, status }: Pod): ClaimUse[] {
  return (spec.resourceClaims ?? []).flatMap((entry) => {
    const made = status.resourceClaimStatuses?.find(({ name }) => name === entry.name);
    const name = entry.resourceClaimName ?? made?.resourceClaimName;
    return name ? { namespace, name, isGenerated: !entry.resourceClaimName } : [];
  });
}

/** A generated claim's name proves nothing: it may be another's, or left over from an earlier pod of this name. */
export function isOwnedByPod(claim: KubeObject, pod: Pod): boolean {
  return controllerOf(claim)?.uid === pod.metadata.uid;
}

export function notOwnedMessage({ kind, metadata }: KubeObject, pod: Pod): string {
  const what = kind === "ResourceClaim" ? kind : "PVC";
  const { namespace, name } = pod.metadata;
  return `${what} ${namespace}/${metadata.name} was not created for pod ${namespace}/${name} (pod is not owner)`;
}
