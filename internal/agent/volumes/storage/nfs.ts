import { mkdir } from "node:fs/promises";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import type { NFSVolumeSource } from "../../../api/generated/core-v1.ts";
import { findProgram, run } from "../../../process/run.ts";
import { mountAt } from "../../host/mounts.ts";
import { measureFileSystem } from "./file-systems.ts";
import { storageFolder } from "./layout.ts";
import type { Storage, StorageRequest } from "./types.ts";

const MOUNT_TIMEOUT_MS = 60_000;

export async function setUpNfs(
  request: StorageRequest,
  source: NFSVolumeSource,
  signal: AbortSignal,
): Promise<Storage> {
  const { pod, name, isBlock, persistentVolume } = request;
  if (isBlock) throw new Error("an nfs volume cannot have the volumeMode Block");
  const target = join(storageFolder(pod.metadata.uid, "nfs"), name);
  const readOnly = request.readOnly || source.readOnly;
  if ((await mountAt(target)) === undefined) {
    if (findProgram("mount.nfs") === undefined) {
      throw new Error('this node lacks mount.nfs: install it (on Debian: "apt-get install nfs-common")');
    }
    const args = nfsArguments({ ...source, readOnly }, target, persistentVolume?.spec.mountOptions);
    await mkdir(target, { recursive: true, mode: 0o750 });
    // Not through `mount`, whose helper would live on after a time-out and mount later.
    await run("mount.nfs", args, { timeoutMs: MOUNT_TIMEOUT_MS, signal });
  }
  return { hostPath: target, readOnly, mayHang: true, measure: (own) => measureFileSystem(target, own) };
}

export function nfsArguments({ server, path, readOnly }: NFSVolumeSource, target: string, given: string[] = []) {
  if (!/^[\w[:][\w.:%[\]-]*$/.test(server)) {
    throw new Error(`the NFS server ${JSON.stringify(server)} is neither a host name nor an address`);
  }
  // The kubelet tries again itself. With `bg` the helper would report success, and leave the pod an empty directory.
  const own = given.flatMap((option) => option.split(",")).filter((option) => option !== "bg");
  const options = ["retry=0", ...own, ...(readOnly ? ["ro"] : [])];
  return [`${isIPv6(server) ? `[${server}]` : server}:${path}`, target, "-o", options.join()];
}
