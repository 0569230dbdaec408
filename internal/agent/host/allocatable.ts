import { formatMillis, formatUnits, millisOf, unitsOf } from "../../api/quantity.ts";
import { amountOf } from "../../config/eviction-arguments.ts";
import type { KubeletSettings } from "../../config/kubelet-arguments.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { ResourceList } from "../volumes/downward-api.ts";
import { type CgroupLimits, cpuSharesOf } from "./cgroup-limits.ts";
import type { Machine } from "./machine.ts";

type Size = Pick<Machine, "cpus" | "memoryBytes" | "diskBytes" | "maxProcesses" | "hugePages">;
type Settings = Pick<KubeletSettings, "maxPods" | "kubeReserved" | "systemReserved" | "evictionHard">;

export interface Shares {
  capacity: ResourceList;
  /** The capacity, less what is reserved for the host and what eviction keeps free. */
  allocatable: ResourceList;
  /** For all pods together. They may go past `allocatable`, to where eviction notices. */
  podsLimits: CgroupLimits;
}

export function planShares(machine: Size, settings: Settings): Shares {
  const { kubeReserved, systemReserved, evictionHard, maxPods } = settings;
  const reserved = (name: keyof typeof kubeReserved, scaled = unitsOf): number =>
    Number(scaled(kubeReserved[name]) + scaled(systemReserved[name]));
  const [memoryBytes, diskBytes] = [inWholeKibibytes(machine.memoryBytes), inWholeKibibytes(machine.diskBytes)];
  const hugeBytes = machine.hugePages.reduce((sum, { pageBytes, count }) => sum + pageBytes * count, 0);
  const left = {
    cpu: machine.cpus * 1000 - reserved("cpu", millisOf),
    memory: memoryBytes - reserved("memory") - hugeBytes - amountOf(evictionHard["memory.available"], memoryBytes),
    "ephemeral-storage":
      diskBytes - reserved("ephemeral-storage") - amountOf(evictionHard["nodefs.available"], diskBytes),
    pid: machine.maxProcesses - reserved("pid"),
  };
  const [spent] = Object.entries(left).find(([, amount]) => amount < 0) ?? [];
  if (spent !== undefined) {
    throw new OperatorError(`the kubelet's settings reserve more ${spent} than this host has`, {
      fix: "lower kube-reserved, system-reserved or eviction-hard in --kubelet-arg",
    });
  }
  const listOf = (millicores: number, memory: number, disk: number): ResourceList => ({
    cpu: formatMillis(millicores),
    memory: formatUnits(memory, "binary"),
    "ephemeral-storage": formatUnits(disk, "binary"),
    pods: formatUnits(maxPods),
    ...Object.fromEntries(
      machine.hugePages.map(({ pageBytes, count }) => [
        hugePagesResource(pageBytes),
        formatUnits(pageBytes * count, "binary"),
      ]),
    ),
  });
  return {
    capacity: listOf(machine.cpus * 1000, memoryBytes, diskBytes),
    allocatable: listOf(left.cpu, left.memory, left["ephemeral-storage"]),
    podsLimits: {
      cpuShares: cpuSharesOf(BigInt(left.cpu)),
      memoryBytes: BigInt(memoryBytes - reserved("memory")),
      processes: reserved("pid") > 0 ? left.pid : undefined,
    },
  };
}

export function hugePagesResource(pageBytes: number): string {
  return `hugepages-${formatUnits(pageBytes, "binary")}`;
}

function inWholeKibibytes(bytes: number): number {
  return bytes - (bytes % 1024);
}
