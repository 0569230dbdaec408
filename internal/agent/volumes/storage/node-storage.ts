import { join } from "node:path";
import type { Node, Volume } from "../../../api/generated/core-v1.ts";
import { matchesNodeSelector } from "../../../api/node-selector.ts";
import type { InformerDeps } from "../../../client/informer.ts";
import type { CsiVolumes } from "../../csi/volumes.ts";
import { listNames } from "../../host/directories.ts";
import { Locks } from "../../host/locks.ts";
import { removeMountPoint, unmountAndRemove } from "../../host/mounts.ts";
import { podDirectory, subPathsDirectory } from "../../host/paths.ts";
import { claimNameOf } from "./claims.ts";
import { podsHolding, STORAGE_PLUGINS, type StorageKind, storageFolder } from "./layout.ts";
import { setUpHostPath, setUpLocal } from "./local.ts";
import { setUpNfs } from "./nfs.ts";
import type { Storage, StorageRequest } from "./types.ts";
import { UsageMeter } from "./usage.ts";

export interface NodeStorageDeps extends InformerDeps {
  csi: CsiVolumes;
  node: { registered(signal: AbortSignal): Promise<Node> };
}

/** Sets up and takes down the storage of all this node's pods. What each pod has is on disk, in its directory. */
export class NodeStorage {
  readonly #deps: NodeStorageDeps;
  readonly #locks = new Locks();
  readonly usage: UsageMeter;

  constructor(deps: NodeStorageDeps) {
    this.#deps = deps;
    this.usage = new UsageMeter(deps);
  }

  /** Safe to repeat. */
  async setUp(request: StorageRequest, volume: Volume, signal: AbortSignal): Promise<Storage> {
    const { pod, name, persistentVolume } = request;
    const setUp = async (): Promise<Storage> => {
      if (persistentVolume !== undefined) await this.#admit(request, signal);
      const { local, hostPath, nfs, csi } = persistentVolume?.spec ?? { nfs: volume.nfs, csi: volume.csi };
      if (csi) return await this.#deps.csi.setUp(request, volume, signal);
      if (local) return await setUpLocal(request, local, signal);
      if (hostPath) return await setUpHostPath(request, hostPath);
      if (nfs) return await setUpNfs(request, nfs, signal);
      throw new Error(`proa does not support the source of the PersistentVolume ${name}: use a CSI driver`);
    };
    const storage = await (persistentVolume ? this.#locks.take(name, setUp, signal) : setUp());
    this.usage.add(pod.metadata, { name: volume.name, claimName: claimNameOf(pod, volume) }, storage);
    return storage;
  }

  /** Takes down all the volumes of a pod whose containers have ended. It needs no spec, so it serves for orphans too. */
  async tearDown(uid: string): Promise<void> {
    this.usage.forget(uid);
    await unmountAndRemove(subPathsDirectory(uid));
    await this.#deps.csi.tearDown(uid);
    // What is left of CSI volumes here has lost its record.
    for (const kind of ["local", "nfs", "csi"] as const) {
      const folder = storageFolder(uid, kind);
      for (const name of await listNames(folder))
        await removeMountPoint(join(folder, name, kind === "csi" ? "mount" : ""));
    }
    for (const name of ["volumeDevices", "volumes"]) await unmountAndRemove(join(podDirectory(uid), name));
  }

  async #admit(request: StorageRequest, signal: AbortSignal): Promise<void> {
    const { pod, name, persistentVolume, isRunning } = request;
    const { nodeAffinity, accessModes, ...sources } = persistentVolume?.spec ?? {};
    const kind = (Object.keys(STORAGE_PLUGINS) as StorageKind[]).find((field) => sources[field]);
    if (kind === undefined || isRunning) return;
    if (pod.spec.volumes?.some((it) => it.name === name && (kind === "nfs" || kind === "csi") && it[kind])) {
      throw new Error(`the pod's ${kind} volume "${name}" would share a directory with this one: rename it`);
    }
    if (
      nodeAffinity?.required &&
      !matchesNodeSelector(nodeAffinity.required, await this.#deps.node.registered(signal))
    ) {
      throw new Error(`this node does not match the nodeAffinity of the PersistentVolume ${name}`);
    }
    const holders = accessModes?.includes("ReadWriteOncePod") ? await podsHolding(kind, request) : [];
    if (holders.length > 0 && !holders.includes(pod.metadata.uid)) {
      throw new Error("volume uses the ReadWriteOncePod access mode and is already in use by another pod");
    }
  }
}
