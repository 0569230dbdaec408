import { SERVICE_NAME_LABEL } from "../../../api/endpoint-slice.ts";
import { SERVICES, type Service } from "../../../api/generated/core-v1.ts";
import type { Endpoint, EndpointSlice } from "../../../api/generated/discovery-v1.ts";
import { deepEqual, semanticEqual } from "../../../api/json.ts";
import type { Draft, KubeObject } from "../../../api/object.ts";
import { controllerOf, controllerReference, isTerminating } from "../../../api/owners.ts";
import { type EndpointGroup, groupId } from "./endpoints.ts";

export const MANAGED_BY_LABEL = "endpointslice.kubernetes.io/managed-by";
export const MANAGER = "endpointslice-controller.k8s.io";
const HEADLESS_LABEL = "service.kubernetes.io/headless";
export const TRIGGER_TIME = "endpoints.kubernetes.io/last-change-trigger-time";
const MAX_ENDPOINTS = 100;

export interface SlicePlan {
  create: Draft<EndpointSlice>[];
  update: Draft<EndpointSlice>[];
  delete: EndpointSlice[];
}

/** One slice's content. Without `slice`, it needs a new one. */
interface Filling {
  group: EndpointGroup;
  endpoints: Endpoint[];
  slice?: EndpointSlice;
  isChanged: boolean;
}

/**
 * The fewest writes that make the slices hold the groups, since every node is sent every write.
 * `triggerTime` is when the latest change behind them happened: proxies measure their delay from it.
 */
export function planSlices(
  service: Service,
  groups: readonly EndpointGroup[],
  slices: readonly EndpointSlice[],
  triggerTime: string,
): SlicePlan {
  const labels = {
    ...inheritedLabels(service),
    [SERVICE_NAME_LABEL]: service.metadata.name,
    [MANAGED_BY_LABEL]: MANAGER,
  };
  const alive = slices.filter((slice) => !isTerminating(slice));
  const owned = alive.filter((slice) => controllerOf(slice)?.uid === service.metadata.uid);
  const byGroup = Map.groupBy(owned, groupId);
  const fillings = groups.flatMap((group) => fill(group, byGroup.get(groupId(group)) ?? [], labels));
  const spare = new Set(alive).difference(new Set(fillings.map(({ slice }) => slice)));
  const plan: SlicePlan = { create: [], update: [], delete: [] };
  for (const { group, endpoints, slice: kept, isChanged } of fillings) {
    if (!isChanged) continue;
    const { addressType, ports } = group;
    // Rewriting a spare slice is one write, where a delete and a create are two.
    const slice = kept ?? owned.find((other) => spare.has(other) && other.addressType === addressType);
    const annotations = annotationsFor(slice, triggerTime);
    const metadata = { ...(slice?.metadata ?? newMetadata(service)), labels, annotations };
    if (slice !== undefined) spare.delete(slice);
    else if (isTerminating(service)) continue;
    plan[slice === undefined ? "create" : "update"].push({ metadata, addressType, ports, endpoints });
  }
  return { ...plan, delete: [...spare] };
}

function fill(group: EndpointGroup, slices: readonly EndpointSlice[], labels: Record<string, string>): Filling[] {
  const unplaced = new Map(group.endpoints.map((endpoint) => [identityOf(endpoint), endpoint]));
  const take = (endpoint: Endpoint): Endpoint[] => {
    const wanted = unplaced.get(identityOf(endpoint));
    unplaced.delete(identityOf(endpoint));
    return wanted === undefined ? [] : [wanted];
  };
  const fillings = slices.map((slice): Filling => {
    const endpoints = (slice.endpoints ?? []).flatMap(take);
    const isChanged = !semanticEqual(endpoints, slice.endpoints) || !deepEqual(labels, slice.metadata.labels);
    return { group, endpoints, slice, isChanged };
  });
  if (group.endpoints.length === 0) return [fillings[0] ?? { group, endpoints: [], isChanged: true }];

  const rest = [...unplaced.values()];
  const topUp = (filling: Filling): void => {
    filling.endpoints.push(...rest.splice(0, MAX_ENDPOINTS - filling.endpoints.length));
    filling.isChanged = true;
  };
  const fullestFirst = fillings.toSorted((a, b) => b.endpoints.length - a.endpoints.length);
  for (const filling of fullestFirst) if (filling.isChanged) topUp(filling);
  while (rest.length > 0) {
    // An untouched slice is used only if it takes all the rest: one new slice is cheaper than several updates.
    const roomy = fullestFirst.find(({ endpoints }) => endpoints.length + rest.length <= MAX_ENDPOINTS);
    const filling = roomy ?? { group, endpoints: [], isChanged: true };
    if (roomy === undefined) fillings.push(filling);
    topUp(filling);
  }
  return fillings.filter(({ endpoints }) => endpoints.length > 0);
}

function identityOf({ targetRef, addresses }: Endpoint): string {
  return `${targetRef?.name}/${addresses}`;
}

function newMetadata(service: Service): Draft<EndpointSlice["metadata"]> {
  const { namespace, name } = service.metadata;
  return { namespace, generateName: `${name}-`, ownerReferences: [controllerReference(SERVICES, service)] };
}

export function inheritedLabels({ metadata, spec }: Service): Record<string, string> {
  const { [HEADLESS_LABEL]: _reserved, ...inherited } = metadata.labels ?? {};
  const headless = spec.clusterIP === "None" ? { [HEADLESS_LABEL]: "" } : undefined;
  return { ...inherited, ...headless };
}

/** A time that the object has carried already did not trigger this write. */
export function annotationsFor(existing: KubeObject | undefined, triggerTime: string): Record<string, string> {
  const { [TRIGGER_TIME]: previous = "", ...others } = existing?.metadata.annotations ?? {};
  return triggerTime > previous ? { ...others, [TRIGGER_TIME]: triggerTime } : others;
}
