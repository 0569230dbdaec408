import type { Pod, Service, ServicePort } from "../../../api/generated/core-v1.ts";
import type { Endpoint, EndpointHints, EndpointPort } from "../../../api/generated/discovery-v1.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodFinished, isPodReady, isSidecar } from "../../../api/pod.ts";
import { formatIp, parseIp } from "../../../net/ip.ts";

export type AddressType = "IPv4" | "IPv6";

/** Endpoints that can share a slice. A named target port may be another number on each pod. */
export interface EndpointGroup {
  addressType: AddressType;
  ports: EndpointPort[];
  endpoints: Endpoint[];
}

/** Undefined for a node that does not exist. */
export type NodeLookup = (name: string) => { zone: string | undefined } | undefined;

/** What the Service's slices should hold. A family without endpoints has one empty group, which says so to proxies. */
export function planEndpoints(service: Service, pods: readonly Pod[], nodeOf: NodeLookup): EndpointGroup[] {
  return (service.spec.ipFamilies ?? ["IPv4"]).flatMap((family) => {
    const addressType = family === "IPv6" ? "IPv6" : "IPv4";
    const groups = new Map<string, EndpointGroup>();
    for (const pod of pods) {
      const endpoint = endpointOf(service, pod, addressType, nodeOf);
      if (endpoint === undefined) continue;
      const ports = (service.spec.ports ?? []).flatMap((port) => portOn(pod, port) ?? []);
      const id = groupId({ addressType, ports });
      const group = groups.get(id) ?? { addressType, ports, endpoints: [] };
      group.endpoints.push(endpoint);
      groups.set(id, group);
    }
    return groups.size > 0 ? [...groups.values()] : [{ addressType, ports: [], endpoints: [] }];
  });
}

export function groupId({ addressType, ports }: { addressType: string; ports?: EndpointPort[] | null }): string {
  const texts = (ports ?? []).map(({ name, port, protocol, appProtocol }) =>
    [name, port, protocol, appProtocol].join(" "),
  );
  return [addressType, ...texts.sort()].join(",");
}

function endpointOf(service: Service, pod: Pod, addressType: AddressType, nodeOf: NodeLookup): Endpoint | undefined {
  const { publishNotReadyAddresses = false, trafficDistribution } = service.spec;
  const { nodeName, hostname, subdomain } = pod.spec;
  const address = addressOf(pod, addressType);
  const node = nodeOf(nodeName ?? "");
  // A pod whose node has been deleted answers nobody, whatever its last status says.
  if (address === undefined || isPodFinished(pod) || (node === undefined && !publishNotReadyAddresses))
    return undefined;
  const [serving, terminating] = [isPodReady(pod), isTerminating(pod)];
  const { namespace, name, uid } = pod.metadata;
  return {
    addresses: [address],
    conditions: { ready: publishNotReadyAddresses || (serving && !terminating), serving, terminating },
    hostname: subdomain === service.metadata.name ? hostname : undefined,
    targetRef: { kind: "Pod", namespace, name, uid },
    nodeName,
    zone: node?.zone,
    hints: hintsFor(trafficDistribution, nodeName, node?.zone),
  };
}

function addressOf({ status }: Pod, addressType: AddressType): string | undefined {
  const ips = (status.podIPs ?? []).flatMap(({ ip }) => parseIp(ip) ?? []);
  const ip = ips.find(({ family }) => `IPv${family}` === addressType);
  return ip && formatIp(ip);
}

function portOn({ spec }: Pod, servicePort: ServicePort): EndpointPort | undefined {
  const { name = "", protocol, appProtocol, targetPort = servicePort.port } = servicePort;
  if (typeof targetPort === "number") return { name, protocol, port: targetPort, appProtocol };
  const named = [...spec.containers, ...(spec.initContainers ?? []).filter(isSidecar)]
    .flatMap(({ ports }) => ports ?? [])
    .find((port) => port.name === targetPort && port.protocol === protocol);
  return named && { name, protocol, port: named.containerPort, appProtocol };
}

function hintsFor(distribution: string | undefined, nodeName?: string, zone?: string): EndpointHints | undefined {
  if (!["PreferClose", "PreferSameZone", "PreferSameNode"].includes(distribution ?? "")) return undefined;
  const forZones = zone ? [{ name: zone }] : undefined;
  const forNodes = nodeName && distribution === "PreferSameNode" ? [{ name: nodeName }] : undefined;
  return forZones || forNodes ? { forZones, forNodes } : undefined;
}
