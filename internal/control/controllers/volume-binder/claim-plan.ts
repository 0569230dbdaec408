import {
  BIND_COMPLETED,
  BOUND_BY_CONTROLLER,
  freeVolumesFor,
  hasSameClass,
  isReservedFor,
  mismatchOf,
  NO_PROVISIONER,
  reservedVolume,
  SELECTED_NODE,
  STORAGE_PROVISIONER,
  waitsForConsumer,
} from "../../../api/claim-binding.ts";
import type { PersistentVolume, PersistentVolumeClaim } from "../../../api/generated/core-v1.ts";
import type { StorageClass } from "../../../api/generated/storage-v1.ts";
import { compareBytes } from "../../../api/json.ts";
import { isTerminating } from "../../../api/owners.ts";
import { parseQuantity } from "../../../api/quantity.ts";
import { storageClassOf } from "../../../api/storage-class.ts";
import type { Occurrence } from "../../../client/event-recorder.ts";

export type ClaimPlan =
  | { kind: "bind"; volume: PersistentVolume }
  | { kind: "rewrite"; claim: PersistentVolumeClaim }
  | { kind: "unbound"; phase: "Pending" | "Lost"; event?: Occurrence };

export interface ClaimSurroundings {
  volume(name: string): PersistentVolume | undefined;
  volumes(): PersistentVolume[];
  classes: readonly StorageClass[];
  /** The names of the pods that use the claim and have no node yet. */
  waitingPods: readonly string[];
}

const OLD_STORAGE_PROVISIONER = "volume.beta.kubernetes.io/storage-provisioner";
// The size of a volume whose file system has yet to grow, which a resizer leaves on it.
const SIZE_BEFORE_RESIZE = "volume.alpha.kubernetes.io/pre-resize-capacity";
const DEFAULT_MARKS = [
  "storageclass.kubernetes.io/is-default-class",
  "storageclass.beta.kubernetes.io/is-default-class",
];

export function planClaim(claim: PersistentVolumeClaim, around: ClaimSurroundings): ClaimPlan {
  const name = claim.spec.volumeName;
  const volume = name ? around.volume(name) : undefined;
  if (claim.metadata.annotations?.[BIND_COMPLETED] !== undefined) return keepBound(claim, volume);
  return name ? takeNamed(claim, volume) : findVolume(claim, around);
}

/** The claim's side of a binding. */
export function boundTo(claim: PersistentVolumeClaim, volume: PersistentVolume): PersistentVolumeClaim {
  const { metadata, spec } = claim;
  const marks = { [BIND_COMPLETED]: "yes", ...(!spec.volumeName && { [BOUND_BY_CONTROLLER]: "yes" }) };
  return {
    ...claim,
    metadata: { ...metadata, annotations: { ...marks, ...metadata.annotations } },
    spec: { ...spec, volumeName: volume.metadata.name },
  };
}

/** Once a claim is bound, its size and its class of attributes are for a resizer to report. */
export function boundStatus(
  { status }: PersistentVolumeClaim,
  { metadata, spec }: PersistentVolume,
): PersistentVolumeClaim["status"] {
  const bound = { ...status, phase: "Bound", accessModes: spec.accessModes } as const;
  if (status.phase === "Bound") return bound;
  const storage = metadata.annotations?.[SIZE_BEFORE_RESIZE];
  const capacity = storage && parseQuantity(storage) ? { ...spec.capacity, storage } : spec.capacity;
  return { ...bound, capacity, currentVolumeAttributesClassName: spec.volumeAttributesClassName };
}

function keepBound(claim: PersistentVolumeClaim, volume: PersistentVolume | undefined): ClaimPlan {
  const lost = (reason: string, message: string): ClaimPlan => ({
    kind: "unbound",
    phase: "Lost",
    event: claim.status.phase === "Lost" ? undefined : { type: "Warning", reason, message },
  });
  if (volume === undefined) return lost("ClaimLost", "the PersistentVolume that this claim was bound to is gone");
  if (!volume.spec.claimRef || isReservedFor(volume, claim)) return { kind: "bind", volume };
  return lost("ClaimMisbound", `volume "${volume.metadata.name}" belongs to another claim`);
}

