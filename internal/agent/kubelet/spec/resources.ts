import type { Container, Pod } from "../../../api/generated/core-v1.ts";
import { isSidecar } from "../../../api/pod.ts";
import { podLimits, podRequests, qosClassOf } from "../../../api/pod-resources.ts";
import { millisOf, NANOS_PER_UNIT, unitsOf } from "../../../api/quantity.ts";
import type { KubeletSettings } from "../../../config/kubelet-arguments.ts";
import type { LinuxContainerResources } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import { hugePagesResource } from "../../host/allocatable.ts";
import { type CgroupLimits, CPU_PERIOD_MICROS, cpuSharesOf } from "../../host/cgroup-limits.ts";
import { podCgroup, type QosClass } from "../../host/cgroups.ts";
import type { PreparedHost } from "../../host/prepare.ts";
import { isCritical } from "../pods/priority.ts";

/** What of the node decides a pod's limits. */
export interface Sizing {
  host: Pick<PreparedHost, "machine" | "cgroups" | "limitsSwap">;
  config: { kubelet: Pick<KubeletSettings, "enforcesCpuLimits" | "podPidsLimit" | "swapBehavior"> };
}

const MIN_QUOTA_MICROS = 1000;
const NANOS_PER_MILLI = NANOS_PER_UNIT / 1000n;
const OOM_SCORE = { protected: -997, leastBurstable: 3, mostBurstable: 999, bestEffort: 1000 };

export function qosOf({ spec, status }: Pod): QosClass {
  return status.qosClass ?? qosClassOf(spec);
}

export function cgroupOf(pod: Pod): string {
  return podCgroup(pod.metadata.uid, qosOf(pod));
}

export function requestedMillicores({ spec }: Pod): bigint {
  return (podRequests(spec).get("cpu")?.nanos ?? 0n) / NANOS_PER_MILLI;
}

/** One container without a limit leaves the pod without one. */
export function podCgroupLimits(pod: Pod, sizing: Sizing): CgroupLimits {
  const { spec } = pod;
  const { podPidsLimit } = sizing.config.kubelet;
  const limits = podLimits(spec);
  const limitNanos = (name: string): bigint => {
    const isLimited = ({ resources }: Pick<typeof spec, "resources">): boolean =>
      millisOf(resources?.limits?.[name]) > 0n;
    const bounded = isLimited(spec) || [...(spec.initContainers ?? []), ...spec.containers].every(isLimited);
    return bounded ? (limits.get(name)?.nanos ?? 0n) : 0n;
  };
  const hugePages = hugePageLimits(sizing, (name) => (limits.get(name)?.nanos ?? 0n) / NANOS_PER_UNIT);
  return {
    cpuShares: cpuSharesOf(requestedMillicores(pod)),
    cpuQuotaMicros: cpuQuotaOf(limitNanos("cpu") / NANOS_PER_MILLI, sizing) || undefined,
    memoryBytes: limitNanos("memory") / NANOS_PER_UNIT || undefined,
    processes: podPidsLimit > 0 ? podPidsLimit : undefined,
    hugePageBytes: new Map(hugePages.flatMap(({ pageSize, limit }) => (limit > 0n ? [[pageSize, limit]] : []))),
  };
}

/** For runtimes that make a virtual machine of the pod's size. */
export function sandboxResources(
  pod: Pod,
  sizing: Sizing,
): Record<"resources" | "overhead", Init<LinuxContainerResources>> {
  const { overhead = {}, ...bare } = pod.spec;
  const { cpuShares, cpuQuotaMicros, memoryBytes } = podCgroupLimits({ ...pod, spec: bare }, sizing);
  const cpuPeriod = CPU_PERIOD_MICROS;
  return {
    resources: { cpuPeriod, cpuShares, cpuQuota: cpuQuotaMicros, memoryLimitInBytes: memoryBytes },
    overhead: pod.spec.overhead
      ? {
          cpuPeriod,
          cpuShares: cpuSharesOf(millisOf(overhead.cpu)),
          cpuQuota: cpuQuotaOf(millisOf(overhead.cpu), sizing),
          memoryLimitInBytes: unitsOf(overhead.memory),
        }
      : {},
  };
}

