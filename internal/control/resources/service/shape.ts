import type { Service, ServiceSpec } from "../../../api/generated/core-v1.ts";
import { formatIp, type Ip } from "../../../net/ip.ts";
import { parseLegacyIp } from "../../../net/legacy.ts";

/** What a Service's type implies. */

export type IpFamily = "IPv4" | "IPv6";

/** In place of a cluster IP. */
export const HEADLESS = "None";

export function familyOf({ family }: Ip): IpFamily {
  return family === 4 ? "IPv4" : "IPv6";
}

export function isHeadless({ clusterIPs = [] }: ServiceSpec): boolean {
  return clusterIPs.length === 1 && clusterIPs[0] === HEADLESS;
}

export function usesClusterIp({ type }: ServiceSpec): boolean {
  return type !== "ExternalName";
}

export function usesNodePorts({ type }: ServiceSpec): boolean {
  return type === "NodePort" || type === "LoadBalancer";
}

/** Whether a port that asks for no node port is given one. */
export function allocatesNodePorts({ type, allocateLoadBalancerNodePorts }: ServiceSpec): boolean {
  return type === "NodePort" || (type === "LoadBalancer" && allocateLoadBalancerNodePorts !== false);
}

export function usesHealthCheckPort({ type, externalTrafficPolicy }: ServiceSpec): boolean {
  return type === "LoadBalancer" && externalTrafficPolicy === "Local";
}

export function isExternallyAccessible(spec: ServiceSpec): boolean {
  return usesNodePorts(spec) || (spec.type === "ClusterIP" && (spec.externalIPs ?? []).length > 0);
}

export function nodePortsOf({ ports = [] }: ServiceSpec): Set<number> {
  return new Set(ports.flatMap(({ nodePort }) => nodePort ?? []));
}

export interface Holdings {
  /** In canonical form, as IPAddress objects are named. */
  ips: Set<string>;
  ports: Set<number>;
}

/** What no other Service may have while this one does. */
export function holdingsOf(service: Pick<Service, "spec"> | undefined): Holdings {
  const spec = service?.spec ?? {};
  const addresses = usesClusterIp(spec) ? (spec.clusterIPs ?? [spec.clusterIP ?? ""]) : [];
  const ports = usesNodePorts(spec) ? nodePortsOf(spec) : new Set<number>();
  if (usesHealthCheckPort(spec) && spec.healthCheckNodePort) ports.add(spec.healthCheckNodePort);
  return { ips: new Set(addresses.flatMap((text) => parseLegacyIp(text) ?? []).map(formatIp)), ports };
}
