import { join } from "node:path";
import type { NamespacedMeta } from "../../api/object.ts";

// Upstream's paths, whatever the data directory: storage plugins and log collectors assume them.
export const KUBELET_DIRECTORY = "/var/lib/kubelet";
export const PODS_DIRECTORY = `${KUBELET_DIRECTORY}/pods`;
export const PLUGINS_DIRECTORY = `${KUBELET_DIRECTORY}/plugins`;
export const PLUGIN_REGISTRY_DIRECTORY = `${KUBELET_DIRECTORY}/plugins_registry`;
export const SECCOMP_DIRECTORY = `${KUBELET_DIRECTORY}/seccomp`;
export const POD_LOGS_DIRECTORY = "/var/log/pods";
export const CONTAINER_LOGS_DIRECTORY = "/var/log/containers";

const MAX_FILE_NAME_LENGTH = 255;

export type PodIdentity = Pick<NamespacedMeta, "namespace" | "name" | "uid">;

/** Guards what is read back from the host, since a UID becomes part of paths that are removed. */
export function isPodUid(text: string): boolean {
  return /^[\da-f][\da-f-]{7,63}$/i.test(text);
}

export function podDirectory(uid: string): string {
  return join(PODS_DIRECTORY, uid);
}

export function subPathsDirectory(uid: string): string {
  return join(podDirectory(uid), "volume-subpaths");
}

export function podLogDirectory({ namespace, name, uid }: PodIdentity): string {
  const stem = `${namespace}_${name}`.slice(0, MAX_FILE_NAME_LENGTH - uid.length - 1);
  return join(POD_LOGS_DIRECTORY, `${stem}_${uid}`);
}

export function uidOfLogDirectory(directoryName: string): string {
  return directoryName.slice(directoryName.lastIndexOf("_") + 1);
}

export function containerLogLink({ namespace, name }: PodIdentity, containerName: string, containerId: string): string {
  const stem = `${name}_${namespace}_${containerName}-${containerId}`.slice(0, MAX_FILE_NAME_LENGTH - ".log".length);
  return join(CONTAINER_LOGS_DIRECTORY, `${stem}.log`);
}
