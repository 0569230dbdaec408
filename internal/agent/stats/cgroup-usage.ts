import { basename, join } from "node:path";
import { readKernelFile, readNumber, readTable, scaled } from "../../files/kernel-files.ts";
import type { CgroupLayout } from "../host/cgroup-layout.ts";

// Each function here takes a group's path within a hierarchy, and answers alike on cgroup v1 and v2.

export interface MemoryUsage {
  usageBytes: number;
  /** What could not be freed at once. Evictions and `kubectl top` go by it. */
  workingSetBytes: number;
  rssBytes?: number;
  cacheBytes?: number;
  mappedBytes?: number;
  swapBytes?: number;
  pageFaults?: number;
  majorPageFaults?: number;
  limitBytes?: number;
}

/** The figures that only `/metrics/cadvisor` shows. */
export interface GroupDetails {
  userSeconds?: number;
  systemSeconds?: number;
  periods?: number;
  throttledPeriods?: number;
  throttledSeconds?: number;
  cpuShares?: number;
  cpuQuotaMicros?: number;
  cpuPeriodMicros?: number;
  peakMemoryBytes?: number;
  memoryLimitHits?: number;
  oomKills?: number;
  /** By `major:minor`. */
  disks: Map<string, DiskTraffic>;
}

export type DiskTraffic = Partial<Record<"reads" | "writes" | "readBytes" | "writtenBytes", number>>;

// Cgroup v1 says "no limit" with a number near 2^63.
const NO_LIMIT = 2 ** 62;
const SECONDS_PER_TICK = 0.01;

export function readCpuNanos(layout: CgroupLayout, path: string): number | undefined {
  if (layout.version === 1) return readNumber(rootOf(layout, "cpuacct"), path, "cpuacct.usage");
  return scaled(readTable(layout.cpuRoot, path, "cpu.stat").usage_usec, 1000);
}

/** Undefined if there is no such group. */
export function readMemory({ version, memoryRoot }: CgroupLayout, path: string): MemoryUsage | undefined {
  const directory = join(memoryRoot, path);
  const stat = readTable(directory, "memory.stat");
  const figure = (v1: string, v2 = v1): number | undefined => stat[version === 1 ? `total_${v1}` : v2];
  const [rssBytes, cacheBytes] = [figure("rss", "anon"), figure("cache", "file")];
  if (rssBytes === undefined) return undefined;
  // The root of cgroup v2 keeps no total.
  const usageBytes =
    readNumber(directory, version === 1 ? "memory.usage_in_bytes" : "memory.current") ?? rssBytes + (cacheBytes ?? 0);
  const limit = readNumber(directory, version === 1 ? "memory.limit_in_bytes" : "memory.max") ?? NO_LIMIT;
  return {
    usageBytes,
    workingSetBytes: Math.max(0, usageBytes - (figure("inactive_file") ?? 0)),
    rssBytes,
    cacheBytes,
    mappedBytes: figure("mapped_file", "file_mapped"),
    swapBytes: version === 1 ? stat.total_swap : readNumber(directory, "memory.swap.current"),
    pageFaults: figure("pgfault"),
    majorPageFaults: figure("pgmajfault"),
    limitBytes: limit < NO_LIMIT ? limit : undefined,
  };
}

/** Processes and threads: each takes a process ID. */
export function readTaskCount(layout: CgroupLayout, path: string): number | undefined {
  return readNumber(rootOf(layout, "pids"), path, "pids.current");
}

/** Those in the group itself, not in the groups below it. */
export function readProcessIds({ memoryRoot }: CgroupLayout, path: string): string[] {
  return readKernelFile(memoryRoot, path, "cgroup.procs").split("\n").filter(Boolean);
}

export function readDetails(layout: CgroupLayout, path: string): GroupDetails {
  const [cpu, memory] = [join(layout.cpuRoot, path), join(layout.memoryRoot, path)];
  const stat = readTable(cpu, "cpu.stat");
  const throttling = { periods: stat.nr_periods, throttledPeriods: stat.nr_throttled };
  if (layout.version === 1) {
    const ticks = readTable(rootOf(layout, "cpuacct"), path, "cpuacct.stat");
    const quota = readNumber(cpu, "cpu.cfs_quota_us") ?? -1;
    return {
      ...throttling,
      userSeconds: scaled(ticks.user, SECONDS_PER_TICK),
      systemSeconds: scaled(ticks.system, SECONDS_PER_TICK),
      throttledSeconds: scaled(stat.throttled_time, 1e-9),
      cpuShares: readNumber(cpu, "cpu.shares"),
      cpuQuotaMicros: quota > 0 ? quota : undefined,
      cpuPeriodMicros: readNumber(cpu, "cpu.cfs_period_us"),
      peakMemoryBytes: readNumber(memory, "memory.max_usage_in_bytes"),
      memoryLimitHits: readNumber(memory, "memory.failcnt"),
      oomKills: readTable(memory, "memory.oom_control").oom_kill,
      disks: readDisksV1(join(rootOf(layout, "blkio"), path)),
    };
  }
  const [, quota, period] = /^(?:(\d+)|max) (\d+)/.exec(readKernelFile(cpu, "cpu.max")) ?? [];
  const weight = readNumber(cpu, "cpu.weight");
  const events = readTable(memory, "memory.events");
  return {
    ...throttling,
    userSeconds: scaled(stat.user_usec, 1e-6),
    systemSeconds: scaled(stat.system_usec, 1e-6),
    throttledSeconds: scaled(stat.throttled_usec, 1e-6),
    cpuShares: weight && 2 + Math.floor(((weight - 1) * 262_142) / 9999),
    cpuQuotaMicros: Number(quota) || undefined,
    cpuPeriodMicros: Number(period) || undefined,
    peakMemoryBytes: readNumber(memory, "memory.peak"),
    memoryLimitHits: events.max,
    oomKills: events.oom_kill,
    disks: readDisksV2(cpu),
  };
}

function readDisksV1(directory: string): GroupDetails["disks"] {
  const disks: GroupDetails["disks"] = new Map();
  for (const [file, read, written] of [
    ["blkio.throttle.io_serviced_recursive", "reads", "writes"],
    ["blkio.throttle.io_service_bytes_recursive", "readBytes", "writtenBytes"],
  ] as const) {
    for (const [, device = "", way, value] of readKernelFile(directory, file).matchAll(/^(\S+) (Read|Write) (\d+)/gm)) {
      disks.set(device, { ...disks.get(device), [way === "Read" ? read : written]: Number(value) });
    }
  }
  return disks;
}

function readDisksV2(directory: string): GroupDetails["disks"] {
  const rows = readKernelFile(directory, "io.stat").matchAll(
    /(\d+:\d+) rbytes=(\d+) wbytes=(\d+) rios=(\d+) wios=(\d+)/g,
  );
  return new Map(
    Array.from(rows, ([, device = "", ...counts]) => {
      const [readBytes, writtenBytes, reads, writes] = counts.map(Number);
      return [device, { reads, writes, readBytes, writtenBytes }];
    }),
  );
}

// A hierarchy of v1 is mounted under the names of its controllers: `cpu,cpuacct`.
function rootOf({ roots, cpuRoot }: CgroupLayout, controller: string): string {
  return roots.find((root) => basename(root).split(",").includes(controller)) ?? cpuRoot;
}