export function containerResources(pod: Pod, container: Container, sizing: Sizing): LinuxContainerResources {
  const { cgroups, limitsSwap, machine } = sizing.host;
  const limits = { ...pod.spec.resources?.limits, ...container.resources.limits };
  const memoryLimitInBytes = unitsOf(limits.memory);
  const unified = {
    // A container that has lost one of its processes is better restarted whole.
    "memory.oom.group": "1",
    ...(limitsSwap && { "memory.swap.max": String(swapBytesOf(pod, container, sizing)) }),
  };
  return {
    cpuPeriod: BigInt(CPU_PERIOD_MICROS),
    cpuQuota: BigInt(cpuQuotaOf(millisOf(limits.cpu), sizing)),
    cpuShares: BigInt(cpuSharesOf(millisOf(container.resources.requests?.cpu))),
    cpusetCpus: "",
    cpusetMems: "",
    memoryLimitInBytes,
    // cgroup v1 counts memory and swap together.
    memorySwapLimitInBytes: cgroups.version === 1 && limitsSwap ? memoryLimitInBytes : 0n,
    hugepageLimits: hugePageLimits(sizing, (name) => unitsOf(limits[name])),
    oomScoreAdj: BigInt(oomScoreOf(pod, container, machine.memoryBytes)),
    unified: cgroups.version === 2 ? unified : {},
  };
}

/** A Burstable container's share of the swap is its share of the memory. */
export function swapBytesOf(pod: Pod, { resources }: Container, { host, config }: Sizing): bigint {
  const request = unitsOf(resources.requests?.memory);
  const maySwap =
    config.kubelet.swapBehavior === "LimitedSwap" &&
    host.cgroups.version === 2 &&
    qosOf(pod) === "Burstable" &&
    !isCritical(pod) &&
    request !== unitsOf(resources.limits?.memory);
  return maySwap ? (request * BigInt(host.machine.swapBytes)) / BigInt(host.machine.memoryBytes) : 0n;
}

// Each size that the host has pages of, so that a container which asked for none gets none.
function hugePageLimits(
  { host }: Sizing,
  bytesOf: (resource: string) => bigint,
): LinuxContainerResources["hugepageLimits"] {
  const inUse = host.cgroups.hugetlbRoot === undefined ? [] : host.machine.hugePages.filter(({ count }) => count > 0);
  return inUse.map(({ pageBytes }) => {
    const resource = hugePagesResource(pageBytes);
    return { pageSize: resource.replace(/^hugepages-(\d+.)i$/, "$1B"), limit: bytesOf(resource) };
  });
}

function cpuQuotaOf(millicores: bigint, { config }: Sizing): number {
  if (millicores === 0n || !config.kubelet.enforcesCpuLimits) return 0;
  return Math.max(MIN_QUOTA_MICROS, (Number(millicores) * CPU_PERIOD_MICROS) / 1000);
}

// When the host runs out of memory, the kernel first kills what asked for least, and a sidecar after those it serves.
function oomScoreOf(pod: Pod, container: Container, hostMemoryBytes: number): number {
  const qosClass = qosOf(pod);
  if (qosClass === "Guaranteed" || pod.spec.priorityClassName === "system-node-critical") return OOM_SCORE.protected;
  if (qosClass === "BestEffort") return OOM_SCORE.bestEffort;
  const requestOf = ({ resources }: Container): number => Number(unitsOf(resources.requests?.memory));
  const served = isSidecar(container) ? Math.min(...pod.spec.containers.map(requestOf)) : 0;
  const score = 1000 - Math.floor((1000 * Math.max(served, requestOf(container))) / hostMemoryBytes);
  return Math.min(OOM_SCORE.mostBurstable, Math.max(OOM_SCORE.leastBurstable, score));
}