function takeNamed(claim: PersistentVolumeClaim, volume: PersistentVolume | undefined): ClaimPlan {
  if (volume === undefined) return { kind: "unbound", phase: "Pending" };
  if (isReservedFor(volume, claim)) return { kind: "bind", volume };
  const { name } = volume.metadata;
  if (volume.spec.claimRef) {
    return pending("Warning", "FailedBinding", `volume "${name}" already bound to a different claim.`);
  }
  const why = hasSameClass(volume, claim) ? mismatchOf(volume, claim) : "storageClassName does not match";
  if (why === undefined) return { kind: "bind", volume };
  return pending("Warning", "VolumeMismatch", `Cannot bind to requested volume "${name}": ${why}`);
}

function findVolume(claim: PersistentVolumeClaim, around: ClaimSurroundings): ClaimPlan {
  const className = storageClassOf(claim);
  const storageClass = around.classes.find(({ metadata }) => metadata.name === className);
  const isDelayed = waitsForConsumer(storageClass);
  const volumes = around.volumes();
  // A volume with further access modes is kept for a claim that needs them.
  const byModes = (a: PersistentVolume, b: PersistentVolume): number =>
    (a.spec.accessModes?.length ?? 0) - (b.spec.accessModes?.length ?? 0);
  // A claim that is on its way out would only get a free volume released.
  const free = isDelayed || isTerminating(claim) ? [] : freeVolumesFor(claim, volumes);
  const volume = reservedVolume(claim, volumes) ?? free.sort(byModes)[0];
  if (volume !== undefined) return { kind: "bind", volume };

  const storageClassName = className === undefined ? defaultClass(around.classes) : undefined;
  if (storageClassName) return { kind: "rewrite", claim: { ...claim, spec: { ...claim.spec, storageClassName } } };
  if (!className) {
    const message = "no persistent volumes available for this claim and no storage class is set";
    return pending("Normal", "FailedBinding", message);
  }
  if (storageClass === undefined) {
    return pending("Warning", "ProvisioningFailed", `storageclass.storage.k8s.io "${className}" not found`);
  }
  const hasNode = claim.metadata.annotations?.[SELECTED_NODE] !== undefined;
  return isDelayed && !hasNode ? awaitPod(around.waitingPods) : askProvisioner(claim, storageClass);
}

function awaitPod(pods: readonly string[]): ClaimPlan {
  if (pods.length === 0) {
    return pending("Normal", "WaitForFirstConsumer", "waiting for first consumer to be created before binding");
  }
  const whom = `${pods.length === 1 ? "pod" : "pods"} ${pods.join(",")}`;
  return pending("Normal", "WaitForPodScheduled", `waiting for ${whom} to be scheduled`);
}

function askProvisioner(claim: PersistentVolumeClaim, { provisioner }: StorageClass): ClaimPlan {
  if (provisioner.startsWith("kubernetes.io/")) {
    const fix =
      provisioner === NO_PROVISIONER
        ? "create a PersistentVolume that fits the claim"
        : "proa has no in-tree provisioner, so use a StorageClass that names the CSI driver";
    return pending("Warning", "ProvisioningFailed", `no volume plugin matched name: ${provisioner}; ${fix}`);
  }
  const { metadata } = claim;
  if (metadata.annotations?.[STORAGE_PROVISIONER] === provisioner) {
    return pending("Normal", "ExternalProvisioning", `waiting for the provisioner "${provisioner}" to make a volume`);
  }
  const annotations = {
    ...metadata.annotations,
    [STORAGE_PROVISIONER]: provisioner,
    [OLD_STORAGE_PROVISIONER]: provisioner,
  };
  return { kind: "rewrite", claim: { ...claim, metadata: { ...metadata, annotations } } };
}

/** Of several, the newest. */
function defaultClass(classes: readonly StorageClass[]): string | undefined {
  return classes
    .map(({ metadata }) => metadata)
    .filter(({ annotations }) => DEFAULT_MARKS.some((mark) => annotations?.[mark] === "true"))
    .sort((a, b) => compareBytes(b.creationTimestamp, a.creationTimestamp) || compareBytes(a.name, b.name))[0]?.name;
}

function pending(type: Occurrence["type"], reason: string, message: string): ClaimPlan {
  return { kind: "unbound", phase: "Pending", event: { type, reason, message } };
}
