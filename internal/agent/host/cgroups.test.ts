import { expect, test } from "vitest";
import { cgroupLayoutOf, renderLimits } from "./cgroups.ts";
import { parseMountTable } from "./mounts.ts";

const layoutOf = (...lines) => cgroupLayoutOf(parseMountTable(lines.map((line) => `1 1 0:1 / ${line}\n`).join("")));
const limits = { cpuShares: 1024, cpuQuotaMicros: 50_000, memoryBytes: 4096n };

test("limits on cgroup v1, beside a v2 hierarchy without controllers", () => {
  const layout = layoutOf(
    "/sys/fs/cgroup/unified rw shared:1 - cgroup2 cgroup2 rw",
    "/sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset",
    "/sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct",
    "/sys/fs/cgroup/memory rw - cgroup cgroup rw,memory",
  );
  expect(layout.roots).toHaveLength(4);
  expect(renderLimits(layout, "/p", limits)).toEqual([
    ["/sys/fs/cgroup/cpu,cpuacct/p/cpu.shares", "1024"],
    ["/sys/fs/cgroup/cpu,cpuacct/p/cpu.cfs_quota_us", "50000"],
    ["/sys/fs/cgroup/memory/p/memory.limit_in_bytes", "4096"],
  ]);
});

test("limits on cgroup v2", () => {
  const layout = layoutOf("/sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  expect(renderLimits(layout, "/p", limits)).toEqual([
    ["/sys/fs/cgroup/p/cpu.weight", "39"],
    ["/sys/fs/cgroup/p/cpu.max", "50000 100000"],
    ["/sys/fs/cgroup/p/memory.max", "4096"],
  ]);
  expect(renderLimits(layout, "/p", { cpuShares: 2 })).toEqual([["/sys/fs/cgroup/p/cpu.weight", "1"]]);
});

test("a host without the memory controller has no layout", () => {
  expect(layoutOf("/sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu")).toBeUndefined();
});
