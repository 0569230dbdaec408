import type { Container, Pod } from "../../api/generated/core-v1.ts";
import { type Amounts, podRequests } from "../../api/pod-resources.ts";
import { NANOS_PER_UNIT } from "../../api/quantity.ts";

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
  const { spec } = pod;
  const nominal = {
    ...spec,
    containers: spec.containers.map(withNominalRequests),
    initContainers: spec.initContainers?.map(withNominalRequests),
  };
  return { pod, requests: resourcesOf(podRequests(spec)), scoringRequests: resourcesOf(podRequests(nominal)) };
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

function withNominalRequests(container: Container): Container {
  return { ...container, resources: { requests: { ...NOMINAL_REQUESTS, ...container.resources.requests } } };
}
