import { SERVICE_NAME_LABEL } from "../../../api/endpoint-slice.ts";
import { ENDPOINTS, type Endpoints, type Service } from "../../../api/generated/core-v1.ts";
import type { Endpoint, EndpointSlice } from "../../../api/generated/discovery-v1.ts";
import { deepEqual, semanticEqual } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { controllerOf, controllerReference, isTerminating } from "../../../api/owners.ts";
import { formatIp, parseIp } from "../../../net/ip.ts";
import { type EndpointGroup, groupId } from "../endpoint-slice/endpoints.ts";
import { MANAGED_BY_LABEL, type SlicePlan, TRIGGER_TIME } from "../endpoint-slice/plan.ts";

export const MIRROR_MANAGER = "endpointslicemirroring-controller.k8s.io";
/** For one subset, and for one slice. */
export const MAX_MIRRORED = 1000;
const SKIP_LABEL = "endpointslice.kubernetes.io/skip-mirror";
const LEADER_ANNOTATION = "control-plane.alpha.kubernetes.io/leader";
const UNMIRRORED_ANNOTATIONS = [TRIGGER_TIME, "kubectl.kubernetes.io/last-applied-configuration"];

export interface MirrorPlan extends SlicePlan {
  /** How many addresses were left out, by cause. */
  skipped: { invalid: number; surplus: number };
}

export function isMirrored({ metadata }: KubeObject, service: Service | undefined): boolean {
  const optsOut = metadata.labels?.[SKIP_LABEL] === "true" || metadata.annotations?.[LEADER_ANNOTATION] !== undefined;
  return !optsOut && service !== undefined && service.spec.selector === undefined;
}

/** The writes that make the slices a copy of the Endpoints. */
export function planMirror(source: Endpoints, slices: readonly EndpointSlice[]): MirrorPlan {
  const { namespace, name, uid } = source.metadata;
  const labels = { ...source.metadata.labels, [SERVICE_NAME_LABEL]: name, [MANAGED_BY_LABEL]: MIRROR_MANAGER };
  const annotations = Object.fromEntries(
    Object.entries(source.metadata.annotations ?? {}).filter(([key]) => !UNMIRRORED_ANNOTATIONS.includes(key)),
  );
  const holds = (slice: EndpointSlice, group: EndpointGroup): boolean =>
    groupId(slice) === groupId(group) &&
    semanticEqual(slice.endpoints, group.endpoints) &&
    deepEqual([slice.metadata.labels, slice.metadata.annotations ?? {}], [labels, annotations]);
  const spare = new Set(slices.filter((slice) => !isTerminating(slice)));
  const take = (fits: (slice: EndpointSlice) => boolean): EndpointSlice | undefined => {
    const found = spare.values().find((slice) => controllerOf(slice)?.uid === uid && fits(slice));
    if (found !== undefined) spare.delete(found);
    return found;
  };

  const { groups, skipped } = groupsOf(source);
  const plan: MirrorPlan = { create: [], update: [], delete: [], skipped };
  for (const group of groups.filter((wanted) => !take((slice) => holds(slice, wanted)))) {
    const slice = take(({ addressType }) => addressType === group.addressType);
    const fresh = { namespace, generateName: `${name}-`, ownerReferences: [controllerReference(ENDPOINTS, source)] };
    const metadata = { ...(slice?.metadata ?? fresh), labels, annotations };
    if (slice !== undefined) plan.update.push({ metadata, ...group });
    else if (!isTerminating(source)) plan.create.push({ metadata, ...group });
  }
  return { ...plan, delete: [...spare] };
}

function groupsOf({ subsets = [] }: Endpoints): { groups: EndpointGroup[]; skipped: MirrorPlan["skipped"] } {
  const skipped = { invalid: 0, surplus: 0 };
  const byPorts = new Map<string, Omit<EndpointGroup, "endpoints"> & { endpoints: Map<string, Endpoint> }>();
  for (const { addresses = [], notReadyAddresses = [], ports: listed = [] } of subsets) {
    const ports = listed.map(({ name = "", ...rest }) => ({ name, ...rest }));
    const all = [...addresses, ...notReadyAddresses];
    skipped.surplus += Math.max(0, all.length - MAX_MIRRORED);
    const ids = { 4: groupId({ addressType: "IPv4", ports }), 6: groupId({ addressType: "IPv6", ports }) };
    for (const [index, { ip: text, ...about }] of all.slice(0, MAX_MIRRORED).entries()) {
      const ip = parseIp(text);
      if (ip === undefined) {
        skipped.invalid++;
        continue;
      }
      const group = byPorts.get(ids[ip.family]) ?? { addressType: `IPv${ip.family}`, ports, endpoints: new Map() };
      byPorts.set(ids[ip.family], group);
      const endpoint = { addresses: [formatIp(ip)], conditions: { ready: index < addresses.length }, ...about };
      const id = [endpoint.addresses, about.hostname, about.targetRef?.name].join(" ");
      if (!group.endpoints.has(id)) group.endpoints.set(id, endpoint);
    }
  }
  const groups = [...byPorts.values()].flatMap((group) => {
    const parts = Map.groupBy(group.endpoints.values(), (_, index) => Math.floor(index / MAX_MIRRORED));
    return [...parts.values()].map((endpoints) => ({ ...group, endpoints }));
  });
  return { groups, skipped };
}
