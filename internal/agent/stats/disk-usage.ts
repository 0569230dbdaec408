import { lstat, realpath } from "node:fs/promises";
import { join, relative } from "node:path";
import type { Pod } from "../../api/generated/core-v1.ts";
import { allContainers } from "../../api/pod.ts";
import type { Logger } from "../../log/logger.ts";
import { run } from "../../process/run.ts";
import { listNames, unlessMissing } from "../host/directories.ts";
import { readMounts } from "../host/mounts.ts";
import { PODS_DIRECTORY, podLogDirectory } from "../host/paths.ts";
import type { Cri } from "../runtime/cri.ts";
import { POD_UID_LABEL } from "../runtime/notices.ts";
import { volumePath } from "../volumes/pod-volumes.ts";
import { type FileSystem, readFileSystem } from "./host-usage.ts";
import { runningContainersOf } from "./pod-usage.ts";

export interface Used {
  bytes: number;
  inodes: number;
}

/** What one pod has written, by the name of the container or the volume. What could not be measured is absent. */
export interface PodDisk {
  /** The files that a running container has changed or added to its image's. */
  layers: Map<string, Used>;
  logs: Map<string, Used>;
  /** One that has a file system of its own is in memory, and takes nothing of the node's disk. */
  volumes: Map<string, Used & { fileSystem?: FileSystem }>;
  /** Set where its volumes could not be walked, as when they hold too many files for the time. */
  walkFailed?: boolean;
}

export type DiskPart = "layers" | "logs" | "volumes";

export interface DiskQuestion {
  /** For each walk through a pod's volumes. */
  timeoutMs: number;
  /** Counting a volume's inodes takes a second walk. They are 0 without it. */
  countsInodes: boolean;
  signal: AbortSignal;
}

interface Deps {
  runtime: { cri: Cri };
  log: Logger;
}

/** By the pod's UID. It takes one pod at a time, to leave the disk to the pods. */
export async function measureDisks(
  deps: Deps,
  pods: readonly Pod[],
  question: DiskQuestion,
): Promise<Map<string, PodDisk>> {
  const disks = new Map<string, PodDisk>();
  const memoryPaths = await listMemoryVolumes();
  for (const pod of pods) {
    const warn = (error: unknown): undefined => {
      question.signal.throwIfAborted();
      const { namespace, name } = pod.metadata;
      deps.log.warn("cannot measure a pod's use of the disk", { namespace, name, error });
    };
    const [layers = new Map(), logs = new Map(), volumes] = await Promise.all([
      measureLayers(deps.runtime.cri, pod, question).catch(warn),
      measureLogs(pod).catch(warn),
      measureVolumes(pod, memoryPaths, question).catch(warn),
    ]);
    disks.set(pod.metadata.uid, { layers, logs, volumes: volumes ?? new Map(), walkFailed: volumes === undefined });
  }
  return disks;
}

/** What counts against the node's disk, and against a limit on `ephemeral-storage`. */
export function totalOf(disk: PodDisk, parts: readonly DiskPart[] = ["layers", "logs", "volumes"]): Used {
  return sum(parts.flatMap((part) => [...disk[part].values()]).filter((used) => !("fileSystem" in used)));
}

/** The logs are files of our own, and few, so no child process is needed. */
export async function measureLogs(pod: Pod): Promise<PodDisk["logs"]> {
  const measured = allContainers(pod.spec).map(async ({ name }) => {
    const directory = join(podLogDirectory(pod.metadata), name);
    const files = await Promise.all(
      (await listNames(directory)).map((it) => unlessMissing(lstat(join(directory, it)))),
    );
    return [name, sum(files.flatMap((file) => (file ? { bytes: file.blocks * 512, inodes: 1 } : [])))] as const;
  });
  return new Map(await Promise.all(measured));
}

/** By path. A directory that is missing is left out, and nothing that is mounted below one is counted. */
export async function measureDirectories(paths: readonly string[], question: DiskQuestion): Promise<Map<string, Used>> {
  if (paths.length === 0) return new Map();
  const { timeoutMs, signal } = question;
  const walk = async (unit: string): Promise<Map<string, number>> => {
    // It exits with 1 when a file vanishes under it, and its sums still hold. Busybox's cannot count inodes.
    const { stdout } = await run("du", ["-s", "-x", unit, "--", ...paths], { timeoutMs, signal, allowFailure: true });
    return new Map(Array.from(stdout.matchAll(/^(\d+)\t(.*)$/gm), ([, count, path = ""]) => [path, Number(count)]));
  };
  const kibibytes = await walk("-k");
  const inodes = question.countsInodes ? await walk("--inodes") : undefined;
  return new Map(
    Array.from(kibibytes, ([path, size]) => [path, { bytes: size * 1024, inodes: inodes?.get(path) ?? 0 }]),
  );
}

async function measureLayers(cri: Cri, pod: Pod, { signal, timeoutMs }: DiskQuestion): Promise<PodDisk["layers"]> {
  const running = runningContainersOf(pod);
  if (running.length === 0) return new Map();
  const filter = { labelSelector: { [POD_UID_LABEL]: pod.metadata.uid } };
  const { stats } = await cri.listContainerStats({ filter }, { signal, timeoutMs });
  return new Map(
    running.flatMap(({ id, name }) => {
      const layer = stats.find(({ attributes }) => attributes?.id === id)?.writableLayer;
      const used = { bytes: Number(layer?.usedBytes?.value ?? 0), inodes: Number(layer?.inodesUsed?.value ?? 0) };
      return layer ? [[name, used]] : [];
    }),
  );
}

async function measureVolumes(pod: Pod, memoryPaths: Set<string>, question: DiskQuestion): Promise<PodDisk["volumes"]> {
  const own = (pod.spec.volumes ?? [])
    .filter((it) => it.emptyDir || it.configMap || it.secret || it.downwardAPI || it.projected)
    .map((volume) => ({ name: volume.name, path: volumePath(pod.metadata.uid, volume) }));
  const onDisk = own.map(({ path }) => path).filter((path) => !memoryPaths.has(path));
  const walked = await measureDirectories(onDisk, question);
  const volumes: PodDisk["volumes"] = new Map();
  for (const { name, path } of own) {
    const fileSystem = memoryPaths.has(path) ? await unlessMissing(readFileSystem(path)) : undefined;
    const used = fileSystem
      ? { bytes: fileSystem.usedBytes, inodes: fileSystem.inodes - fileSystem.inodesFree, fileSystem }
      : walked.get(path);
    if (used !== undefined) volumes.set(name, used);
  }
  return volumes;
}

// The table holds real paths, and the last mount on a path is the one that shows.
async function listMemoryVolumes(): Promise<Set<string>> {
  const [real, mounts] = await Promise.all([realpath(PODS_DIRECTORY), readMounts()]);
  const types = new Map(mounts.map(({ path, type }) => [join(PODS_DIRECTORY, relative(real, path)), type]));
  return new Set(types.keys().filter((path) => ["tmpfs", "hugetlbfs"].includes(types.get(path) ?? "")));
}

function sum(parts: readonly Used[]): Used {
  return parts.reduce((a, b) => ({ bytes: a.bytes + b.bytes, inodes: a.inodes + b.inodes }), { bytes: 0, inodes: 0 });
}
