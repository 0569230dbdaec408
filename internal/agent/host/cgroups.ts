import { mkdir, readdir, readFile, rmdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import { listNames, unlessMissing } from "./directories.ts";
import { isWithin, type Mount, readMounts } from "./mounts.ts";

export type QosClass = "Guaranteed" | "Burstable" | "BestEffort";

/** In cgroup v1's units, as CRI has them. A limit that is left out is not set. */
export interface CgroupLimits {
  cpuShares: number;
  cpuQuotaMicros?: number;
  memoryBytes?: bigint;
}

export interface CgroupLayout {
  version: 1 | 2;
  cpuRoot: string;
  memoryRoot: string;
  /** Every hierarchy in which a runtime may make a pod's group. */
  roots: string[];
}

export const CPU_PERIOD_MICROS = 100_000;
export const MIN_CPU_SHARES = 2;
export const MAX_CPU_SHARES = 262_144;
const CGROUP_ROOT = "/sys/fs/cgroup";
const V2_CONTROLLERS = ["cpu", "cpuset", "memory", "pids", "io", "hugetlb"];

export const QOS_CGROUPS: Record<QosClass, string> = {
  Guaranteed: "/kubepods",
  Burstable: "/kubepods/burstable",
  BestEffort: "/kubepods/besteffort",
};

export function podCgroup(uid: string, qosClass: QosClass): string {
  return `${QOS_CGROUPS[qosClass]}/pod${uid}`;
}

export async function readCgroupLayout(): Promise<CgroupLayout> {
  const layout = cgroupLayoutOf(await readMounts());
  const offered = layout?.version === 2 ? await readWords(join(CGROUP_ROOT, "cgroup.controllers")) : ["cpu", "memory"];
  if (layout !== undefined && offered.includes("cpu") && offered.includes("memory")) return layout;
  throw new OperatorError("cannot run pods: this host lacks the cpu or the memory cgroup controller", {
    fix: 'add "cgroup_enable=memory cgroup_memory=1" to the kernel\'s command line and reboot, or use --disable-agent',
  });
}

export function cgroupLayoutOf(mounts: readonly Mount[]): CgroupLayout | undefined {
  const standard = mounts.filter(({ path, type }) => isWithin(path, CGROUP_ROOT) && type.startsWith("cgroup"));
  if (standard.some(({ path, type }) => path === CGROUP_ROOT && type === "cgroup2")) {
    return { version: 2, cpuRoot: CGROUP_ROOT, memoryRoot: CGROUP_ROOT, roots: [CGROUP_ROOT] };
  }
  const [cpuRoot, memoryRoot] = ["cpu", "memory"].map(
    (controller) => standard.find(({ superOptions }) => superOptions.includes(controller))?.path,
  );
  if (cpuRoot === undefined || memoryRoot === undefined) return undefined;
  return { version: 1, cpuRoot, memoryRoot, roots: [...new Set(standard.map(({ path }) => path))] };
}

/** The files that put limits on a group, and their contents. */
export function renderLimits(layout: CgroupLayout, group: string, limits: CgroupLimits): [string, string][] {
  const { cpuShares, cpuQuotaMicros, memoryBytes } = limits;
  const cpu = (file: string): string => join(layout.cpuRoot, group, file);
  const memory = (file: string): string => join(layout.memoryRoot, group, file);
  const weight = 1 + Math.floor(((cpuShares - MIN_CPU_SHARES) * 9999) / (MAX_CPU_SHARES - MIN_CPU_SHARES));
  const files: [string, string | number | bigint | undefined][] =
    layout.version === 1
      ? [
          [cpu("cpu.shares"), cpuShares],
          [cpu("cpu.cfs_quota_us"), cpuQuotaMicros],
          [memory("memory.limit_in_bytes"), memoryBytes],
        ]
      : [
          [cpu("cpu.weight"), weight],
          [cpu("cpu.max"), cpuQuotaMicros && `${cpuQuotaMicros} ${CPU_PERIOD_MICROS}`],
          [memory("memory.max"), memoryBytes],
        ];
  return files.flatMap(([path, value]) => (value === undefined ? [] : [[path, String(value)]]));
}

/** Makes the group, whose parent must exist, and limits it. The runtime adds it to the other v1 hierarchies. */
export async function applyCgroup(layout: CgroupLayout, group: string, limits: CgroupLimits): Promise<void> {
  for (const root of new Set([layout.cpuRoot, layout.memoryRoot])) await mkdir(join(root, group), { recursive: true });
  await Promise.all(renderLimits(layout, group, limits).map(([path, value]) => writeFile(path, value)));
}

/** Makes the groups of the three QoS classes. Together, pods get no more than the node has. */
export async function prepareQosCgroups(layout: CgroupLayout, node: CgroupLimits): Promise<void> {
  await delegateControllers(layout, "/");
  for (const group of Object.values(QOS_CGROUPS)) {
    await applyCgroup(layout, group, group === QOS_CGROUPS.Guaranteed ? node : { cpuShares: MIN_CPU_SHARES });
    await delegateControllers(layout, group);
  }
}

export async function listPodCgroupUids({ roots }: CgroupLayout): Promise<string[]> {
  const parents = roots.flatMap((root) => Object.values(QOS_CGROUPS).map((group) => join(root, group)));
  const names = (await Promise.all(parents.map(listNames))).flat();
  return names.filter((name) => name.startsWith("pod")).map((name) => name.slice("pod".length));
}

/** Throws while a process is left in it. */
export async function removePodCgroup({ roots }: CgroupLayout, uid: string): Promise<void> {
  const name = basename(podCgroup(uid, "Guaranteed"));
  const groups = roots.flatMap((root) => Object.values(QOS_CGROUPS).map((parent) => join(root, parent, name)));
  await Promise.all(groups.map(removeGroup));
}

async function removeGroup(path: string): Promise<void> {
  const entries = await unlessMissing(readdir(path, { withFileTypes: true }));
  if (entries === undefined) return;
  for (const entry of entries) if (entry.isDirectory()) await removeGroup(join(path, entry.name));
  await unlessMissing(rmdir(path));
}

// On cgroup v2 a group has only the controllers that its parent hands down.
async function delegateControllers({ version, cpuRoot }: CgroupLayout, group: string): Promise<void> {
  if (version === 1) return;
  const offered = await readWords(join(cpuRoot, group, "cgroup.controllers"));
  const wanted = V2_CONTROLLERS.filter((controller) => offered.includes(controller));
  await writeFile(join(cpuRoot, group, "cgroup.subtree_control"), wanted.map((name) => `+${name}`).join(" "));
}

async function readWords(path: string): Promise<string[]> {
  return (await readFile(path, "utf8")).trim().split(" ");
}
