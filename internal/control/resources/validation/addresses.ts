import { type FieldError, invalid } from "../../../api/field-error.ts";
import type { NameRule } from "../../../api/names.ts";
import { addressAt, type Cidr, cidrContains, formatCidr, formatIp, networkText, parseCidr } from "../../../net/ip.ts";
import { isMapped, parseLegacyCidr, parseLegacyIp } from "../../../net/legacy.ts";
import { checkName } from "./basics.ts";
import { when } from "./combinators.ts";

/**
 * Fields that are older than Kubernetes 1.33 take legacy forms, with a warning: leading zeros, IPv4 mapped into IPv6,
 * and bits set past a prefix. Newer fields take the canonical form alone.
 */

const NOT_AN_IP = "must be a valid IP address, such as 10.9.8.7 or 2001:db8::1";
const NOT_A_CIDR = "must be a valid CIDR value, such as 10.9.8.0/24 or 2001:db8::/64";

export function checkLegacyIp(path: string, text: string): FieldError[] {
  return when(parseLegacyIp(text) === undefined, invalid(path, text, NOT_AN_IP));
}

export function checkLegacyCidr(path: string, text: string): FieldError[] {
  return when(parseLegacyCidr(text) === undefined, invalid(path, text, NOT_A_CIDR));
}

export const canonicalIpErrors: NameRule = (text) => {
  const ip = parseLegacyIp(text);
  if (ip === undefined) return [NOT_AN_IP];
  return formatIp(ip) === text ? [] : [`must be in canonical form: write "${formatIp(ip)}"`];
};

export function checkCanonicalIp(path: string, text: string): FieldError[] {
  return checkName(path, text, canonicalIpErrors);
}

/** A network: no bits are set past the prefix. */
export function checkCanonicalCidr(path: string, text: string): FieldError[] {
  const cidr = parseLegacyCidr(text);
  if (cidr === undefined) return [invalid(path, text, NOT_A_CIDR)];
  return when(
    networkText(cidr) !== text,
    invalid(path, text, `must be in canonical form: write "${networkText(cidr)}"`),
  );
}

const UNREACHABLE_RANGES: [what: string, ...cidrs: string[]][] = [
  ["unspecified", "0.0.0.0/32", "::/128"],
  ["in the loopback range", "127.0.0.0/8", "::1/128"],
  ["in the link-local range", "169.254.0.0/16", "fe80::/10"],
  ["in the link-local multicast range", "224.0.0.0/24", ...[..."0123456789abcdef"].map((flags) => `ff${flags}2::/16`)],
];
let unreachableRanges: { what: string; cidr: Cidr }[] | undefined;

/** An address that traffic is sent to. One that means something else on each host would expose that host's services. */
export function checkEndpointIp(path: string, text: string): FieldError[] {
  const ip = parseLegacyIp(text);
  if (ip === undefined) return [invalid(path, text, NOT_AN_IP)];
  unreachableRanges ??= UNREACHABLE_RANGES.flatMap(([what, ...texts]) =>
    texts.flatMap((range) => parseCidr(range) ?? []).map((cidr) => ({ what, cidr })),
  );
  return unreachableRanges
    .filter(({ cidr }) => cidrContains(cidr, ip))
    .map(({ what, cidr }) => invalid(path, text, `may not be ${what} (${formatCidr(cidr)})`));
}

/** Text that is no address at all gives no warning. */
export function ipWarnings(path: string, text: string | undefined): string[] {
  const ip = parseLegacyIp(text ?? "");
  if (ip === undefined || formatIp(ip) === text) return [];
  return [`${path}: the IP address "${text}" is not in its standard form; write "${formatIp(ip)}"`];
}

export function cidrWarnings(path: string, text: string): string[] {
  const cidr = parseLegacyCidr(text);
  if (cidr === undefined || networkText(cidr) === text) return [];
  const nonStandard = `${path}: the CIDR value "${text}" is not in its standard form; write "${networkText(cidr)}"`;
  if (cidr.ip.value === addressAt(cidr, 0n).value) return [nonStandard];
  const ambiguous = `${path}: the CIDR value "${text}" has bits set past its prefix; it is read as "${networkText(cidr)}"`;
  const strict = parseCidr(text);
  return strict === undefined || isMapped(strict.ip) ? [ambiguous, nonStandard] : [ambiguous];
}
