import { formatTime } from "../../api/time.ts";
import type { Logger } from "../../log/logger.ts";
import type { DiskSummary, NetworkSummary, PodSummary, Summary, Usage } from "../../metrics/summary.ts";
import { KUBELET_DIRECTORY } from "../host/paths.ts";
import type { Cri } from "../runtime/cri.ts";
import type { UsageMeter, VolumeUsage } from "../volumes/storage/usage.ts";
import { readTaskCount } from "./cgroup-usage.ts";
import { CpuRates } from "./cpu-rates.ts";
import { measureDisks, type PodDisk, totalOf, type Used } from "./disk-usage.ts";
import { type FileSystem, findImageDisk, readFileSystem, readHostTasks } from "./host-usage.ts";
import { type InterfaceUsage, readInterfaces } from "./network-usage.ts";
import { type GroupUsage, type PodUsage, readPodInterfaces } from "./pod-usage.ts";
import { type SnapshotDeps, takeSnapshot } from "./snapshot.ts";

export interface SummaryDeps extends SnapshotDeps {
  nodeName: string;
  runtime: { cri: Cri };
  storageUsage: UsageMeter;
  log: Logger;
}

interface Storage {
  nodeFs: FileSystem;
  imageFs: FileSystem | undefined;
  /** By the pod's UID. */
  volumes: Map<string, VolumeUsage[]>;
}

const WALK_TIMEOUT_MS = 20_000;
/** Walking a volume is costly, so its size serves all who ask within this time. */
const DISK_FRESH_MS = 30_000;

/** Makes the answers of `/stats/summary`. */
export class Summarizer {
  readonly #deps: SummaryDeps;
  readonly #rates: CpuRates;
  readonly #disks = new Map<string, { disk: PodDisk; atMs: number }>();

  constructor(deps: SummaryDeps) {
    this.#deps = deps;
    this.#rates = new CpuRates(deps.clock, () => takeSnapshot(deps));
  }

  async summarize({ onlyCpuAndMemory }: { onlyCpuAndMemory: boolean }, signal: AbortSignal): Promise<Summary> {
    const { snapshot, rateOf } = await this.#rates.measure(signal);
    const { node, allPods, pods } = snapshot;
    const time = formatTime(snapshot.atMs);
    const usageOf = (group: GroupUsage) => ({
      startTime: formatTime(group.startedMs),
      cpu: { time, usageCoreNanoSeconds: group.cpuNanos, ...rateOf(group) },
      ...memoryOf(group, time),
    });
    const brief: Summary = {
      node: {
        nodeName: this.#deps.nodeName,
        systemContainers: allPods && [{ name: "pods", ...usageOf(allPods) }],
        ...usageOf(node),
        swap: { time, swapAvailableBytes: snapshot.swapFreeBytes, swapUsageBytes: node.memory.swapBytes },
      },
      pods: pods.map((usage) => {
        const { name, namespace, uid } = usage.pod.metadata;
        const containers = usage.containers.map((container) => ({ name: container.name, ...usageOf(container) }));
        return { podRef: { name, namespace, uid }, containers, ...usageOf(usage) };
      }),
    };
    return onlyCpuAndMemory ? brief : await this.#complete(brief, pods, time, signal);
  }

  async #complete(brief: Summary, usages: PodUsage[], time: string, signal: AbortSignal): Promise<Summary> {
    const [nodeFs, images, volumes] = await Promise.all([
      readFileSystem(KUBELET_DIRECTORY),
      findImageDisk(this.#deps.runtime.cri, signal),
      this.#deps.storageUsage.read(),
      this.#refreshDisks(usages, signal),
    ]);
    const storage = { nodeFs, volumes, imageFs: images && (await readFileSystem(images.path)) };
    const imageFs = images && diskOf({ bytes: images.usedBytes, inodes: images.inodesUsed }, storage.imageFs, time);
    const tasks = readHostTasks();
    return {
      node: {
        ...brief.node,
        network: networkOf(readInterfaces("self"), time),
        fs: diskOf({ bytes: nodeFs.usedBytes, inodes: nodeFs.inodes - nodeFs.inodesFree }, nodeFs, time),
        runtime: { imageFs, containerFs: imageFs },
        rlimit: tasks && { time, maxpid: tasks.most, curproc: tasks.count },
      },
      pods: brief.pods.map((pod, index) => this.#completePod(pod, usages[index], storage, time)),
    };
  }

  async #refreshDisks(usages: PodUsage[], signal: AbortSignal): Promise<void> {
    const { clock } = this.#deps;
    for (const [uid, { atMs }] of this.#disks) if (clock.monotonicMs() - atMs > DISK_FRESH_MS) this.#disks.delete(uid);
    const pods = usages.map(({ pod }) => pod).filter(({ metadata }) => !this.#disks.has(metadata.uid));
    const disks = await measureDisks(this.#deps, pods, { timeoutMs: WALK_TIMEOUT_MS, countsInodes: true, signal });
    for (const [uid, disk] of disks) this.#disks.set(uid, { disk, atMs: clock.monotonicMs() });
  }

  #completePod(brief: PodSummary, usage: PodUsage | undefined, storage: Storage, time: string): PodSummary {
    const { cgroups } = this.#deps.host;
    const { nodeFs, imageFs } = storage;
    const disk = this.#disks.get(brief.podRef.uid)?.disk;
    if (usage === undefined || disk === undefined) return brief;
    const tasks = readTaskCount(cgroups, usage.path);
    return {
      ...brief,
      containers: brief.containers?.map((container) => ({
        ...container,
        rootfs: diskOf(disk.layers.get(container.name), imageFs, time),
        logs: diskOf(disk.logs.get(container.name), nodeFs, time),
      })),
      network: networkOf(readPodInterfaces(cgroups, usage), time),
      volume: [
        ...Array.from(disk.volumes, ([name, used]) => ({ name, ...diskOf(used, used.fileSystem ?? nodeFs, time) })),
        ...(storage.volumes.get(brief.podRef.uid) ?? []).map((volume) => ({ time, ...volume })),
      ],
      "ephemeral-storage": diskOf(totalOf(disk), nodeFs, time),
      process_stats: tasks === undefined ? undefined : { process_count: tasks },
    };
  }
}

function memoryOf({ memory }: GroupUsage, time: string): Pick<Usage, "memory" | "swap"> {
  const { limitBytes, usageBytes, workingSetBytes, rssBytes, pageFaults, majorPageFaults, swapBytes } = memory;
  // Upstream's clients read each figure as unsigned, and refuse the whole answer over a minus sign.
  const availableBytes = limitBytes && Math.max(0, limitBytes - workingSetBytes);
  return {
    memory: { time, availableBytes, usageBytes, workingSetBytes, rssBytes, pageFaults, majorPageFaults },
    swap: swapBytes === undefined ? undefined : { time, swapUsageBytes: swapBytes },
  };
}

function diskOf(used: Used | undefined, fileSystem: FileSystem | undefined, time: string): DiskSummary {
  return { time, ...fileSystem, usedBytes: used?.bytes, inodesUsed: used?.inodes };
}

function networkOf(usages: InterfaceUsage[], time: string): NetworkSummary {
  const interfaces = usages.map(({ name, received, sent }) => {
    return { name, rxBytes: received.bytes, rxErrors: received.errors, txBytes: sent.bytes, txErrors: sent.errors };
  });
  return { time, name: "", ...interfaces.find(({ name }) => name === "eth0"), interfaces };
}
