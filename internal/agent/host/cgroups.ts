import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rmdir, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { type CgroupLayout, cgroupPath } from "./cgroup-layout.ts";
import {
  type CgroupLimits,
  MIN_CPU_SHARES,
  renderHugePageFiles,
  renderLimitFiles,
  renderSliceProperties,
} from "./cgroup-limits.ts";
import { listNames, unlessMissing } from "./directories.ts";
import { startSlice, stopSlice } from "./systemd-slices.ts";

export type QosClass = "Guaranteed" | "Burstable" | "BestEffort";

const V2_CONTROLLERS = ["cpu", "cpuset", "memory", "pids", "io", "hugetlb"];

/** Groups go by their names under the cgroupfs driver. `cgroupPath` says where one is. */
export const QOS_CGROUPS: Record<QosClass, string> = {
  Guaranteed: "/kubepods",
  Burstable: "/kubepods/burstable",
  BestEffort: "/kubepods/besteffort",
};

export function podCgroup(uid: string, qosClass: QosClass): string {
  return `${QOS_CGROUPS[qosClass]}/pod${uid}`;
}

/** Makes the group, whose parent must exist, and limits it. The runtime adds it to the other v1 hierarchies. */
export async function applyCgroup(layout: CgroupLayout, group: string, limits: CgroupLimits): Promise<void> {
  const hugePageFiles = renderHugePageFiles(layout, group, limits);
  if (layout.driver === "cgroupfs") return writeFiles([...renderLimitFiles(layout, group, limits), ...hugePageFiles]);
  await startSlice(basename(cgroupPath(layout, group)), renderSliceProperties(layout, limits));
  if (hugePageFiles.length === 0) return;
  const names = group.split("/");
  for (let depth = 1; depth < names.length; depth++)
    await delegate(layout, names.slice(0, depth).join("/"), ["hugetlb"]);
  await writeFiles(hugePageFiles);
}

/** Makes the groups of the three QoS classes. Together, pods get no more than `node`. */
export async function prepareQosCgroups(layout: CgroupLayout, node: CgroupLimits): Promise<void> {
  const controllers = layout.driver === "cgroupfs" ? V2_CONTROLLERS : [];
  await delegate(layout, "/", controllers);
  const prepare = async (group: string, limits: CgroupLimits): Promise<void> => {
    await applyCgroup(layout, group, limits);
    await delegate(layout, group, controllers);
  };
  const { Guaranteed: parent, ...children } = QOS_CGROUPS;
  await prepare(parent, node);
  await Promise.all(Object.values(children).map((group) => prepare(group, { cpuShares: MIN_CPU_SHARES })));
}

export async function listPodCgroupUids(layout: CgroupLayout): Promise<string[]> {
  const names = await Promise.all(directoriesOf(layout, Object.values(QOS_CGROUPS)).map(listNames));
  return names
    .flat()
    .flatMap((name) => /(?:^|-)pod([\da-f_-]+)(?:\.slice)?$/i.exec(name)?.[1]?.replaceAll("_", "-") ?? []);
}

/** Under the cgroupfs driver, it throws while a process is left in it. */
export async function removePodCgroup(layout: CgroupLayout, uid: string): Promise<void> {
  const groups = (Object.keys(QOS_CGROUPS) as QosClass[]).map((qosClass) => podCgroup(uid, qosClass));
  const directories = directoriesOf(layout, groups);
  if (layout.driver === "systemd") {
    for (const name of new Set(directories.filter(existsSync).map((path) => basename(path)))) await stopSlice(name);
  }
  await Promise.all(directories.map(removeGroup));
}

function directoriesOf(layout: CgroupLayout, groups: readonly string[]): string[] {
  return layout.roots.flatMap((root) => groups.map((group) => join(root, cgroupPath(layout, group))));
}

async function writeFiles(files: readonly [string, string][]): Promise<void> {
  const directories = [...new Set(files.map(([path]) => dirname(path)))];
  await Promise.all(directories.map((directory) => mkdir(directory, { recursive: true })));
  await Promise.all(files.map(([path, value]) => writeFile(path, value)));
}

async function removeGroup(path: string): Promise<void> {
  const entries = await unlessMissing(readdir(path, { withFileTypes: true }));
  if (entries === undefined) return;
  for (const entry of entries) if (entry.isDirectory()) await removeGroup(join(path, entry.name));
  await unlessMissing(rmdir(path));
}

// On cgroup v2 a group has only the controllers that its parent hands down.
async function delegate(layout: CgroupLayout, group: string, controllers: readonly string[]): Promise<void> {
  if (layout.version === 1 || controllers.length === 0) return;
  const directory = join(layout.cpuRoot, cgroupPath(layout, group));
  const offered = (await readFile(join(directory, "cgroup.controllers"), "utf8")).trim().split(" ");
  const wanted = controllers.filter((controller) => offered.includes(controller));
  await writeFile(join(directory, "cgroup.subtree_control"), wanted.map((name) => `+${name}`).join(" "));
}
