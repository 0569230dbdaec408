import type { Service, ServicePort } from "../../api/generated/core-v1.ts";
import type { EndpointHints, EndpointSlice } from "../../api/generated/discovery-v1.ts";
import { dnsLabelErrors } from "../../api/names.ts";
import { type Family, formatIp, networkText } from "../../net/ip.ts";
import { parseLegacyCidr, parseLegacyIp } from "../../net/legacy.ts";
import { clusterIpsOf } from "./service-view.ts";

/** One port of a Service, in one family. This is the border for users' text: every field is safe to put in a rule. */
export interface ProxiedPort {
  id: string;
  protocol: Protocol;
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
  /** False for one that the hints keep for other nodes. */
  isNear: boolean;
}

/** The node that the rules are for. */
export interface Place {
  name: string;
  zone?: string;
}

export type Protocol = "tcp" | "udp" | "sctp";

export const PROTOCOLS = new Map<string, Protocol>([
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

export function proxiedPorts(
  service: Service,
  slices: readonly EndpointSlice[],
  { place, family }: { place: Place; family: Family },
): ProxiedPort[] {
  const { metadata, spec } = service;
  const [clusterIp] = addressesIn(family, clusterIpsOf(service));
  const hasSafeName = [metadata.namespace, metadata.name].every((name) => dnsLabelErrors(name).length === 0);
  if (clusterIp === undefined || !hasSafeName) return [];
  const seconds = spec.sessionAffinityConfig?.clientIP?.timeoutSeconds;
  const affinitySeconds = isWithin(seconds, 86_400) ? seconds : DEFAULT_AFFINITY_SECONDS;
  const shared = {
    clusterIp,
    externalIps: addressesIn(family, spec.externalIPs ?? []),
    balancerIps: addressesIn(family, balancerIpsOf(service)),
    sourceRanges: sourceRangesOf(service)?.flatMap((text) => rangeIn(family, text.trim())),
    isInternalLocal: spec.internalTrafficPolicy === "Local",
    isExternalLocal: spec.externalTrafficPolicy === "Local",
    affinitySeconds: spec.sessionAffinity === "ClientIP" ? affinitySeconds : undefined,
  };
  return (spec.ports ?? []).flatMap((servicePort) => {
    const { port, nodePort } = servicePort;
    const protocol = PROTOCOLS.get(servicePort.protocol ?? "TCP");
    if (protocol === undefined || !isPort(port)) return [];
    const id = `${metadata.namespace}/${metadata.name}/${protocol}/${port}`;
    const backends = backendsOf(servicePort, slices, place, family);
    return { ...shared, id, protocol, port, nodePort: isPort(nodePort) ? nodePort : undefined, backends };
  });
}

/** What the Service asks for and does not get, in words for its owner. */
export function unsupportedSettings({ metadata }: Service): string[] {
  const isAutomatic = ["service.kubernetes.io/topology-mode", "service.kubernetes.io/topology-aware-hints"].some(
    (key) => metadata.annotations?.[key]?.toLowerCase() === "auto",
  );
  return isAutomatic ? ["topology-mode Auto is not supported: use spec.trafficDistribution"] : [];
}

export function backendsOf(
  wanted: ServicePort,
  slices: readonly EndpointSlice[],
  place: Place,
  family: Family,
): Backend[] {
  const found = new Map<string, Omit<Backend, "isNear"> & { hints?: EndpointHints }>();
  for (const { addressType, ports, endpoints } of slices) {
    const { port } =
      ports?.find(
        ({ name = "", protocol = "TCP" }) => name === (wanted.name ?? "") && protocol === (wanted.protocol ?? "TCP"),
      ) ?? {};
    if (addressType !== `IPv${family}` || !isPort(port)) continue;
    for (const { conditions, addresses, nodeName, hints } of endpoints ?? []) {
      const { ready = true, serving = true, terminating = false } = conditions;
      const [address] = addressesIn(family, addresses?.slice(0, 1) ?? []);
      const key = `${address}:${port}`;
      // While an endpoint moves between slices it is in both.
      if (address === undefined || !(ready || (serving && terminating)) || found.get(key)?.isReady) continue;
      found.set(key, { address, port, isReady: ready, isLocal: nodeName === place.name, hints });
    }
  }
  const all = [...found.keys()].sort().flatMap((key) => found.get(key) ?? []);
  const readyHints = all.filter(({ isReady }) => isReady).map(({ hints }) => hints);
  const isNear = hintedBy(readyHints, "forNodes", place.name) ?? hintedBy(readyHints, "forZones", place.zone);
  return all.map(({ hints, ...backend }) => ({ ...backend, isNear: isNear?.(hints) ?? true }));
}

// Hints count only when every ready endpoint has them, and some are for here.
function hintedBy(all: readonly (EndpointHints | undefined)[], field: keyof EndpointHints, here: string | undefined) {
  const isForHere = (hints?: EndpointHints): boolean => hints?.[field]?.some(({ name }) => name === here) ?? false;
  return all.every((hints) => hints?.[field]?.length) && all.some(isForHere) ? isForHere : undefined;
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

/** The text of a rule, if this is a range of that family. */
export function rangeIn(family: Family, text: string): string[] {
  const cidr = parseLegacyCidr(text);
  return cidr?.ip.family === family ? [networkText(cidr)] : [];
}

/** The same for addresses. */
export function addressesIn(family: Family, texts: readonly string[]): string[] {
  return texts.flatMap((text) => {
    const ip = parseLegacyIp(text);
    return ip?.family === family ? formatIp(ip) : [];
  });
}

export function isPort(value: unknown): value is number {
  return isWithin(value, 65_535);
}

function isWithin(value: unknown, most: number): value is number {
  return typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= most;
}
