import { join } from "node:path";
import type { Pod } from "../../api/generated/core-v1.ts";
import { timeMs } from "../../api/time.ts";
import { type CgroupLayout, cgroupPath } from "../host/cgroup-layout.ts";
import { listNames } from "../host/directories.ts";
import { cgroupOf } from "../kubelet/spec/resources.ts";
import { type MemoryUsage, readCpuNanos, readMemory, readProcessIds } from "./cgroup-usage.ts";
import { type InterfaceUsage, readInterfaces } from "./network-usage.ts";

/** One cgroup at one moment. */
export interface GroupUsage {
  path: string;
  startedMs: number;
  cpuNanos: number;
  memory: MemoryUsage;
}

export interface RunningContainer {
  id: string;
  name: string;
  image: string;
  startedMs: number;
}

export interface PodUsage extends GroupUsage {
  pod: Pod;
  containers: (GroupUsage & RunningContainer)[];
  /** The groups in the pod's that belong to none of those containers, such as its sandbox's. */
  otherPaths: string[];
}

export function runningContainersOf({ status }: Pod): RunningContainer[] {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = status;
  return [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses].flatMap(
    ({ name, image, containerID, state: { running } }) =>
      running && containerID
        ? { id: containerID.replace(/^.*:\/\//, ""), name, image, startedMs: timeMs(running.startedAt) ?? 0 }
        : [],
  );
}

/** Reads the cgroups alone, so it works while the runtime is away. A pod that has no group is left out. */
export async function readPodsUsage(layout: CgroupLayout, pods: readonly Pod[]): Promise<PodUsage[]> {
  const all: PodUsage[] = [];
  for (const pod of pods) {
    const path = cgroupPath(layout, cgroupOf(pod));
    const paths = (await listNames(join(layout.memoryRoot, path)))
      .map((name) => join(path, name))
      .filter((inner) => containerIdOf(inner) !== undefined);
    const own = readGroup(layout, path, timeMs(pod.status.startTime ?? pod.metadata.creationTimestamp) ?? 0);
    if (own === undefined) continue;
    const containers = runningContainersOf(pod).flatMap((container) => {
      const inner = paths.find((it) => containerIdOf(it) === container.id);
      const usage = inner && readGroup(layout, inner, container.startedMs);
      return usage ? { ...container, ...usage } : [];
    });
    all.push({
      ...own,
      pod,
      containers,
      otherPaths: paths.filter((it) => !containers.some(({ path }) => path === it)),
    });
  }
  return all;
}

export function readGroup(layout: CgroupLayout, path: string, startedMs: number): GroupUsage | undefined {
  const memory = readMemory(layout, path);
  return memory && { path, startedMs, memory, cpuNanos: readCpuNanos(layout, path) ?? 0 };
}

/** A runtime names a group `ID`, or `RUNTIME-ID.scope` under systemd. */
export function containerIdOf(path: string): string | undefined {
  return /(?<!conmon)[/:-]([\da-f]{64})(?:\.scope)?$/.exec(path)?.[1];
}

export function readPodInterfaces(layout: CgroupLayout, { otherPaths, containers }: PodUsage): InterfaceUsage[] {
  const paths = [...otherPaths, ...containers.map(({ path }) => path)];
  const [processId] = paths.values().flatMap((path) => readProcessIds(layout, path));
  return processId === undefined ? [] : readInterfaces(processId);
}
