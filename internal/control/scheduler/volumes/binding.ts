import { isFullyBound } from "../../../api/claim-binding.ts";
import { PERSISTENT_VOLUMES, type Pod } from "../../../api/generated/core-v1.ts";
import { CSI_DRIVERS, CSI_STORAGE_CAPACITIES, STORAGE_CLASSES } from "../../../api/generated/storage-v1.ts";
import { storageClassOf } from "../../../api/storage-class.ts";
import { changed, type Hooks } from "../claim-deps.ts";
import { type ClusterEvent, changedNode } from "../framework.ts";
import type { ClaimArguments } from "../settings.ts";
import { plannerFor, refusalOf } from "./binding-plan.ts";
import type { Reservations } from "./reservations.ts";
import { concernsOwnStorage, type Storage } from "./storage.ts";

/** Keeps a pod to the nodes that reach its volumes, and binds the claims that were waiting for its node. */
export function volumeBinding(
  args: ClaimArguments["VolumeBinding"],
  storage: Storage,
  reservations: Reservations,
): Hooks {
  return {
    mayHelp: ({ pod }, event) =>
      changedNode(event, "labels") !== undefined ||
      concernsOwnStorage(storage, pod, event) ||
      offersVolume(storage, pod, event),
    preFilter({ pod }) {
      const refusal = refusalOf(pod, storage);
      if (refusal !== undefined) return { refusal };
      const plan = plannerFor(pod, storage);
      return {
        filter({ node }) {
          const { reasons } = plan(node);
          return reasons.length > 0 ? { reasons, isResolvable: false } : undefined;
        },
      };
    },
    reserve: (placement) => reservations.reserve(placement, plannerFor(placement.pod, storage)),
    unreserve: ({ pod }) => reservations.cancel(pod),
    preBind: (placement, signal) => reservations.bind(placement, args.bindTimeoutMs, signal),
  };
}

/** Whether an unbound claim of the pod's may now find a volume, or have one made. */
function offersVolume(storage: Storage, pod: Pod, event: ClusterEvent): boolean {
  if (event.of !== "object") return false;
  const unbound = storage.claimsOf(pod).filter((claim) => !isFullyBound(claim));
  const volume = changed(event, PERSISTENT_VOLUMES);
  const className =
    changed(event, STORAGE_CLASSES)?.metadata.name ??
    changed(event, CSI_STORAGE_CAPACITIES)?.storageClassName ??
    (volume && volume.status.phase !== "Bound" ? storageClassOf(volume) : undefined);
  if (className !== undefined) return unbound.some((claim) => storageClassOf(claim) === className);
  return unbound.length > 0 && changed(event, CSI_DRIVERS) !== undefined;
}
