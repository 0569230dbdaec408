import { stat, statfs } from "node:fs/promises";
import { cpus } from "node:os";
import { readKernelFile, readNumber, readTable } from "../../files/kernel-files.ts";
import type { CgroupLayout } from "../host/cgroup-layout.ts";
import { KUBELET_DIRECTORY } from "../host/paths.ts";
import type { Cri } from "../runtime/cri.ts";
import { type MemoryUsage, readCpuNanos, readMemory } from "./cgroup-usage.ts";

export interface FileSystem {
  capacityBytes: number;
  /** Less what only root may use. */
  availableBytes: number;
  usedBytes: number;
  /** 0 where their number is not fixed, as on btrfs. */
  inodes: number;
  inodesFree: number;
}

/** Where the runtime keeps images and containers' own files. */
export interface ImageDisk {
  path: string;
  /** Whether it is another file system than the kubelet's. */
  isSeparate: boolean;
}

const RUNTIME_TIMEOUT_MS = 5000;

// Before Linux 5.9, the root of cgroup v2 has no figures.
export function readHostCpuNanos(layout: CgroupLayout): number {
  const busyMs = (): number => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
  return readCpuNanos(layout, "/") ?? busyMs() * 1e6;
}

export function readHostMemory(layout: CgroupLayout): MemoryUsage {
  const counted = readMemory(layout, "/");
  if (counted !== undefined) return counted;
  const { MemTotal = 0, MemFree = 0, "Inactive(file)": inactive = 0 } = readTable("/proc/meminfo");
  return { usageBytes: (MemTotal - MemFree) * 1024, workingSetBytes: (MemTotal - MemFree - inactive) * 1024 };
}

export function readHostSwap(): { freeBytes: number; usedBytes: number } {
  const { SwapTotal = 0, SwapFree = 0 } = readTable("/proc/meminfo");
  return { freeBytes: SwapFree * 1024, usedBytes: (SwapTotal - SwapFree) * 1024 };
}

export function readHostTasks(): { count: number; most: number } | undefined {
  const count = Number(/\/(\d+)/.exec(readKernelFile("/proc/loadavg"))?.[1]);
  const bounds = ["pid_max", "threads-max"].map((name) => readNumber("/proc/sys/kernel", name) ?? Infinity);
  const most = Math.min(...bounds);
  return Number.isFinite(count + most) ? { count, most } : undefined;
}

export function readBootTimeMs(): number {
  return (readTable("/proc/stat").btime ?? 0) * 1000;
}

export async function readFileSystem(path: string): Promise<FileSystem> {
  const { bsize, blocks, bfree, bavail, files, ffree } = await statfs(path);
  return {
    capacityBytes: blocks * bsize,
    availableBytes: bavail * bsize,
    usedBytes: (blocks - bfree) * bsize,
    inodes: files,
    inodesFree: ffree,
  };
}

/** With what the images take of it. Undefined while the runtime is away, or if its disk cannot be seen from here. */
export async function findImageDisk(
  cri: Cri,
  signal: AbortSignal,
): Promise<(ImageDisk & { usedBytes: number; inodesUsed: number }) | undefined> {
  try {
    const [usage] = (await cri.imageFsInfo({}, { signal, timeoutMs: RUNTIME_TIMEOUT_MS })).imageFilesystems;
    const path = usage?.fsId?.mountpoint ?? "";
    const [own, kubelets] = await Promise.all([stat(path), stat(KUBELET_DIRECTORY)]);
    return {
      path,
      isSeparate: own.dev !== kubelets.dev,
      usedBytes: Number(usage?.usedBytes?.value ?? 0),
      inodesUsed: Number(usage?.inodesUsed?.value ?? 0),
    };
  } catch {
    signal.throwIfAborted();
    return undefined;
  }
}
