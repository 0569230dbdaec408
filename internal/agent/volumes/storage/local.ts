import { constants } from "node:fs";
import { mkdir, rm, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { HostPathVolumeSource, LocalVolumeSource } from "../../../api/generated/core-v1.ts";
import { hasSeLinuxLabels, mountAt, mountWithOptions } from "../../host/mounts.ts";
import { fileTypeOf, prepareHostPath } from "../host-path.ts";
import { formatIfBlank, growFileSystem, measureFileSystem } from "./file-systems.ts";
import { podsHolding, storageFolder } from "./layout.ts";
import { applyFsGroup } from "./ownership.ts";
import type { Storage, StorageRequest } from "./types.ts";

/** A `local` volume: a directory, a disk with a file system, or a raw disk. Calls for one volume must not overlap. */
export async function setUpLocal(
  request: StorageRequest,
  { path, fsType }: LocalVolumeSource,
  signal: AbortSignal,
): Promise<Storage> {
  const { pod, name, readOnly, isBlock, isRunning, persistentVolume } = request;
  const source = resolve("/", path);
  const target = join(storageFolder(pod.metadata.uid, "local", request), name);
  const type = await fileTypeOf(source);
  // Were it made here, a disk that failed to mount would look like a volume that has lost its data.
  if (type === undefined) throw new Error(`the path ${source} does not exist`);
  const isDisk = type === constants.S_IFBLK;
  if (!isDisk && (isBlock || type !== constants.S_IFDIR)) {
    throw new Error(`${source} is not ${isBlock ? "a" : "a directory or a"} block device`);
  }
  await mkdir(dirname(target), { recursive: true, mode: 0o750 });
  if (isBlock) {
    await rm(target, { force: true });
    await symlink(source, target);
    return { hostPath: target };
  }

  const wasMounted = (await mountAt(target)) !== undefined;
  if (!wasMounted) {
    await mkdir(target, { recursive: true, mode: 0o750 });
    if (isDisk) await formatIfBlank(source, fsType || "ext4", request);
    const options = persistentVolume?.spec.mountOptions ?? [];
    await mountWithOptions(source, target, isDisk ? { type: fsType, options } : { options: ["bind", ...options] });
  }
  // Files do not change hands under a pod that uses them.
  const isInUse = (wasMounted && isRunning) || (await podsHolding("local", request)).length > 1;
  if (!readOnly && !isInUse) await applyFsGroup(pod, target, signal);
  return {
    hostPath: target,
    takesSeLinuxLabel: hasSeLinuxLabels(await mountAt(target)),
    mayHang: !isDisk,
    measure: (own) => measureFileSystem(target, own),
    grow: isDisk ? () => growFileSystem(source, target) : undefined,
  };
}

/** As upstream, it gets no `fsGroup` and has no statistics. */
export async function setUpHostPath({ pod, name, isBlock }: StorageRequest, source: HostPathVolumeSource) {
  if (isBlock) throw new Error("a hostPath volume cannot have the volumeMode Block: use a local volume");
  await prepareHostPath(source);
  // Nothing is mounted on it. It shows that the pod has the volume.
  await mkdir(join(storageFolder(pod.metadata.uid, "hostPath"), name), { recursive: true, mode: 0o750 });
  return { hostPath: source.path, mayHang: true } satisfies Storage;
}
