import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import { findProgram } from "../../process/run.ts";
import { isWithin, type Mount, readMounts } from "./mounts.ts";

export type CgroupDriver = "cgroupfs" | "systemd";

export interface CgroupLayout {
  version: 1 | 2;
  driver: CgroupDriver;
  cpuRoot: string;
  memoryRoot: string;
  /** Unset where the kernel lacks the controller. */
  pidsRoot: string | undefined;
  hugetlbRoot: string | undefined;
  /** Every hierarchy in which a runtime may make a pod's group. */
  roots: string[];
}

const CGROUP_ROOT = "/sys/fs/cgroup";
const SYSTEMD_MARK = "/run/systemd/system";

export async function readCgroupLayout(driver: CgroupDriver = "cgroupfs"): Promise<CgroupLayout> {
  const offered = await readFile(join(CGROUP_ROOT, "cgroup.controllers"), "utf8").catch(() => "");
  const layout = cgroupLayoutOf(await readMounts(), offered.trim().split(" "), driver);
  if (layout !== undefined) return layout;
  throw new OperatorError("cannot run pods: this host lacks the cpu or the memory cgroup controller", {
    fix: 'add "cgroup_enable=memory cgroup_memory=1" to the kernel\'s command line and reboot, or use --disable-agent',
  });
}

/** `unifiedControllers` are those that cgroup v2 offers. */
export function cgroupLayoutOf(
  mounts: readonly Mount[],
  unifiedControllers: readonly string[],
  driver: CgroupDriver,
): CgroupLayout | undefined {
  const standard = mounts.filter(({ path, type }) => isWithin(path, CGROUP_ROOT) && type.startsWith("cgroup"));
  const isUnified = standard.some(({ path, type }) => path === CGROUP_ROOT && type === "cgroup2");
  const [cpuRoot, memoryRoot, pidsRoot, hugetlbRoot] = ["cpu", "memory", "pids", "hugetlb"].map((controller) => {
    if (isUnified) return unifiedControllers.includes(controller) ? CGROUP_ROOT : undefined;
    return standard.find(({ superOptions }) => superOptions.includes(controller))?.path;
  });
  if (cpuRoot === undefined || memoryRoot === undefined) return undefined;
  const roots = isUnified ? [CGROUP_ROOT] : [...new Set(standard.map(({ path }) => path))];
  return { version: isUnified ? 2 : 1, driver, cpuRoot, memoryRoot, pidsRoot, hugetlbRoot, roots };
}

/** Where systemd runs, it is the one manager of cgroups, and undoes what others set. */
export function usualCgroupDriver(): CgroupDriver {
  return existsSync(SYSTEMD_MARK) && findProgram("systemctl") !== undefined ? "systemd" : "cgroupfs";
}

/** Where a group such as `/kubepods/burstable` is, below each root. systemd has a slice, whose name repeats its parents'. */
export function cgroupPath({ driver }: Pick<CgroupLayout, "driver">, group: string): string {
  if (driver === "cgroupfs") return group;
  const names = group.split("/").flatMap((name) => (name === "" ? [] : name.replaceAll("-", "_")));
  return join("/", ...names.map((_, index) => `${names.slice(0, index + 1).join("-")}.slice`));
}
