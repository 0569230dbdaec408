import { readFile, statfs } from "node:fs/promises";
import { availableParallelism, cpus, freemem, release, totalmem } from "node:os";
import { KUBELET_DIRECTORY } from "./paths.ts";

/** What does not change while the host is up. */
export interface Machine {
  cpus: number;
  memoryBytes: number;
  diskBytes: number;
  machineId: string;
  systemUuid: string;
  bootId: string;
  kernelVersion: string;
  osImage: string;
  hasAppArmor: boolean;
}

/** What is still free. */
export interface Headroom {
  memoryBytes: number;
  diskBytes: number;
  processes: number;
}

export async function readMachine(): Promise<Machine> {
  const [disk, machineId, systemUuid, bootId, osRelease, appArmor] = await Promise.all([
    statfs(KUBELET_DIRECTORY),
    readFact("/etc/machine-id"),
    readFact("/sys/class/dmi/id/product_uuid"),
    readFact("/proc/sys/kernel/random/boot_id"),
    readFact("/etc/os-release"),
    readFact("/sys/module/apparmor/parameters/enabled"),
  ]);
  return {
    cpus: cpus().length || availableParallelism(),
    memoryBytes: totalmem(),
    diskBytes: disk.blocks * disk.bsize,
    machineId,
    systemUuid: systemUuid || machineId,
    bootId,
    kernelVersion: release(),
    osImage: /^PRETTY_NAME=["']?(.*?)["']?$/m.exec(osRelease)?.[1] ?? "Unknown",
    hasAppArmor: appArmor === "Y",
  };
}

export async function readHeadroom(): Promise<Headroom> {
  const [disk, load, maxPid] = await Promise.all([
    statfs(KUBELET_DIRECTORY),
    readFact("/proc/loadavg"),
    readFact("/proc/sys/kernel/pid_max"),
  ]);
  const tasks = Number(/\/(\d+)/.exec(load)?.[1]);
  return { memoryBytes: freemem(), diskBytes: disk.bavail * disk.bsize, processes: Number(maxPid) - tasks };
}

// Boards and virtual machines lack some of these files, and a node runs well without them.
async function readFact(path: string): Promise<string> {
  return (await readFile(path, "utf8").catch(() => "")).trim();
}
