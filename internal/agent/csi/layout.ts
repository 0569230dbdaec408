import { hash } from "node:crypto";
import { join } from "node:path";
import { PLUGINS_DIRECTORY } from "../host/paths.ts";
import { storageFolder } from "../volumes/storage/layout.ts";

/** All that it takes to undo a volume's calls. Its paths and names are upstream's, which drivers rely on. */
export interface CsiVolume {
  driver: string;
  handle: string;
  /** The PersistentVolume's name, or the volume's in the pod. */
  name: string;
  isBlock: boolean;
  isInline: boolean;
}

export const CSI_DIRECTORY = `${PLUGINS_DIRECTORY}/kubernetes.io/csi`;
export const BLOCK_DIRECTORY = `${CSI_DIRECTORY}/volumeDevices`;

/** As in a Node's `volumesInUse` and `volumesAttached`. */
export function uniqueNameOf({ driver, handle }: CsiVolume): string {
  return `kubernetes.io/csi/${driver}^${handle}`;
}

export function attachmentNameOf({ driver, handle }: CsiVolume, nodeName: string): string {
  return `csi-${hash("sha256", handle + driver + nodeName)}`;
}

export function inlineHandleOf(uid: string, name: string): string {
  return `csi-${hash("sha256", uid + name)}`;
}

/** Holds the record of a volume that is staged. */
export function stageFolderOf({ driver, handle, name, isBlock }: CsiVolume): string {
  return isBlock ? join(BLOCK_DIRECTORY, name, "data") : join(CSI_DIRECTORY, driver, hash("sha256", handle));
}

export function stagingPathOf(volume: CsiVolume): string {
  return volume.isBlock ? join(BLOCK_DIRECTORY, "staging", volume.name) : join(stageFolderOf(volume), "globalmount");
}

/** In the pod's directory: a folder with the record and the mount, or a link to the device. */
export function podEntryOf(volume: CsiVolume, uid: string): string {
  return join(storageFolder(uid, "csi", volume), volume.name);
}

export function targetPathOf(volume: CsiVolume, uid: string): string {
  return volume.isBlock ? join(BLOCK_DIRECTORY, "publish", volume.name, uid) : join(podEntryOf(volume, uid), "mount");
}
