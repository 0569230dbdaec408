import { duplicate, type FieldError, forbidden, invalid, required } from "../../../api/field-error.ts";
import type { LoadBalancerIngress, Service, ServiceSpec } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { dnsLabelErrors, dnsSubdomainErrors, qualifiedNameErrors } from "../../../api/names.ts";
import { checkEndpointIp, checkLegacyCidr, cidrWarnings, ipWarnings } from "../validation/addresses.ts";
import { checkEach, checkName, checkOneOf, checkRequired, uniqueness } from "../validation/basics.ts";
import { between, each, fields, oneOf, optionalName, unsetFields, when } from "../validation/combinators.ts";
import { checkLabels } from "../validation/labels.ts";
import { checkLoadBalancerAddress, LOAD_BALANCER_PATH } from "../validation/load-balancer.ts";
import { checkPortNumber, checkPortNumberOrName, checkProtocol } from "../validation/ports.ts";
import { checkClusterIps, checkClusterIpsUpdate } from "./ip-families.ts";
import { HEADLESS, isExternallyAccessible, isHeadless, usesHealthCheckPort, usesNodePorts } from "./shape.ts";

const TOPOLOGY_MODE = "service.kubernetes.io/topology-mode";
const FORMER_TOPOLOGY_MODE = "service.kubernetes.io/topology-aware-hints";
const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const TRAFFIC_POLICIES = ["Cluster", "Local"];
const MAX_AFFINITY_SECONDS = 24 * 60 * 60;
const LOAD_BALANCERS_ONLY = "is only for the type LoadBalancer";

export function checkService(service: Service): FieldError[] {
  const { spec } = service;
  return [
    ...checkTopologyAnnotations(service),
    ...checkPlainFields("spec", spec),
    ...checkPorts(spec),
    ...checkClusterIps(spec),
    ...checkFieldsOfType(spec),
    ...(spec.sessionAffinity === "ClientIP" ? checkAffinitySeconds(spec) : []),
    ...checkSourceRanges(service),
    ...checkExternalTraffic(spec),
  ];
}

export function checkServiceUpdate(service: Service, { spec: old }: Service): FieldError[] {
  const { spec } = service;
  const staysLoadBalancer = spec.type === "LoadBalancer" && old.type === "LoadBalancer";
  return [
    ...checkClusterIpsUpdate(spec, old),
    ...when(
      staysLoadBalancer && spec.loadBalancerClass !== old.loadBalancerClass,
      invalid("spec.loadBalancerClass", spec.loadBalancerClass ?? null, "may not change once set"),
    ),
    ...when(
      usesHealthCheckPort(spec) && usesHealthCheckPort(old) && spec.healthCheckNodePort !== old.healthCheckNodePort,
      forbidden("spec.healthCheckNodePort", "field is immutable"),
    ),
    ...checkService(service),
  ];
}

export function checkServiceStatus({ spec, status }: Service): FieldError[] {
  const { ingress } = status.loadBalancer;
  if (spec.type !== "LoadBalancer") return when(ingress?.length, forbidden(LOAD_BALANCER_PATH, LOAD_BALANCERS_ONLY));
  return checkEach(LOAD_BALANCER_PATH, ingress, (path, entry) => [
    ...checkLoadBalancerAddress(path, entry),
    ...checkIpMode(`${path}.ipMode`, entry),
  ]);
}

export function serviceWarnings({ metadata, spec }: Service): string[] {
  const listed = (field: "clusterIPs" | "externalIPs" | "loadBalancerSourceRanges", warn: typeof cidrWarnings) =>
    (spec[field] ?? []).flatMap((text, index) => warn(`spec.${field}[${index}]`, text));
  const headless = spec.type === "ClusterIP" && spec.clusterIP === HEADLESS;
  const notes: [applies: unknown, text: string][] = [
    [
      own(metadata.annotations, FORMER_TOPOLOGY_MODE) !== undefined,
      `the annotation ${FORMER_TOPOLOGY_MODE} is deprecated; use ${TOPOLOGY_MODE}`,
    ],
    [headless && spec.loadBalancerIP, "spec.loadBalancerIP has no effect on a headless Service"],
    [headless && spec.externalIPs, "spec.externalIPs has no effect on a headless Service"],
    [headless && spec.sessionAffinity !== "None", "spec.sessionAffinity has no effect on a headless Service"],
    [spec.type === "ExternalName" && spec.externalIPs, "spec.externalIPs has no effect when spec.type is ExternalName"],
    [
      spec.type !== "ExternalName" && spec.externalName,
      "spec.externalName has no effect unless spec.type is ExternalName",
    ],
  ];
  return [
    ...notes.filter(([applies]) => applies).map(([, text]) => text),
    ...listed("clusterIPs", ipWarnings),
    ...listed("externalIPs", ipWarnings),
    ...ipWarnings("spec.loadBalancerIP", spec.loadBalancerIP),
    ...listed("loadBalancerSourceRanges", cidrWarnings),
  ];
}

const checkPlainFields = fields<ServiceSpec>({
  type: oneOf("ClusterIP", "ExternalName", "LoadBalancer", "NodePort"),
  selector: checkLabels,
  sessionAffinity: oneOf("ClientIP", "None"),
  externalIPs: each(checkEndpointIp),
  internalTrafficPolicy: oneOf(...TRAFFIC_POLICIES),
  trafficDistribution: oneOf("PreferClose", "PreferSameZone", "PreferSameNode"),
});

