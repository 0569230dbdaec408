import { expect, test } from "vitest";
import { cgroupLayoutOf, cgroupPath } from "./cgroup-layout.ts";
import { renderLimitFiles, renderSliceProperties } from "./cgroup-limits.ts";
import { parseMountTable } from "./mounts.ts";

const layoutOf = (controllers, ...lines) =>
  cgroupLayoutOf(parseMountTable(lines.map((line) => `1 1 0:1 / ${line}\n`).join("")), controllers, "cgroupfs");
const limits = { cpuShares: 1024, cpuQuotaMicros: 50_100, memoryBytes: 4096n, processes: 9 };
const UNIFIED = "/sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate";

test("limits on cgroup v1, beside a v2 hierarchy without controllers", () => {
  const layout = layoutOf(
    [],
    "/sys/fs/cgroup/unified rw shared:1 - cgroup2 cgroup2 rw",
    "/sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset",
    "/sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct",
    "/sys/fs/cgroup/memory rw - cgroup cgroup rw,memory",
  );
  expect(layout.roots).toHaveLength(4);
  expect(renderLimitFiles(layout, "/p", limits)).toEqual([
    ["/sys/fs/cgroup/cpu,cpuacct/p/cpu.shares", "1024"],
    ["/sys/fs/cgroup/cpu,cpuacct/p/cpu.cfs_quota_us", "50100"],
    ["/sys/fs/cgroup/memory/p/memory.limit_in_bytes", "4096"],
  ]);
});

test("limits on cgroup v2, where one that is left out is lifted", () => {
  const layout = layoutOf(["cpu", "memory", "pids"], UNIFIED);
  expect(renderLimitFiles(layout, "/p", limits)).toEqual([
    ["/sys/fs/cgroup/p/cpu.weight", "39"],
    ["/sys/fs/cgroup/p/cpu.max", "50100 100000"],
    ["/sys/fs/cgroup/p/memory.max", "4096"],
    ["/sys/fs/cgroup/p/pids.max", "9"],
  ]);
  expect(renderLimitFiles(layout, "/p", { cpuShares: 2 }).map(([, value]) => value)).toEqual([
    "1",
    "max 100000",
    "max",
    "max",
  ]);
});

test("a host without the memory controller has no layout", () => {
  expect(layoutOf([], "/sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu")).toBeUndefined();
  expect(layoutOf(["cpu"], UNIFIED)).toBeUndefined();
});

test("under systemd a group is a slice", () => {
  expect(cgroupPath({ driver: "systemd" }, "/kubepods/burstable/poda-b")).toBe(
    "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-poda_b.slice",
  );
  expect(renderSliceProperties({ version: 2 }, limits).slice(3)).toEqual([
    "CPUWeight=39",
    "CPUQuota=51%",
    "MemoryMax=4096",
    "TasksMax=9",
  ]);
  expect(renderSliceProperties({ version: 1 }, { cpuShares: 2 }).slice(3)).toEqual([
    "CPUShares=2",
    "CPUQuota=",
    "MemoryLimit=infinity",
    "TasksMax=infinity",
  ]);
});
