import { join } from "node:path";
import { listNames } from "../../host/directories.ts";
import { PODS_DIRECTORY, podDirectory } from "../../host/paths.ts";

/** Upstream's names for the folders, in a pod's directory, of each kind of storage. */
export const STORAGE_PLUGINS = {
  local: "kubernetes.io~local-volume",
  hostPath: "kubernetes.io~host-path",
  nfs: "kubernetes.io~nfs",
  csi: "kubernetes.io~csi",
} as const;

export type StorageKind = keyof typeof STORAGE_PLUGINS;

export function storageFolder(uid: string, kind: StorageKind, { isBlock } = { isBlock: false }): string {
  return join(podDirectory(uid), isBlock ? "volumeDevices" : "volumes", STORAGE_PLUGINS[kind]);
}

/** The UIDs of the pods that have this volume. The disk is asked, so the answer holds after a restart. */
export async function podsHolding(kind: StorageKind, volume: { name: string; isBlock: boolean }): Promise<string[]> {
  const holders = (await listNames(PODS_DIRECTORY)).map(async (uid) =>
    (await listNames(storageFolder(uid, kind, volume)).catch((): string[] => [])).includes(volume.name) ? [uid] : [],
  );
  return (await Promise.all(holders)).flat();
}
