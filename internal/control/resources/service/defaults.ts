import type { Service, ServiceSpec } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import {
  allocatesNodePorts,
  isExternallyAccessible,
  nodePortsOf,
  usesClusterIp,
  usesHealthCheckPort,
  usesNodePorts,
} from "./shape.ts";

const DEFAULT_AFFINITY_SECONDS = 3 * 60 * 60;

export function setServiceDefaults({ spec, status }: Service): void {
  spec.type ||= "ClusterIP";
  spec.sessionAffinity ||= "None";
  if (spec.sessionAffinity === "None") delete spec.sessionAffinityConfig;
  if (spec.sessionAffinity === "ClientIP" && spec.sessionAffinityConfig?.clientIP?.timeoutSeconds === undefined) {
    spec.sessionAffinityConfig = { clientIP: { timeoutSeconds: DEFAULT_AFFINITY_SECONDS } };
  }
  for (const port of spec.ports ?? []) {
    port.protocol ||= "TCP";
    port.targetPort ||= port.port;
  }
  if (isExternallyAccessible(spec)) spec.externalTrafficPolicy ||= "Cluster";
  if (spec.type === "ClusterIP" || usesNodePorts(spec)) spec.internalTrafficPolicy ??= "Cluster";
  if (spec.type !== "LoadBalancer") return;
  spec.allocateLoadBalancerNodePorts ??= true;
  for (const ingress of status.loadBalancer.ingress ?? []) {
    if (ingress.ip) ingress.ipMode ??= "VIP";
  }
}

/** Fills in what was allocated before and is now left out, so that one manifest can be sent twice. */
export function keepAllocatedValues(spec: ServiceSpec, old: ServiceSpec): void {
  if (usesClusterIp(old) && usesClusterIp(spec)) {
    if (old.clusterIP) spec.clusterIP ||= old.clusterIP;
    if (old.clusterIPs) spec.clusterIPs ??= [...old.clusterIPs];
  }
  if (allocatesNodePorts(old) && allocatesNodePorts(spec)) {
    const asked = nodePortsOf(spec);
    const byName = new Map(old.ports?.map(({ name, nodePort }) => [name, nodePort]));
    for (const port of spec.ports ?? []) {
      const before = byName.get(port.name);
      if (before !== undefined && !asked.has(before)) port.nodePort ||= before;
    }
  }
  if (usesHealthCheckPort(old) && usesHealthCheckPort(spec)) spec.healthCheckNodePort ||= old.healthCheckNodePort;
}

/** Makes `clusterIPs` follow `clusterIP`, for clients that know only the second. */
export function followSingularClusterIp(spec: ServiceSpec, old: ServiceSpec = {}): void {
  if (spec.clusterIP === old.clusterIP) {
    if (old.clusterIPs) spec.clusterIPs ??= [...old.clusterIPs];
  } else if (semanticEqual(spec.clusterIPs, old.clusterIPs)) {
    if (spec.clusterIP) spec.clusterIPs = [spec.clusterIP];
    else delete spec.clusterIPs;
  }
}

const isLoadBalancer = ({ type }: ServiceSpec): boolean => type === "LoadBalancer";

const TYPE_DEPENDENT_FIELDS: [applies: (spec: ServiceSpec) => boolean, ...fields: (keyof ServiceSpec)[]][] = [
  [usesClusterIp, "clusterIP", "clusterIPs"],
  [usesClusterIp, "ipFamilies"],
  [usesClusterIp, "ipFamilyPolicy"],
  [usesHealthCheckPort, "healthCheckNodePort"],
  [isLoadBalancer, "allocateLoadBalancerNodePorts"],
  [isLoadBalancer, "loadBalancerClass"],
  [isExternallyAccessible, "externalTrafficPolicy"],
];

/** Clears what a new type has no use for. A field that the client also changed stays, for validation to refuse. */
export function dropFieldsOfFormerType(spec: ServiceSpec, old: ServiceSpec): void {
  for (const [applies, ...fields] of TYPE_DEPENDENT_FIELDS) {
    if (!applies(old) || applies(spec) || !fields.every((field) => semanticEqual(spec[field], old[field]))) continue;
    for (const field of fields) delete spec[field];
  }
  if (!usesNodePorts(old) || usesNodePorts(spec)) return;
  const before = nodePortsOf(old);
  if (![...nodePortsOf(spec)].every((port) => before.has(port))) return;
  for (const port of spec.ports ?? []) delete port.nodePort;
}

/** An ExternalName Service carries no traffic, and never shows this policy. A bad value stays, to be refused. */
export function dropUnusedTrafficPolicy(spec: ServiceSpec): void {
  const isKnown = spec.internalTrafficPolicy === "Cluster" || spec.internalTrafficPolicy === "Local";
  if (spec.type === "ExternalName" && isKnown) delete spec.internalTrafficPolicy;
}
