import type { Pod } from "../../api/generated/core-v1.ts";
import { isPodFinished } from "../../api/pod.ts";
import type { Clock } from "../../clock/clock.ts";
import { cgroupPath } from "../host/cgroup-layout.ts";
import { QOS_CGROUPS } from "../host/cgroups.ts";
import type { PreparedHost } from "../host/prepare.ts";
import { readBootTimeMs, readHostCpuNanos, readHostMemory, readHostSwap } from "./host-usage.ts";
import { type GroupUsage, type PodUsage, readGroup, readPodsUsage } from "./pod-usage.ts";

/** The CPU time and the memory of the host and of all that runs in pods. */
export interface Snapshot {
  atMs: number;
  monotonicMs: number;
  /** Its memory's limit is all that the machine has. */
  node: GroupUsage;
  swapFreeBytes: number;
  allPods: GroupUsage | undefined;
  pods: PodUsage[];
}

export interface SnapshotDeps {
  host: Pick<PreparedHost, "cgroups" | "machine">;
  pods: { list(): Pod[] };
  clock: Clock;
}

export async function takeSnapshot({ host: { cgroups, machine }, pods, clock }: SnapshotDeps): Promise<Snapshot> {
  const startedMs = readBootTimeMs();
  const swap = readHostSwap();
  const memory = { ...readHostMemory(cgroups), limitBytes: machine.memoryBytes, swapBytes: swap.usedBytes };
  return {
    atMs: clock.nowMs(),
    monotonicMs: clock.monotonicMs(),
    node: { path: "/", startedMs, cpuNanos: readHostCpuNanos(cgroups), memory },
    swapFreeBytes: swap.freeBytes,
    allPods: readGroup(cgroups, cgroupPath(cgroups, QOS_CGROUPS.Guaranteed), startedMs),
    pods: await readPodsUsage(
      cgroups,
      pods.list().filter((pod) => !isPodFinished(pod)),
    ),
  };
}
