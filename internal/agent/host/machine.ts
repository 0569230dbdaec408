import { existsSync } from "node:fs";
import { readFile, statfs } from "node:fs/promises";
import { availableParallelism, cpus, release, totalmem } from "node:os";
import { join } from "node:path";
import { listNames } from "./directories.ts";
import { KUBELET_DIRECTORY } from "./paths.ts";

/** The host as it was when proa started. */
export interface Machine {
  cpus: number;
  memoryBytes: number;
  swapBytes: number;
  diskBytes: number;
  maxProcesses: number;
  /** Each size that the kernel has, with the pages that are set aside. */
  hugePages: { pageBytes: number; count: number }[];
  machineId: string;
  systemUuid: string;
  bootId: string;
  kernelVersion: string;
  osImage: string;
  hasAppArmor: boolean;
  hasSeLinux: boolean;
  /** Files that tell of other pods' work, where this processor has them. */
  throttleCounters: string[];
}

const HUGE_PAGES_DIRECTORY = "/sys/kernel/mm/hugepages";

export async function readMachine(): Promise<Machine> {
  const [disk, machineId, systemUuid, bootId, osRelease, appArmor, maxPid, swapBytes, hugePages] = await Promise.all([
    statfs(KUBELET_DIRECTORY),
    readFact("/etc/machine-id"),
    readFact("/sys/class/dmi/id/product_uuid"),
    readFact("/proc/sys/kernel/random/boot_id"),
    readFact("/etc/os-release"),
    readFact("/sys/module/apparmor/parameters/enabled"),
    readFact("/proc/sys/kernel/pid_max"),
    readSwapBytes(),
    readHugePages(),
  ]);
  const count = cpus().length || availableParallelism();
  const counters = Array.from({ length: count }, (_, cpu) => `/sys/devices/system/cpu/cpu${cpu}/thermal_throttle`);
  return {
    cpus: count,
    memoryBytes: totalmem(),
    swapBytes,
    diskBytes: disk.blocks * disk.bsize,
    maxProcesses: Number(maxPid),
    hugePages,
    machineId,
    systemUuid: systemUuid || machineId,
    bootId,
    kernelVersion: release(),
    osImage: /^PRETTY_NAME=["']?(.*?)["']?$/m.exec(osRelease)?.[1] ?? "Unknown",
    hasAppArmor: appArmor === "Y",
    hasSeLinux: existsSync("/sys/fs/selinux/enforce"),
    throttleCounters: counters.filter(existsSync),
  };
}

export async function readSwapBytes(): Promise<number> {
  return Number(/^SwapTotal:\s*(\d+)/m.exec(await readFact("/proc/meminfo"))?.[1] ?? 0) * 1024;
}

async function readHugePages(): Promise<Machine["hugePages"]> {
  const sizes = (await listNames(HUGE_PAGES_DIRECTORY)).map(async (name) => ({
    pageBytes: Number(/\d+/.exec(name)?.[0]) * 1024,
    count: Number(await readFact(join(HUGE_PAGES_DIRECTORY, name, "nr_hugepages"))),
  }));
  return await Promise.all(sizes);
}

// Boards and virtual machines lack some of these files, and a node runs well without them.
async function readFact(path: string): Promise<string> {
  return (await readFile(path, "utf8").catch(() => "")).trim();
}
