import { expect, test } from "vitest";
import { parseHierarchies } from "./cgroups.ts";
import { parseMounts } from "./procfs.ts";

test("finds the one hierarchy of cgroup v2, and ignores a second mount of it", () => {
  const mounts = parseMounts(`35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate
90 26 0:30 / /run/other\\040place rw - cgroup2 none rw,nsdelegate
`);
  expect(mounts[1].path).toBe("/run/other place");
  expect(parseHierarchies(mounts, "0::/user.slice\n")).toEqual([{ path: "/sys/fs/cgroup", controllers: [] }]);
});

test("finds the mounted hierarchies of cgroup v1, joint and named ones too", () => {
  const mounts = parseMounts(`30 24 0:26 / /sys/fs/cgroup ro - tmpfs tmpfs ro,mode=755
31 30 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw
32 30 0:28 / /sys/fs/cgroup/systemd rw - cgroup cgroup rw,xattr,name=systemd
33 30 0:29 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct
`);
  expect(parseHierarchies(mounts, "3:rdma:/\n2:cpu,cpuacct:/a\n1:name=systemd:/\n0::/\n")).toEqual([
    { path: "/sys/fs/cgroup/cpu,cpuacct", controllers: ["cpu", "cpuacct"] },
    { path: "/sys/fs/cgroup/systemd", controllers: ["name=systemd"] },
    { path: "/sys/fs/cgroup/unified", controllers: [] },
  ]);
});
