import { findCondition } from "../../api/conditions.ts";
import type { Container, Pod, PodSpec } from "../../api/generated/core-v1.ts";
import { isSidecar } from "../../api/pod.ts";
import { type Amounts, podRequests } from "../../api/pod-resources.ts";
import { NANOS_PER_UNIT, quantityOf } from "../../api/quantity.ts";

/** Millicores for `cpu`, and whole units for every other resource. */
export type Resources = Map<string, bigint>;

/** A pod, with the sums that every cycle would otherwise repeat. */
export interface PodInfo {
  readonly pod: Pod;
  readonly requests: Resources;
  /** Containers that ask for no processor or memory count as small ones, or all would pile onto one node. */
  readonly scoringRequests: Resources;
}

const NOMINAL_REQUESTS = { cpu: "100m", memory: "200Mi" };

export function podInfoOf(pod: Pod): PodInfo {
  const spec = specWhileResizing(pod);
  const requests = resourcesOf(podRequests(spec));
  // In a pod with requests of its own, a container that asks for nothing shares what the others ask for.
  const lacking = Object.entries(NOMINAL_REQUESTS).filter(
    ([name]) => !(spec.resources?.requests && requests.has(name)),
  );
  const withNominalRequests = (container: Container): Container => ({
    ...container,
    resources: { requests: { ...Object.fromEntries(lacking), ...container.resources.requests } },
  });
  const nominal = {
    ...spec,
    containers: spec.containers.map(withNominalRequests),
    initContainers: spec.initContainers?.map(withNominalRequests),
  };
  return { pod, requests, scoringRequests: resourcesOf(podRequests(nominal)) };
}

export function priorityOf({ spec }: Pod): number {
  return spec.priority ?? 0;
}

export function resourcesOf(amounts: Amounts): Resources {
  const resources: Resources = new Map();
  for (const [name, { nanos }] of amounts) {
    const unit = name === "cpu" ? NANOS_PER_UNIT / 1000n : NANOS_PER_UNIT;
    resources.set(name, (nanos + unit - 1n) / unit);
  }
  return resources;
}

export function amountOf(resources: Resources, name: string): bigint {
  return resources.get(name) ?? 0n;
}

/** A container keeps what it has until the kubelet has shrunk it, and never gets what the kubelet has refused. */
function specWhileResizing({ spec, status }: Pod): PodSpec {
  const statuses = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
  if (statuses.length === 0) return spec;
  const byName = new Map(statuses.map((each) => [each.name, each]));
  const isRefused = findCondition(status.conditions, "PodResizePending")?.reason === "Infeasible";
  const withLargest = (container: Container): Container => {
    const { resources, allocatedResources } = byName.get(container.name) ?? {};
    if (resources === undefined) return container;
    const lists = [isRefused ? {} : container.resources.requests, resources.requests, allocatedResources];
    const rising = lists
      .flatMap((list) => Object.entries(list ?? {}))
      .sort(([, a], [, b]) => Number(quantityOf(a).nanos - quantityOf(b).nanos));
    return { ...container, resources: { requests: Object.fromEntries(rising) } };
  };
  return {
    ...spec,
    containers: spec.containers.map(withLargest),
    initContainers: spec.initContainers?.map((container) =>
      isSidecar(container) ? withLargest(container) : container,
    ),
  };
}
