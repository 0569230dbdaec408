import { type FieldError, invalid } from "../../../api/field-error.ts";
import { dnsSubdomainErrors, type NameRule } from "../../../api/names.ts";
import { parseLegacyIp } from "../../../net/legacy.ts";
import { checkLegacyIp, ipWarnings } from "./addresses.ts";
import { checkName } from "./basics.ts";
import { when } from "./combinators.ts";

/** What the status of a Service and of an Ingress share. */

export const LOAD_BALANCER_PATH = "status.loadBalancer.ingress";

export interface LoadBalanced {
  status: { loadBalancer: { ingress?: { ip?: string; hostname?: string }[] } };
}

export function checkLoadBalancerAddress(
  path: string,
  { ip, hostname }: { ip?: string; hostname?: string },
): FieldError[] {
  return [
    ...(ip ? checkLegacyIp(`${path}.ip`, ip) : []),
    ...(hostname ? checkHostName(`${path}.hostname`, hostname, dnsSubdomainErrors) : []),
  ];
}

export function checkHostName(path: string, host: string, rule: NameRule): FieldError[] {
  return [
    ...checkName(path, host, rule),
    ...when(parseLegacyIp(host), invalid(path, host, "is an IP address: give a DNS name")),
  ];
}

export function loadBalancerWarnings({ status }: LoadBalanced): string[] {
  const { ingress = [] } = status.loadBalancer;
  return ingress.flatMap(({ ip }, index) => ipWarnings(`${LOAD_BALANCER_PATH}[${index}]`, ip));
}

/** Sorted, and each once. */
export function loadBalancerAddresses({ status }: LoadBalanced): string[] {
  return [...new Set(status.loadBalancer.ingress?.flatMap(({ ip, hostname }) => ip ?? hostname ?? []))].sort();
}
