import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import { findProgram } from "../../process/run.ts";
import { adviseOnControllers, readBootFacts } from "./cgroup-advice.ts";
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

export const NEEDED_CONTROLLERS = ["cpu", "memory"];

const CGROUP_ROOT = "/sys/fs/cgroup";
const SYSTEMD_MARK = "/run/systemd/system";

export async function readCgroupLayout(driver: CgroupDriver = "cgroupfs"): Promise<CgroupLayout> {
  const [mounts, offered] = await Promise.all([readMounts(), readUnifiedControllers()]);
  const layout = cgroupLayoutOf(mounts, offered, driver);
  if (layout !== undefined) return layout;
  const missing = NEEDED_CONTROLLERS.filter((name) => controllerRoot(mounts, offered, name) === undefined);
  const { problem, fix } = adviseOnControllers(missing, readBootFacts());
  throw new OperatorError(`cannot run pods: ${problem}`, { fix: `${fix}; or use --disable-agent` });
}

export async function readUnifiedControllers(): Promise<string[]> {
  return (await readFile(join(CGROUP_ROOT, "cgroup.controllers"), "utf8").catch(() => "")).trim().split(" ");
}

export function isUnified(mounts: readonly Mount[]): boolean {
  return mounts.some(({ path, type }) => path === CGROUP_ROOT && type === "cgroup2");
}

export function controllerRoot(mounts: readonly Mount[], unified: readonly string[], name: string): string | undefined {
  if (isUnified(mounts)) return unified.includes(name) ? CGROUP_ROOT : undefined;
  return mounts.filter(isStandard).find(({ superOptions }) => superOptions.includes(name))?.path;
}

function isStandard({ path, type }: Mount): boolean {
  return isWithin(path, CGROUP_ROOT) && type.startsWith("cgroup");
}

/** `unifiedControllers` are those that cgroup v2 offers. */
export function cgroupLayoutOf(
  mounts: readonly Mount[],
  unifiedControllers: readonly string[],
  driver: CgroupDriver,
): CgroupLayout | undefined {
  const [cpuRoot, memoryRoot, pidsRoot, hugetlbRoot] = ["cpu", "memory", "pids", "hugetlb"].map((name) =>
    controllerRoot(mounts, unifiedControllers, name),
  );
  if (cpuRoot === undefined || memoryRoot === undefined) return undefined;
  const roots = isUnified(mounts) ? [CGROUP_ROOT] : [...new Set(mounts.filter(isStandard).map(({ path }) => path))];
  return { version: isUnified(mounts) ? 2 : 1, driver, cpuRoot, memoryRoot, pidsRoot, hugetlbRoot, roots };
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
