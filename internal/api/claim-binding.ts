import type { Node, PersistentVolume, PersistentVolumeClaim } from "./generated/core-v1.ts";
import type { StorageClass } from "./generated/storage-v1.ts";
import { matchesSelector } from "./labels.ts";
import { matchesNodeSelector } from "./node-selector.ts";
import { isTerminating } from "./owners.ts";
import { compareQuantities, unitsOf } from "./quantity.ts";
import { storageClassOf } from "./storage-class.ts";

/** On a claim: both sides of its binding are written. */
export const BIND_COMPLETED = "pv.kubernetes.io/bind-completed";
/** On a claim or a volume: the other side was not the user's choice. */
export const BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller";
/** On a volume: who made it, and so who deletes it. */
export const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
/** On a claim: who is asked to make its volume. */
export const STORAGE_PROVISIONER = "volume.kubernetes.io/storage-provisioner";
/** On a claim: where its first pod will run. A provisioner takes it off to have the pod placed anew. */
export const SELECTED_NODE = "volume.kubernetes.io/selected-node";
/** The provisioner of a class whose volumes are all made by hand. */
export const NO_PROVISIONER = "kubernetes.io/no-provisioner";

export function isFullyBound({ metadata, spec }: PersistentVolumeClaim): boolean {
  return Boolean(spec.volumeName) && metadata.annotations?.[BIND_COMPLETED] !== undefined;
}

export function waitsForConsumer(storageClass: StorageClass | undefined): boolean {
  return storageClass?.volumeBindingMode === "WaitForFirstConsumer";
}

export function requestedBytes({ spec }: PersistentVolumeClaim): bigint {
  return unitsOf(spec.resources.requests?.storage);
}

/** A reference without a UID reserves the volume for any claim of that name. */
export function isReservedFor({ spec: { claimRef } }: PersistentVolume, { metadata }: PersistentVolumeClaim): boolean {
  const isNamed = claimRef?.name === metadata.name && claimRef.namespace === metadata.namespace;
  return isNamed && (!claimRef.uid || claimRef.uid === metadata.uid);
}

export function isReachableFrom({ spec }: PersistentVolume, node: Node): boolean {
  const required = spec.nodeAffinity?.required;
  return !required || matchesNodeSelector(required, node);
}

/** The volume's side of a binding: the same object if it has it already. */
export function pointedAt(volume: PersistentVolume, claim: PersistentVolumeClaim): PersistentVolume {
  const { metadata, spec } = volume;
  const { namespace, name, uid, resourceVersion } = claim.metadata;
  if (spec.claimRef?.uid === uid) return volume;
  const claimRef = { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name, uid, resourceVersion };
  const annotations = {
    ...metadata.annotations,
    ...(!isReservedFor(volume, claim) && { [BOUND_BY_CONTROLLER]: "yes" }),
  };
  return { ...volume, metadata: { ...metadata, annotations }, spec: { ...spec, claimRef } };
}

/** Why the volume cannot serve the claim, its class and labels aside. */
export function mismatchOf(volume: PersistentVolume, claim: PersistentVolumeClaim): string | undefined {
  const [has, wants] = [volume.spec, claim.spec];
  if (isTerminating(volume)) return "the volume is marked for deletion";
  if (unitsOf(has.capacity?.storage) < requestedBytes(claim)) return "requested PV is too small";
  if ((has.volumeAttributesClassName ?? "") !== (wants.volumeAttributesClassName ?? "")) {
    return "volumeAttributesClassName does not match";
  }
  if (!hasSameMode(volume, claim)) return "incompatible volumeMode";
  return wants.accessModes?.every((mode) => has.accessModes?.includes(mode)) ? undefined : "incompatible accessMode";
}

export function hasSameMode(volume: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  return (volume.spec.volumeMode ?? "Filesystem") === (claim.spec.volumeMode ?? "Filesystem");
}

export function hasSameClass(volume: PersistentVolume, claim: PersistentVolumeClaim): boolean {
  return (storageClassOf(volume) ?? "") === (storageClassOf(claim) ?? "");
}

/** A volume that is reserved for the claim needs neither its class nor its labels. */
export function reservedVolume(
  claim: PersistentVolumeClaim,
  volumes: readonly PersistentVolume[],
): PersistentVolume | undefined {
  return volumes.find((volume) => isReservedFor(volume, claim) && mismatchOf(volume, claim) === undefined);
}

/** The volumes that nobody has and that would serve the claim, the smallest first. */
export function freeVolumesFor(claim: PersistentVolumeClaim, volumes: readonly PersistentVolume[]): PersistentVolume[] {
  const { selector } = claim.spec;
  return volumes
    .filter((volume) => !volume.spec.claimRef && volume.status.phase === "Available" && hasSameClass(volume, claim))
    .filter((volume) => !mismatchOf(volume, claim) && (!selector || matchesSelector(selector, volume.metadata.labels)))
    .sort((a, b) => compareQuantities(a.spec.capacity?.storage ?? "0", b.spec.capacity?.storage ?? "0"));
}
