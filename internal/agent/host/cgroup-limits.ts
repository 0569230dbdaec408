import { join } from "node:path";
import { type CgroupLayout, cgroupPath } from "./cgroup-layout.ts";

/** In cgroup v1's units, as CRI has them. A limit that is left out is lifted. */
export interface CgroupLimits {
  cpuShares: number;
  cpuQuotaMicros?: number;
  memoryBytes?: bigint;
  processes?: number;
  /** By the kernel's name for the size of a page, such as `2MB`. */
  hugePageBytes?: ReadonlyMap<string, bigint>;
}

export const CPU_PERIOD_MICROS = 100_000;
export const MIN_CPU_SHARES = 2;
const MAX_CPU_SHARES = 262_144;

export function cpuSharesOf(millicores: bigint): number {
  return Math.min(MAX_CPU_SHARES, Math.max(MIN_CPU_SHARES, Number((millicores * 1024n) / 1000n)));
}

/** The files that put limits on a group, and their contents. */
export function renderLimitFiles(layout: CgroupLayout, group: string, limits: CgroupLimits): [string, string][] {
  const { cpuRoot, memoryRoot, pidsRoot } = layout;
  const { cpuShares, cpuQuotaMicros, memoryBytes, processes } = limits;
  const files: [root: string | undefined, name: string, value: string | number | bigint][] =
    layout.version === 1
      ? [
          [cpuRoot, "cpu.shares", cpuShares],
          [cpuRoot, "cpu.cfs_quota_us", cpuQuotaMicros ?? -1],
          [memoryRoot, "memory.limit_in_bytes", memoryBytes ?? -1],
        ]
      : [
          [cpuRoot, "cpu.weight", weightOf(cpuShares)],
          [cpuRoot, "cpu.max", `${cpuQuotaMicros ?? "max"} ${CPU_PERIOD_MICROS}`],
          [memoryRoot, "memory.max", memoryBytes ?? "max"],
        ];
  files.push([pidsRoot, "pids.max", processes ?? "max"]);
  const path = cgroupPath(layout, group);
  return files.flatMap(([root, name, value]) => (root === undefined ? [] : [[join(root, path, name), String(value)]]));
}

/** systemd has no properties for these. */
export function renderHugePageFiles(layout: CgroupLayout, group: string, limits: CgroupLimits): [string, string][] {
  const { hugetlbRoot, version } = layout;
  if (hugetlbRoot === undefined) return [];
  return [...(limits.hugePageBytes ?? [])].map(([size, bytes]) => [
    join(hugetlbRoot, cgroupPath(layout, group), `hugetlb.${size}.${version === 1 ? "limit_in_bytes" : "max"}`),
    String(bytes),
  ]);
}

/** The same limits, as properties of a slice. */
export function renderSliceProperties({ version }: Pick<CgroupLayout, "version">, limits: CgroupLimits): string[] {
  const { cpuShares, cpuQuotaMicros, memoryBytes = "infinity", processes = "infinity" } = limits;
  // Some releases of systemd keep whole percents only.
  const quota = cpuQuotaMicros === undefined ? "" : `${Math.ceil((cpuQuotaMicros * 100) / CPU_PERIOD_MICROS)}%`;
  return [
    ...["CPU", "Memory", "Tasks"].map((name) => `${name}Accounting=yes`),
    version === 1 ? `CPUShares=${cpuShares}` : `CPUWeight=${weightOf(cpuShares)}`,
    `CPUQuota=${quota}`,
    `${version === 1 ? "MemoryLimit" : "MemoryMax"}=${memoryBytes}`,
    `TasksMax=${processes}`,
  ];
}

function weightOf(cpuShares: number): number {
  return 1 + Math.floor(((cpuShares - MIN_CPU_SHARES) * 9999) / (MAX_CPU_SHARES - MIN_CPU_SHARES));
}
