import type { Pod } from "../../../api/generated/core-v1.ts";
import { cgroupPath } from "../../host/cgroup-layout.ts";
import { QOS_CGROUPS } from "../../host/cgroups.ts";
import { KUBELET_DIRECTORY } from "../../host/paths.ts";
import { readMemory, readTaskCount } from "../../stats/cgroup-usage.ts";
import { type DiskPart, measureDisks, type PodDisk, totalOf } from "../../stats/disk-usage.ts";
import {
  findImageDisk,
  type ImageDisk,
  readFileSystem,
  readHostMemory,
  readHostTasks,
} from "../../stats/host-usage.ts";
import { readPodsUsage } from "../../stats/pod-usage.ts";
import type { KubeletDeps } from "../deps.ts";
import type { Consumption } from "./ranking.ts";
import { type Observations, SIGNALS, type Signal } from "./thresholds.ts";

const WALK_TIMEOUT_MS = 60_000;
const NOTHING: Consumption = { total: 0, containers: new Map() };

/** All that the evictor reads from the host. Results for pods are by UID. */
export class Gauges {
  readonly #deps: KubeletDeps;
  #imageDisk: ImageDisk | undefined;

  constructor(deps: KubeletDeps) {
    this.#deps = deps;
  }

  readMemoryAndTasks(): Observations {
    const { cgroups, machine } = this.#deps.host;
    const pods = readMemory(cgroups, cgroupPath(cgroups, QOS_CGROUPS.Guaranteed));
    const tasks = readHostTasks();
    const left = (capacity: number, used: number) => ({ capacity, available: Math.max(0, capacity - used) });
    return {
      "memory.available": left(machine.memoryBytes, readHostMemory(cgroups).workingSetBytes),
      "allocatableMemory.available": pods && left(pods.limitBytes ?? machine.memoryBytes, pods.workingSetBytes),
      "pid.available": tasks && left(tasks.most, tasks.count),
    };
  }

  async readDisks(signal: AbortSignal): Promise<Observations> {
    const imageDisk = await this.#findImageDisk(signal);
    const node = await readFileSystem(KUBELET_DIRECTORY);
    const images = imageDisk?.isSeparate ? await readFileSystem(imageDisk.path) : imageDisk && node;
    const known = (available = 0, capacity = 0) => (capacity > 0 ? { available, capacity } : undefined);
    return {
      "nodefs.available": known(node.availableBytes, node.capacityBytes),
      "nodefs.inodesFree": known(node.inodesFree, node.inodes),
      "imagefs.available": known(images?.availableBytes, images?.capacityBytes),
      "imagefs.inodesFree": known(images?.inodesFree, images?.inodes),
    };
  }

  async hasImageDisk(signal: AbortSignal): Promise<boolean> {
    return (await this.#findImageDisk(signal))?.isSeparate === true;
  }

  measureDisks(pods: readonly Pod[], signal: AbortSignal, countsInodes = false): Promise<Map<string, PodDisk>> {
    return measureDisks(this.#deps, pods, { timeoutMs: WALK_TIMEOUT_MS, countsInodes, signal });
  }

  /** What each pod has of that which a signal measures. */
  async measure(short: Signal, pods: readonly Pod[], signal: AbortSignal): Promise<Map<string, Consumption>> {
    const { cgroups } = this.#deps.host;
    const { resource } = SIGNALS[short];
    if (resource === "memory" || resource === "pids") {
      const uses = (await readPodsUsage(cgroups, pods)).map(({ pod, path, memory, containers }) => {
        const bytes = new Map(containers.map((it) => [it.name, it.memory.workingSetBytes]));
        const use =
          resource === "memory"
            ? { total: memory.workingSetBytes, containers: bytes }
            : { total: readTaskCount(cgroups, path) ?? 0, containers: new Map() };
        return [pod.metadata.uid, use] as const;
      });
      // A pod that has no cgroup yet uses nothing.
      return new Map([...pods.map(({ metadata }) => [metadata.uid, NOTHING] as const), ...uses]);
    }
    const onThatDisk: DiskPart[] = short.startsWith("imagefs") ? ["layers"] : ["logs", "volumes"];
    const parts = (await this.hasImageDisk(signal)) ? onThatDisk : undefined;
    const disks = await this.measureDisks(pods, signal, resource === "inodes");
    const measured = [...disks].filter(([, disk]) => !disk.walkFailed);
    return new Map(measured.map(([uid, disk]) => [uid, diskConsumption(disk, parts, resource === "inodes")]));
  }

  async #findImageDisk(signal: AbortSignal): Promise<ImageDisk | undefined> {
    this.#imageDisk ??= await findImageDisk(this.#deps.runtime.cri, signal);
    return this.#imageDisk;
  }
}

function diskConsumption(disk: PodDisk, parts: DiskPart[] | undefined, inInodes: boolean): Consumption {
  const { bytes, inodes } = totalOf(disk, parts);
  if (inInodes) return { total: inodes, containers: new Map() };
  const containers = Array.from(
    disk.layers,
    ([name, layer]) => [name, layer.bytes + (disk.logs.get(name)?.bytes ?? 0)] as const,
  );
  return { total: bytes, containers: new Map(containers) };
}
