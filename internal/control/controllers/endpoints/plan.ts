import type {
  EndpointAddress,
  EndpointPort,
  EndpointSubset,
  Endpoints,
  Pod,
  Service,
} from "../../../api/generated/core-v1.ts";
import type { Endpoint } from "../../../api/generated/discovery-v1.ts";
import { compareBytes, deepEqual, semanticEqual } from "../../../api/json.ts";
import type { Draft } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { planEndpoints } from "../endpoint-slice/endpoints.ts";
import { annotationsFor, inheritedLabels } from "../endpoint-slice/plan.ts";

export const MANAGED_BY_LABEL = "endpoints.kubernetes.io/managed-by";
export const MANAGER = "endpoint-controller";
const OVER_CAPACITY = "endpoints.kubernetes.io/over-capacity";
const MAX_ADDRESSES = 1000;

/** The Endpoints to write for a Service and the pods that it selects, if any. */
export function planServiceEndpoints(
  service: Service,
  pods: readonly Pod[],
  existing: Endpoints | undefined,
  triggerTime: string,
): Draft<Endpoints> | undefined {
  const all = listAddresses(service, pods);
  const subsets = packSubsets(all.slice(0, MAX_ADDRESSES));
  const labels = { ...inheritedLabels(service), [MANAGED_BY_LABEL]: MANAGER };
  const overCapacity = all.length > MAX_ADDRESSES ? "truncated" : undefined;
  const isRight =
    existing !== undefined &&
    semanticEqual(inOrder(existing.subsets ?? []), subsets) &&
    deepEqual(existing.metadata.labels, labels) &&
    existing.metadata.annotations?.[OVER_CAPACITY] === overCapacity;
  if (isRight) return undefined;
  const { [OVER_CAPACITY]: _outdated, ...kept } = annotationsFor(existing, triggerTime);
  const annotations = overCapacity === undefined ? kept : { ...kept, [OVER_CAPACITY]: overCapacity };
  const { namespace, name } = service.metadata;
  return { metadata: { ...existing?.metadata, namespace, name, labels, annotations }, subsets };
}

interface Listed {
  address: EndpointAddress;
  isReady: boolean;
  /** A headless Service may have no ports, and then lists its pods under none. */
  ports: (EndpointPort | undefined)[];
}

/** In the Service's first address family alone, with the ready ones first. */
function listAddresses(service: Service, pods: readonly Pod[]): Listed[] {
  const { ipFamilies, publishNotReadyAddresses, ports: wanted = [] } = service.spec;
  const single = { ...service, spec: { ...service.spec, ipFamilies: ipFamilies?.slice(0, 1) } };
  const listed = publishNotReadyAddresses ? pods : pods.filter((pod) => !isTerminating(pod));
  return planEndpoints(single, listed, () => ({ zone: undefined }))
    .flatMap(({ ports, endpoints }) => {
      const named = ports.map(({ name, port = 0, ...rest }) => ({ name: name || undefined, port, ...rest }));
      return endpoints.map((endpoint) => ({
        address: addressOf(endpoint),
        isReady: endpoint.conditions.ready === true,
        ports: wanted.length === 0 ? [undefined] : named,
      }));
    })
    .filter(({ ports }) => ports.length > 0)
    .sort((a, b) => Number(b.isReady) - Number(a.isReady) || byAddress(a.address, b.address));
}

/** Ports that have the same addresses share a subset. */
function packSubsets(all: readonly Listed[]): EndpointSubset[] {
  const pairs = all.flatMap((listed, index) => listed.ports.map((port) => ({ port, listed, index })));
  const byPort = [...Map.groupBy(pairs, ({ port }) => portId(port)).values()];
  const alike = Map.groupBy(byPort, (members) => members.map(({ index }) => index).join());
  const subsets = [...alike.values()].map((groups) => {
    const members = (groups[0] ?? []).map(({ listed }) => listed);
    return {
      addresses: members.filter(({ isReady }) => isReady).map(({ address }) => address),
      notReadyAddresses: members.filter(({ isReady }) => !isReady).map(({ address }) => address),
      ports: groups.flatMap(([first]) => first?.port ?? []),
    };
  });
  return inOrder(subsets);
}

function inOrder(subsets: readonly EndpointSubset[]): EndpointSubset[] {
  return subsets
    .map(({ addresses = [], notReadyAddresses = [], ports = [] }) => ({
      addresses: addresses.toSorted(byAddress),
      notReadyAddresses: notReadyAddresses.toSorted(byAddress),
      ports: ports.toSorted((a, b) => compareBytes(portId(a), portId(b))),
    }))
    .sort((a, b) => compareBytes(portId(a.ports[0]), portId(b.ports[0])));
}

function addressOf({ addresses, hostname, nodeName, targetRef }: Endpoint): EndpointAddress {
  return { ip: addresses?.[0] ?? "", hostname, nodeName, targetRef };
}

function byAddress(a: EndpointAddress, b: EndpointAddress): number {
  return compareBytes(a.ip, b.ip) || compareBytes(a.targetRef?.uid ?? "", b.targetRef?.uid ?? "");
}

function portId(port: EndpointPort | undefined): string {
  return [port?.name, port?.port, port?.protocol].join(" ");
}
