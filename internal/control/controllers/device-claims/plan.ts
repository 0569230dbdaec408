import { DEVICE_PROTECTION } from "../../../api/device-claims.ts";
import { PODS, type Pod } from "../../../api/generated/core-v1.ts";
import type { ResourceClaim, ResourceClaimTemplate } from "../../../api/generated/resource-v1.ts";
import type { Draft } from "../../../api/object.ts";
import { controllerOf, controllerReference, isTerminating } from "../../../api/owners.ts";
import { isPodFinished } from "../../../api/pod.ts";

/** On a generated claim: the entry of the pod's `resourceClaims` that it is for. */
export const POD_CLAIM_NAME = "resource.kubernetes.io/pod-claim-name";

// With its random end, a name then still fits in a label's value.
const MAX_PREFIX_LENGTH = 57;

export interface PodReference {
  name: string;
  uid: string;
}

export interface Release {
  /** The new status, if it is to change. */
  status?: ResourceClaim["status"];
  dropsFinalizer: boolean;
  deletes: boolean;
}

/** Whether the pod will never run a container again. */
export function isDone(pod: Pod): boolean {
  return isPodFinished(pod) || (isTerminating(pod) && !pod.spec.nodeName);
}

export function claimFromTemplate(pod: Pod, entryName: string, { spec }: ResourceClaimTemplate): Draft<ResourceClaim> {
  const { namespace, name } = pod.metadata;
  // Each part gives up its share of what is too long.
  const share = Math.min(1, (MAX_PREFIX_LENGTH - 2) / (name.length + entryName.length));
  const shortened = (part: string) => part.slice(0, Math.max(1, Math.floor(part.length * share))).replace(/\.$/, "");
  const metadata = {
    namespace,
    generateName: `${shortened(name)}-${shortened(entryName)}-`,
    labels: spec.metadata.labels,
    annotations: { ...spec.metadata.annotations, [POD_CLAIM_NAME]: entryName },
    ownerReferences: [controllerReference(PODS, pod)],
  };
  return { metadata, spec: spec.spec };
}

export function consumingPods({ status }: ResourceClaim): PodReference[] {
  return (status.reservedFor ?? []).filter(({ apiGroup, resource }) => !apiGroup && resource === "pods");
}

export function owningPod(claim: ResourceClaim): PodReference | undefined {
  const owner = controllerOf(claim);
  return owner?.apiVersion === "v1" && owner.kind === "Pod" ? owner : undefined;
}

/** `departed` has the UIDs of the consumers that are done or gone. Consumers that are no pods stay. */
export function planRelease(claim: ResourceClaim, departed: ReadonlySet<string>, isOwnerDone: boolean): Release {
  const { metadata, status } = claim;
  const reservedFor = status.reservedFor?.filter(({ uid }) => !departed.has(uid)) ?? [];
  const isUnused = reservedFor.length === 0;
  // Only what the scheduler allocated is freed. An unused claim may be about to get its first consumer.
  const isOver = departed.size > 0 || isTerminating(claim);
  const frees = isUnused && isOver && metadata.finalizers?.includes(DEVICE_PROTECTION) === true;
  const changes = departed.size > 0 || (frees && status.allocation !== undefined);
  return {
    status: changes ? (frees ? {} : { ...status, reservedFor }) : undefined,
    dropsFinalizer: frees,
    deletes: isUnused && isOwnerDone && !isTerminating(claim),
  };
}
