import type { Pod } from "./generated/core-v1.ts";
import type { ResourceClaim, ResourceClaimConsumerReference } from "./generated/resource-v1.ts";

/** The scheduler adds it before it allocates a claim, and the controller takes it off once the devices are free. */
export const DEVICE_PROTECTION = "resource.kubernetes.io/delete-protection";
export const MAX_CONSUMERS = 256;

export function isReservedForPod({ status }: ResourceClaim, { metadata }: Pod): boolean {
  return status.reservedFor?.some(({ uid }) => uid === metadata.uid) === true;
}

export function hasRoomFor(claim: ResourceClaim, pod: Pod): boolean {
  return isReservedForPod(claim, pod) || (claim.status.reservedFor?.length ?? 0) < MAX_CONSUMERS;
}

export function consumersWith(
  claim: ResourceClaim,
  { metadata: { name, uid } }: Pod,
): ResourceClaimConsumerReference[] {
  return [...(claim.status.reservedFor ?? []).filter((other) => other.uid !== uid), { resource: "pods", name, uid }];
}
