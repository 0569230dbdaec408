import { type Cidr, type Ip, parseCidr, parseIp } from "./ip.ts";

/** The looser forms that older API fields take: leading zeros, and IPv4 mapped into IPv6. */

const MAPPED_PREFIX_LENGTH = 96;
const MAX_TEXT_LENGTH = 64;

export function parseLegacyIp(text: string): Ip | undefined {
  const ip = parseIp(withoutLeadingZeros(text));
  return ip && unmapped(ip);
}

export function parseLegacyCidr(text: string): Cidr | undefined {
  const cidr = parseCidr(withoutLeadingZeros(text));
  if (cidr === undefined || !isMapped(cidr.ip) || cidr.prefixLength < MAPPED_PREFIX_LENGTH) return cidr;
  return { ip: unmapped(cidr.ip), prefixLength: cidr.prefixLength - MAPPED_PREFIX_LENGTH };
}

export function isMapped({ family, value }: Ip): boolean {
  return family === 6 && value >> 32n === 0xffffn;
}

function withoutLeadingZeros(text: string): string {
  const short = text.replace(/(^|[.:/])0+(?=[\da-f])/gi, "$1");
  return short.length > MAX_TEXT_LENGTH ? "" : short;
}

function unmapped(ip: Ip): Ip {
  return isMapped(ip) ? { family: 4, value: ip.value & 0xffff_ffffn } : ip;
}
