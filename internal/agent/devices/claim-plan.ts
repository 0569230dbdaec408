import type { Container, Pod, PodResourceClaim } from "../../api/generated/core-v1.ts";
import type { ResourceClaim } from "../../api/generated/resource-v1.ts";
import { isOwnedByPod } from "../../api/pod-claims.ts";
import type { VersionResponse } from "../../grpc/generated/cri.ts";
import type { Claim, Device } from "../../grpc/generated/dra.ts";

/** A claim that a pod has, and that its drivers may have prepared. */
export interface HeldClaim {
  claim: Claim;
  drivers: string[];
  /** As `driver/pool/device`, less those that it only administers. */
  allocated: string[];
  /** Set once all its drivers have answered. */
  devices?: Device[];
}

/** Unset where the controller has decided that the pod needs no claim for this entry. */
export function resourceClaimNameOf({ status }: Pod, entry: PodResourceClaim): string | undefined {
  if (entry.resourceClaimName) return entry.resourceClaimName;
  const made = status.resourceClaimStatuses?.find(({ name }) => name === entry.name);
  if (made === undefined) throw new Error(`the ResourceClaim for "${entry.name}" has not been made yet`);
  return made.resourceClaimName;
}

/** Throws unless the pod may use the claim now. `others` are what other pods of this node hold. */
export function planHold(pod: Pod, entry: PodResourceClaim, found: ResourceClaim, others: HeldClaim[]): HeldClaim {
  const { namespace, name, uid } = found.metadata;
  const { allocation, reservedFor } = found.status;
  const refusal = (why: string): Error => new Error(`the ResourceClaim ${namespace}/${name} ${why}`);
  if (!entry.resourceClaimName && !isOwnedByPod(found, pod)) throw refusal("was not made for this pod");
  if (allocation === undefined) throw refusal("is not allocated");
  if (!reservedFor?.some((it) => it.uid === pod.metadata.uid)) throw refusal("is not reserved for this pod");
  const { results = [] } = allocation.devices;
  const allocated = results
    .filter(({ adminAccess, shareID }) => !adminAccess && shareID === undefined)
    .map(({ driver, pool, device }) => `${driver}/${pool}/${device}`);
  // A pod that was deleted by force loses its allocation at once, while its containers still run.
  const rival = others.find((it) =>
    it.claim.uid === uid ? it.allocated.join() !== allocated.join() : it.allocated.some((id) => allocated.includes(id)),
  );
  if (rival) throw refusal(`waits until the devices of ${rival.claim.namespace}/${rival.claim.name} are unprepared`);
  return { claim: { namespace, name, uid }, drivers: [...new Set(results.map(({ driver }) => driver))], allocated };
}

/** The CDI IDs of the devices that a container names. */
export function cdiDevicesOf(pod: Pod, { resources }: Container, held: readonly HeldClaim[]): string[] {
  const ids = (resources.claims ?? []).flatMap(({ name, request }) => {
    const entry = pod.spec.resourceClaims?.find((it) => it.name === name);
    const claimName = entry && resourceClaimNameOf(pod, entry);
    if (claimName === undefined) return [];
    const { devices } = held.find(({ claim }) => claim.name === claimName) ?? {};
    if (devices === undefined) throw new Error(`the ResourceClaim ${claimName} is not prepared`);
    // A device that names no request is for all, and a subrequest is written `request/subrequest`.
    const isWanted = ({ requestNames }: Device): boolean =>
      !request ||
      requestNames.length === 0 ||
      requestNames.some((it) => it === request || it.startsWith(`${request}/`));
    return devices.filter(isWanted).flatMap(({ cdiDeviceIds }) => cdiDeviceIds);
  });
  return [...new Set(ids)];
}

/** An older containerd would drop them, and start the container without. */
export function checkCdi({
  runtimeName,
  runtimeVersion,
}: Pick<VersionResponse, "runtimeName" | "runtimeVersion">): void {
  if (runtimeName !== "containerd" || !/^v?1\.(?:[0-6]\.|7\.[01]\b)/.test(runtimeVersion)) return;
  throw new Error(`the devices of a ResourceClaim need containerd 1.7.2 or later, and this node has ${runtimeVersion}`);
}
