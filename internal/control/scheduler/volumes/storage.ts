import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Pod,
} from "../../../api/generated/core-v1.ts";
import {
  CSI_DRIVERS,
  CSI_NODES,
  CSI_STORAGE_CAPACITIES,
  type CSIDriver,
  type CSINode,
  type CSIStorageCapacity,
  STORAGE_CLASSES,
  type StorageClass,
  VOLUME_ATTACHMENTS,
  type VolumeAttachment,
} from "../../../api/generated/storage-v1.ts";
import { volumeClaimsOf } from "../../../api/pod-claims.ts";
import { storageClassOf } from "../../../api/storage-class.ts";
import { Overlay } from "../../../client/overlay.ts";
import { type ClaimDeps, changed } from "../claim-deps.ts";
import type { ClusterEvent } from "../framework.ts";

/** What the plugins know of storage. Claims and volumes show the bindings that are under way. */
export interface Storage {
  claims: Overlay<PersistentVolumeClaim>;
  volumes: Overlay<PersistentVolume>;
  /** Those of the pod's claims that exist, each once. */
  claimsOf(pod: Pod): PersistentVolumeClaim[];
  classOf(claim: PersistentVolumeClaim): StorageClass | undefined;
  driver(name: string): CSIDriver | undefined;
  csiNode(name: string): CSINode | undefined;
  capacitiesOf(className: string): CSIStorageCapacity[];
  attachmentsOn(nodeName: string): VolumeAttachment[];
}

export function storageOf(deps: ClaimDeps): Storage {
  const { informers } = deps;
  const claims = new Overlay(deps, PERSISTENT_VOLUME_CLAIMS);
  const [classes, drivers, csiNodes] = [
    informers.of(STORAGE_CLASSES),
    informers.of(CSI_DRIVERS),
    informers.of(CSI_NODES),
  ];
  return {
    claims,
    volumes: new Overlay(deps, PERSISTENT_VOLUMES),
    claimsOf: (pod) => [...new Set(volumeClaimsOf(pod).flatMap((key) => claims.get(key) ?? []))],
    classOf: (claim) => classes.get(storageClassOf(claim) ?? ""),
    driver: (name) => drivers.get(name),
    csiNode: (name) => csiNodes.get(name),
    capacitiesOf: informers.of(CSI_STORAGE_CAPACITIES).index(({ storageClassName }) => [storageClassName]),
    attachmentsOn: informers.of(VOLUME_ATTACHMENTS).index(({ spec }) => [spec.nodeName]),
  };
}

export function namesClaim(pod: Pod, { metadata }: PersistentVolumeClaim): boolean {
  return (
    pod.metadata.namespace === metadata.namespace && volumeClaimsOf(pod).some(({ name }) => name === metadata.name)
  );
}

/** Whether the event is about one of the pod's claims, or the volume that one of them names. */
export function concernsOwnStorage(storage: Storage, pod: Pod, event: ClusterEvent): boolean {
  const [claim, volume] = [changed(event, PERSISTENT_VOLUME_CLAIMS), changed(event, PERSISTENT_VOLUMES)];
  if (volume) return storage.claimsOf(pod).some(({ spec }) => spec.volumeName === volume.metadata.name);
  return claim !== undefined && namesClaim(pod, claim);
}
