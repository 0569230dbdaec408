import type { Service, ServicePort } from "../../api/generated/core-v1.ts";
import type { EndpointSlice } from "../../api/generated/discovery-v1.ts";
import { dnsLabelErrors } from "../../api/names.ts";
import { addressAt, formatCidr, parseCidr, parseIp } from "../../net/ip.ts";
import { clusterIpsOf } from "./service-view.ts";

/** One port of a Service. This is the border for users' text: every field is safe to put in a rule. */
export interface ProxiedPort {
  id: string;
  protocol: "tcp" | "udp" | "sctp";
  port: number;
  nodePort?: number;
  clusterIp: string;
  externalIps: string[];
  balancerIps: string[];
  /** Who may use `balancerIps`. Unset is everyone, and empty is nobody. */
  sourceRanges?: string[];
  isInternalLocal: boolean;
  isExternalLocal: boolean;
  affinitySeconds?: number;
  /** All that still serve, terminating or not. */
  backends: Backend[];
}

export interface Backend {
  address: string;
  port: number;
  isReady: boolean;
  isLocal: boolean;
}

const PROTOCOLS = new Map<string, ProxiedPort["protocol"]>([
  ["TCP", "tcp"],
  ["UDP", "udp"],
  ["SCTP", "sctp"],
]);
const DEFAULT_AFFINITY_SECONDS = 10_800;

/** False for a Service without an address, and for one that asks for another proxy. */
export function isProxied(service: Service): boolean {
  const proxyName = service.metadata.labels?.["service.kubernetes.io/service-proxy-name"];
  return proxyName === undefined && clusterIpsOf(service).length > 0;
}

export function proxiedPorts(service: Service, slices: readonly EndpointSlice[], nodeName: string): ProxiedPort[] {
  const { metadata, spec } = service;
  const clusterIp = clusterIpsOf(service).find(isIpv4);
  const hasSafeName = [metadata.namespace, metadata.name].every((name) => dnsLabelErrors(name).length === 0);
  if (clusterIp === undefined || !hasSafeName) return [];
  const seconds = spec.sessionAffinityConfig?.clientIP?.timeoutSeconds;
  const affinitySeconds = isWithin(seconds, 86_400) ? seconds : DEFAULT_AFFINITY_SECONDS;
  const shared = {
    clusterIp,
    externalIps: (spec.externalIPs ?? []).filter(isIpv4),
    balancerIps: balancerIpsOf(service).filter(isIpv4),
    sourceRanges: sourceRangesOf(service)?.flatMap((text) => ipv4Range(text) ?? []),
    isInternalLocal: spec.internalTrafficPolicy === "Local",
    isExternalLocal: spec.externalTrafficPolicy === "Local",
    affinitySeconds: spec.sessionAffinity === "ClientIP" ? affinitySeconds : undefined,
  };
  return (spec.ports ?? []).flatMap((servicePort) => {
    const { port, nodePort } = servicePort;
    const protocol = PROTOCOLS.get(servicePort.protocol ?? "TCP");
    if (protocol === undefined || !isPort(port)) return [];
    const id = `${metadata.namespace}/${metadata.name}/${protocol}/${port}`;
    const backends = backendsOf(servicePort, slices, nodeName);
    return { ...shared, id, protocol, port, nodePort: isPort(nodePort) ? nodePort : undefined, backends };
  });
}

/** What the Service asks for and does not get, in words for its owner. */
export function unsupportedSettings(service: Service): string[] {
  const { spec, metadata } = service;
  const addresses = [...clusterIpsOf(service), ...(spec.externalIPs ?? []), ...balancerIpsOf(service)];
  const topologyMode = ["service.kubernetes.io/topology-mode", "service.kubernetes.io/topology-aware-hints"].some(
    (key) => metadata.annotations?.[key]?.toLowerCase() === "auto",
  );
  return [
    ...addresses.filter((text) => !isIpv4(text)).map((text) => `${text} is not served: only plain IPv4 addresses are`),
    ...(sourceRangesOf(service) ?? [])
      .filter((text) => ipv4Range(text) === undefined)
      .map((text) => `source range ${JSON.stringify(text.slice(0, 64))} admits nobody: only IPv4 ranges do`),
    ...(spec.healthCheckNodePort ? [`healthCheckNodePort ${spec.healthCheckNodePort} is not served`] : []),
    ...(spec.trafficDistribution || topologyMode
      ? ["topology-aware routing is not supported: traffic goes to endpoints in all zones and on all nodes"]
      : []),
  ];
}

function backendsOf(wanted: ServicePort, slices: readonly EndpointSlice[], nodeName: string): Backend[] {
  const backends = new Map<string, Backend>();
  for (const { addressType, ports, endpoints } of slices) {
    const { port } =
      ports?.find(
        ({ name = "", protocol = "TCP" }) => name === (wanted.name ?? "") && protocol === (wanted.protocol ?? "TCP"),
      ) ?? {};
    if (addressType !== "IPv4" || !isPort(port)) continue;
    for (const endpoint of endpoints ?? []) {
      const { ready = true, serving = true, terminating = false } = endpoint.conditions;
      const address = endpoint.addresses?.[0] ?? "";
      const key = `${address}:${port}`;
      // While an endpoint moves between slices it is in both.
      if (!isIpv4(address) || !(ready || (serving && terminating)) || backends.get(key)?.isReady) continue;
      backends.set(key, { address, port, isReady: ready, isLocal: endpoint.nodeName === nodeName });
    }
  }
  return [...backends.keys()].sort().flatMap((key) => backends.get(key) ?? []);
}

// A balancer in Proxy mode wants even the cluster's own traffic to pass through it.
function balancerIpsOf({ spec, status }: Service): string[] {
  if (spec.type !== "LoadBalancer") return [];
  return (status.loadBalancer.ingress ?? []).flatMap(({ ip, ipMode }) => (ip && ipMode !== "Proxy" ? ip : []));
}

function sourceRangesOf({ spec, metadata }: Service): string[] | undefined {
  const annotation = metadata.annotations?.["service.beta.kubernetes.io/load-balancer-source-ranges"]?.trim();
  if (spec.loadBalancerSourceRanges?.length) return spec.loadBalancerSourceRanges;
  return annotation ? annotation.split(",") : undefined;
}

export function ipv4Range(text: string): string | undefined {
  const cidr = parseCidr(text.trim());
  return cidr?.ip.family === 4 ? formatCidr({ ...cidr, ip: addressAt(cidr, 0n) }) : undefined;
}

export function isIpv4(text: string): boolean {
  return !text.includes(":") && parseIp(text) !== undefined;
}

function isPort(value: unknown): value is number {
  return isWithin(value, 65_535);
}

function isWithin(value: unknown, most: number): value is number {
  return typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= most;
}