function checkTopologyAnnotations({ metadata: { annotations } }: Service): FieldError[] {
  const [mode, former] = [own(annotations, TOPOLOGY_MODE), own(annotations, FORMER_TOPOLOGY_MODE)];
  return when(
    mode !== undefined && former !== undefined && mode !== former,
    invalid(`metadata.annotations[${TOPOLOGY_MODE}]`, mode, `must match ${FORMER_TOPOLOGY_MODE}, or remove that one`),
  );
}

function checkPorts(spec: ServiceSpec): FieldError[] {
  const { ports = [], type } = spec;
  if (ports.length === 0) return when(!isHeadless(spec) && type !== "ExternalName", required("spec.ports"));
  const uniqueName = uniqueness();
  const uniquePort = uniqueness();
  const nodePorts = new Set<string>();
  return checkEach("spec.ports", ports, (path, { name, port, protocol, targetPort, appProtocol, nodePort }) => {
    const repeatsNodePort = nodePort !== undefined && nodePorts.has(`${nodePort}/${protocol}`);
    nodePorts.add(`${nodePort}/${protocol}`);
    return [
      ...(name
        ? [...checkName(`${path}.name`, name, dnsLabelErrors), ...uniqueName(`${path}.name`, name)]
        : when(ports.length > 1, required(`${path}.name`, "each of several ports needs a name"))),
      ...checkPortNumber(`${path}.port`, port),
      ...checkProtocol(`${path}.protocol`, protocol),
      ...checkPortNumberOrName(`${path}.targetPort`, targetPort),
      ...optionalName(qualifiedNameErrors)(`${path}.appProtocol`, appProtocol),
      ...when(
        type === "ClusterIP" && nodePort,
        forbidden(`${path}.nodePort`, "is only for the types NodePort and LoadBalancer"),
      ),
      ...when(repeatsNodePort, duplicate(`${path}.nodePort`, nodePort)),
      ...uniquePort(path, `${port}/${protocol}`),
    ];
  });
}

const checkNoAddresses = unsetFields<ServiceSpec>(
  ["clusterIPs", "ipFamilies", "ipFamilyPolicy"],
  "an ExternalName Service has no address: remove it",
);
const checkNoLoadBalancerFields = unsetFields<ServiceSpec>(
  ["allocateLoadBalancerNodePorts", "loadBalancerClass"],
  LOAD_BALANCERS_ONLY,
);

function checkFieldsOfType(spec: ServiceSpec): FieldError[] {
  const { type, externalName } = spec;
  return [
    ...when(
      usesNodePorts(spec) && isHeadless(spec),
      invalid("spec.clusterIPs[0]", HEADLESS, `a ${type} Service cannot be headless`),
    ),
    ...(type === "ExternalName" ? checkNoAddresses("spec", spec) : []),
    ...(type === "ExternalName"
      ? checkRequired("spec.externalName", externalName?.replace(/\.$/, ""), dnsSubdomainErrors)
      : []),
    ...(type === "LoadBalancer"
      ? optionalName(qualifiedNameErrors)("spec.loadBalancerClass", spec.loadBalancerClass)
      : checkNoLoadBalancerFields("spec", spec)),
  ];
}

function checkAffinitySeconds({ sessionAffinityConfig }: ServiceSpec): FieldError[] {
  const path = "spec.sessionAffinityConfig.clientIP.timeoutSeconds";
  return between(1, MAX_AFFINITY_SECONDS)(path, sessionAffinityConfig?.clientIP?.timeoutSeconds);
}

function checkSourceRanges({ metadata, spec }: Service): FieldError[] {
  const misplaced = (path: string) => when(spec.type !== "LoadBalancer", forbidden(path, LOAD_BALANCERS_ONLY));
  const checkPadded = (path: string, text: string) => checkLegacyCidr(path, text.trim());
  if (spec.loadBalancerSourceRanges) {
    // Upstream spells this path with a capital.
    const path = "spec.LoadBalancerSourceRanges";
    return [...misplaced(path), ...checkEach(path, spec.loadBalancerSourceRanges, checkPadded)];
  }
  const annotation = own(metadata.annotations, SOURCE_RANGES)?.trim();
  if (annotation === undefined) return [];
  const path = `metadata.annotations[${SOURCE_RANGES}]`;
  return [...misplaced(path), ...(annotation ? annotation.split(",") : []).flatMap((text) => checkPadded(path, text))];
}

function checkExternalTraffic(spec: ServiceSpec): FieldError[] {
  const { externalTrafficPolicy: policy, healthCheckNodePort: port } = spec;
  const [policyPath, portPath] = ["spec.externalTrafficPolicy", "spec.healthCheckNodePort"];
  return [
    ...(isExternallyAccessible(spec)
      ? checkOneOf(policyPath, policy, TRAFFIC_POLICIES)
      : when(policy, invalid(policyPath, policy, "needs node ports, a load balancer or `externalIPs`"))),
    ...(usesHealthCheckPort(spec)
      ? checkPortNumber(portPath, port)
      : when(port, invalid(portPath, port, "needs `type` 'LoadBalancer' and `externalTrafficPolicy` 'Local'"))),
  ];
}

function checkIpMode(path: string, { ip, ipMode }: LoadBalancerIngress): FieldError[] {
  if (ipMode === undefined) return when(ip, required(path, "must be set along with `ip`"));
  return ip ? checkOneOf(path, ipMode, ["Proxy", "VIP"]) : [forbidden(path, "may only be set along with `ip`")];
}
