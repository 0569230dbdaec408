import type { Pod } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { podRequests } from "../../../api/pod-resources.ts";
import { formatUnits, NANOS_PER_UNIT, unitsOf } from "../../../api/quantity.ts";
import type { Starved } from "./thresholds.ts";

/** What a pod uses of the resource that is short. */
export interface Consumption {
  total: number;
  /** By name, where it can be told. */
  containers: ReadonlyMap<string, number>;
}

/**
 * The first to be evicted comes first: pods over their request, then those of low priority, then those furthest over.
 * A pod that could not be measured counts as being over without bound.
 */
export function rankPods(pods: readonly Pod[], resource: Starved, uses: ReadonlyMap<string, Consumption>): Pod[] {
  const ranks = pods.map((pod) => {
    const used = uses.get(pod.metadata.uid)?.total;
    const request = Number((podRequests(pod.spec).get(resource)?.nanos ?? 0n) / NANOS_PER_UNIT);
    const excess = (used ?? Number.MAX_SAFE_INTEGER) - request;
    // Process IDs cannot be requested.
    const tier = resource === "pids" ? 0 : used === undefined ? 0 : excess > 0 ? 1 : 2;
    return { pod, tier, priority: pod.spec.priority ?? 0, excess };
  });
  return ranks.sort((a, b) => a.tier - b.tier || a.priority - b.priority || b.excess - a.excess).map(({ pod }) => pod);
}

/** The rest of an eviction's message, and its Event's annotations. */
export function blame(
  { metadata, spec }: Pod,
  resource: Starved,
  use: Consumption | undefined,
): { message: string; annotations: Record<string, string> } {
  if (use === undefined) return { message: "", annotations: {} };
  const sentence = (subject: string, used: string, request: string): string =>
    `${subject} was using ${used}, request is ${request}, has larger consumption of ${resource}. `;
  const offenders = [...spec.containers, ...(spec.initContainers ?? [])].flatMap(({ name, resources }) => {
    const [used = 0, request = "0"] = [use.containers.get(name), own(resources.requests, resource)];
    return used > unitsOf(request) ? { name, used: formatUnits(used, "binary"), request } : [];
  });
  const podRequest = own(spec.resources?.requests, resource);
  const podUsed = formatUnits(use.total, "binary");
  return {
    message: [
      podRequest === undefined ? "" : sentence(`Pod ${metadata.name}`, podUsed, podRequest),
      ...offenders.map(({ name, used, request }) => sentence(`Container ${name}`, used, request)),
    ].join(""),
    annotations: {
      ...(podRequest !== undefined && { offending_pod: metadata.name, offending_pod_usage: podUsed }),
      offending_containers: offenders.map(({ name }) => name).join(),
      offending_containers_usage: offenders.map(({ used }) => used).join(),
      starved_resource: resource,
    },
  };
}
