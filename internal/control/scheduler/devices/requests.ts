import type { NodeSelector, NodeSelectorRequirement } from "../../../api/generated/core-v1.ts";
import type {
  AllocationResult,
  DeviceClass,
  DeviceRequest,
  ExactDeviceRequest,
  ResourceClaim,
} from "../../../api/generated/resource-v1.ts";
import { deepEqual } from "../../../api/json.ts";
import type { Offer } from "./pools.ts";

/** One way to meet a request: the request itself, or one of its `firstAvailable`. */
export interface Option extends ExactDeviceRequest {
  /** `request`, or `request/subrequest`. */
  name: string;
  requestName: string;
}

/** An option with the devices that it gets. */
export interface Grant {
  option: Option;
  offers: readonly Offer[];
}

export type ClassOf = (name: string) => DeviceClass | undefined;

export function optionsOf({ name, exactly, firstAvailable = [] }: DeviceRequest): Option[] {
  if (exactly) return [{ ...exactly, name, requestName: name }];
  return firstAvailable.map((sub) => ({ ...sub, name: `${name}/${sub.name}`, requestName: name }));
}

/** For a constraint or a configuration. One that names no request is for all. */
export function appliesTo({ requests = [] }: { requests?: string[] }, { name, requestName }: Option): boolean {
  return requests.length === 0 || requests.includes(name) || requests.includes(requestName);
}

export function renderAllocation(claim: ResourceClaim, grants: readonly Grant[], classOf: ClassOf): AllocationResult {
  const results = grants.flatMap(({ option, offers }) =>
    offers.map(({ slice, device }) => ({
      request: option.name,
      driver: slice.driver,
      pool: slice.pool.name,
      device: device.name,
      adminAccess: option.adminAccess || undefined,
    })),
  );
  // A class's configuration is listed once, for all the requests that use the class.
  const fromClasses = [...Map.groupBy(grants, ({ option }) => option.deviceClassName)].flatMap(([name, users]) => {
    const requests = users.map(({ option }) => option.name);
    return (classOf(name)?.spec.config ?? []).map((config) => ({ ...config, source: "FromClass", requests }));
  });
  const fromClaim = (claim.spec.devices.config ?? [])
    .filter((config) => !config.requests?.length || grants.some(({ option }) => appliesTo(config, option)))
    .map((config) => ({ ...config, source: "FromClaim" }));
  const slices = grants.flatMap(({ offers }) => offers.map(({ slice }) => slice));
  return { devices: { results, config: [...fromClasses, ...fromClaim] }, nodeSelector: nodesReaching(slices) };
}

/** Unset if every node does. A slice's selector has exactly one term. */
function nodesReaching(slices: readonly Offer["slice"][]): NodeSelector | undefined {
  const nodeName = slices.find((slice) => slice.nodeName)?.nodeName;
  if (nodeName) {
    return { nodeSelectorTerms: [{ matchFields: [{ key: "metadata.name", operator: "In", values: [nodeName] }] }] };
  }
  const terms = slices.flatMap(({ nodeSelector }) => nodeSelector?.nodeSelectorTerms ?? []);
  const distinct = (all: NodeSelectorRequirement[]) =>
    all.filter((one, index) => all.findIndex((other) => deepEqual(one, other)) === index);
  const matchExpressions = distinct(terms.flatMap((term) => term.matchExpressions ?? []));
  const matchFields = distinct(terms.flatMap((term) => term.matchFields ?? []));
  return terms.length > 0 ? { nodeSelectorTerms: [{ matchExpressions, matchFields }] } : undefined;
}
