import type {
  AzureDiskVolumeSource,
  HostPathVolumeSource,
  ISCSIVolumeSource,
  PersistentVolumeClaimSpec,
  RBDVolumeSource,
  ScaleIOVolumeSource,
  Volume,
} from "../generated/core-v1.ts";
import { roundResourceLists } from "../resource-lists.ts";

const DEFAULT_FILE_MODE = 0o644;
const DEFAULT_TOKEN_LIFETIME_SECONDS = 3600;

export function setVolumeDefaults(volume: Volume): void {
  if (Object.entries(volume).every(([key, source]) => key === "name" || source === undefined)) volume.emptyDir = {};
  setDiskDefaults(volume);
  for (const source of [volume.secret, volume.configMap, volume.downwardAPI, volume.projected]) {
    if (source) source.defaultMode ??= DEFAULT_FILE_MODE;
  }
  const projections = volume.projected?.sources ?? [];
  for (const { serviceAccountToken } of projections) {
    if (serviceAccountToken) serviceAccountToken.expirationSeconds ??= DEFAULT_TOKEN_LIFETIME_SECONDS;
  }
  for (const { fieldRef } of [volume, ...projections].flatMap(({ downwardAPI }) => downwardAPI?.items ?? [])) {
    if (fieldRef) fieldRef.apiVersion ||= "v1";
  }
  const claim = volume.ephemeral?.volumeClaimTemplate;
  if (claim) setClaimSpecDefaults(claim.spec);
}

export function setClaimSpecDefaults(spec: PersistentVolumeClaimSpec): void {
  spec.volumeMode ??= "Filesystem";
  roundResourceLists(spec.resources.limits, spec.resources.requests);
}

interface Disks {
  hostPath?: HostPathVolumeSource;
  iscsi?: Pick<ISCSIVolumeSource, "iscsiInterface">;
  rbd?: Pick<RBDVolumeSource, "pool" | "user" | "keyring">;
  azureDisk?: AzureDiskVolumeSource;
  scaleIO?: Pick<ScaleIOVolumeSource, "storageMode" | "fsType">;
}

/** The sources that a pod's volume and a PersistentVolume have in common. */
export function setDiskDefaults({ hostPath, iscsi, rbd, azureDisk, scaleIO }: Disks): void {
  if (hostPath) hostPath.type ??= "";
  if (iscsi) iscsi.iscsiInterface ||= "default";
  if (rbd) {
    rbd.pool ||= "rbd";
    rbd.user ||= "admin";
    rbd.keyring ||= "/etc/ceph/keyring";
  }
  if (azureDisk) {
    azureDisk.cachingMode ??= "ReadWrite";
    azureDisk.fsType ??= "ext4";
    azureDisk.readOnly ??= false;
    azureDisk.kind ??= "Shared";
  }
  if (scaleIO) {
    scaleIO.storageMode ||= "ThinProvisioned";
    scaleIO.fsType ||= "xfs";
  }
}
