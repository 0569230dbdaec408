import type { Container, Pod } from "../../../api/generated/core-v1.ts";
import { podLimits, podRequests, qosClassOf } from "../../../api/pod-resources.ts";
import { millisOf, NANOS_PER_UNIT, unitsOf } from "../../../api/quantity.ts";
import type { LinuxContainerResources } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import {
  type CgroupLimits,
  CPU_PERIOD_MICROS,
  MAX_CPU_SHARES,
  MIN_CPU_SHARES,
  podCgroup,
  type QosClass,
} from "../../host/cgroups.ts";

const MIN_QUOTA_MICROS = 1000;
const NANOS_PER_MILLI = NANOS_PER_UNIT / 1000n;
const OOM_SCORE = { protected: -997, leastBurstable: 3, mostBurstable: 999, bestEffort: 1000 };

export function qosOf({ spec, status }: Pod): QosClass {
  return status.qosClass ?? qosClassOf(spec);
}

export function cgroupOf(pod: Pod): string {
  return podCgroup(pod.metadata.uid, qosOf(pod));
}

export function cpuSharesOf(millicores: bigint): number {
  return Math.min(MAX_CPU_SHARES, Math.max(MIN_CPU_SHARES, Number((millicores * 1024n) / 1000n)));
}

export function requestedMillicores({ spec }: Pod): bigint {
  return (podRequests(spec).get("cpu")?.nanos ?? 0n) / NANOS_PER_MILLI;
}

/** One container without a limit leaves the pod without one. */
export function podCgroupLimits(pod: Pod): CgroupLimits {
  const { spec } = pod;
  const limitNanos = (name: string): bigint => {
    const isLimited = ({ resources }: Pick<typeof spec, "resources">): boolean =>
      millisOf(resources?.limits?.[name]) > 0n;
    const bounded = isLimited(spec) || [...(spec.initContainers ?? []), ...spec.containers].every(isLimited);
    return bounded ? (podLimits(spec).get(name)?.nanos ?? 0n) : 0n;
  };
  return {
    cpuShares: cpuSharesOf(requestedMillicores(pod)),
    cpuQuotaMicros: cpuQuotaOf(limitNanos("cpu") / NANOS_PER_MILLI) || undefined,
    memoryBytes: limitNanos("memory") / NANOS_PER_UNIT || undefined,
  };
}

export function containerResources(
  pod: Pod,
  container: Container,
  host: { memoryBytes: number; cgroupVersion: 1 | 2 },
): Init<LinuxContainerResources> {
  const limits = { ...pod.spec.resources?.limits, ...container.resources.limits };
  return {
    cpuPeriod: BigInt(CPU_PERIOD_MICROS),
    cpuQuota: BigInt(cpuQuotaOf(millisOf(limits.cpu))),
    cpuShares: BigInt(cpuSharesOf(millisOf(container.resources.requests?.cpu))),
    memoryLimitInBytes: unitsOf(limits.memory),
    oomScoreAdj: BigInt(oomScoreOf(pod, container, host.memoryBytes)),
    // A container that has lost one of its processes is better restarted whole.
    unified: host.cgroupVersion === 2 ? { "memory.oom.group": "1" } : {},
  };
}

function cpuQuotaOf(millicores: bigint): number {
  return millicores === 0n ? 0 : Math.max(MIN_QUOTA_MICROS, (Number(millicores) * CPU_PERIOD_MICROS) / 1000);
}

// When the host runs out of memory, the kernel first kills what asked for least.
function oomScoreOf(pod: Pod, { resources }: Container, hostMemoryBytes: number): number {
  const qosClass = qosOf(pod);
  if (qosClass === "Guaranteed" || pod.spec.priorityClassName === "system-node-critical") return OOM_SCORE.protected;
  if (qosClass === "BestEffort") return OOM_SCORE.bestEffort;
  const score = 1000 - Math.floor((1000 * Number(unitsOf(resources.requests?.memory))) / hostMemoryBytes);
  return Math.min(OOM_SCORE.mostBurstable, Math.max(OOM_SCORE.leastBurstable, score));
}
