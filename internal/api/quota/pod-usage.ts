import type { Container, Pod, PodSpec } from "../generated/core-v1.ts";
import { isPodFinished } from "../pod.ts";
import { type Amounts, isOutsideKubernetes, podLimits, podRequests } from "../pod-resources.ts";
import { compareQuantities, quantityOf } from "../quantity.ts";
import { timeMs } from "../time.ts";

const COMPUTE = ["cpu", "memory", "ephemeral-storage"];

export function isPodQuotaName(name: string): boolean {
  const [, side, resource = ""] = /^(requests\.|limits\.)?(.*)$/s.exec(name) ?? [];
  if (name === "pods" || COMPUTE.includes(resource)) return true;
  if (resource.startsWith("hugepages-")) return side !== "limits.";
  return side === "requests." && isOutsideKubernetes(resource);
}

/** Nothing, once it has ended or should long have: a pod on a lost node must not block its replacement. */
export function podUsage(pod: Pod, nowMs: number): Amounts {
  if (isPodFinished(pod) || nowMs > quotaEndMs(pod)) return new Map();
  const spec = specAsHeld(pod);
  const requests = [...podRequests(spec)];
  const all: Amounts = new Map([
    ["pods", quantityOf("1")],
    ...requests.filter(([name]) => COMPUTE.includes(name) || name.startsWith("hugepages-")),
    ...requests.map(([name, amount]) => [`requests.${name}`, amount] as const),
    ...[...podLimits(spec)].map(([name, amount]) => [`limits.${name}`, amount] as const),
  ]);
  return new Map([...all].filter(([name]) => isPodQuotaName(name)));
}

/** When a deleted pod should long have ended. Infinity for any other. */
export function quotaEndMs({ metadata }: Pod): number {
  const { deletionTimestamp, deletionGracePeriodSeconds = Infinity } = metadata;
  return (timeMs(deletionTimestamp) ?? Infinity) + Number(deletionGracePeriodSeconds) * 1000;
}

/** For each of these quota names that every container must state, the containers that do not. */
export function unstatedResources({ spec }: Pod, names: readonly string[]): Map<string, string[]> {
  const unstated = new Map<string, string[]>();
  if (Object.keys({ ...spec.resources?.requests, ...spec.resources?.limits }).length > 0) return unstated;
  for (const name of names.toSorted()) {
    const [, side, resource] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(name) ?? [];
    if (resource === undefined) continue;
    const silent = [...spec.containers, ...(spec.initContainers ?? [])].filter(
      ({ resources }) => resources[side === "limits" ? side : "requests"]?.[resource] === undefined,
    );
    if (silent.length > 0) unstated.set(name, silent.map((container) => container.name).sort());
  }
  return unstated;
}

// During a resize a container holds the greater of what it has and what it asks for, unless it can never have that.
function specAsHeld({ spec, status }: Pod): PodSpec {
  const statuses = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
  const byName = new Map(statuses.map((it) => [it.name, it]));
  const isInfeasible = status.conditions?.some((it) => it.type === "PodResizePending" && it.reason === "Infeasible");
  const held = (container: Container): Container => {
    const { resources: actual, allocatedResources } = byName.get(container.name) ?? {};
    if (actual === undefined) return container;
    const wanted = isInfeasible ? {} : container.resources;
    const requests = greatest(wanted.requests, actual.requests, allocatedResources);
    return { ...container, resources: { requests, limits: greatest(wanted.limits, actual.limits) } };
  };
  return { ...spec, containers: spec.containers.map(held), initContainers: spec.initContainers?.map(held) };
}

function greatest(...lists: (Record<string, string> | undefined)[]): Record<string, string> {
  const entries = lists.flatMap((list) => Object.entries(list ?? {}));
  return Object.fromEntries(entries.sort(([, a], [, b]) => compareQuantities(a, b)));
}
