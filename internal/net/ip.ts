import { isIPv4 } from "node:net";

export type Family = 4 | 6;

export interface Ip {
  readonly family: Family;
  readonly value: bigint;
}

export interface Cidr {
  /** As written: it may have bits set past the prefix. */
  readonly ip: Ip;
  readonly prefixLength: number;
}

export function bitsOf({ family }: Pick<Ip, "family">): number {
  return family === 4 ? 32 : 128;
}

const MAX_IPV6_LENGTH = "ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255".length;

/** Strict: no leading zeros and no zone. */
export function parseIp(text: string): Ip | undefined {
  if (isIPv4(text)) return { family: 4, value: join(text.split(".").map(BigInt), 8n) };
  // Node's own test for IPv6 is a pattern so large that compiling it shows in a start's time.
  if (text.length > MAX_IPV6_LENGTH || !text.includes(":")) return undefined;
  const halves = withoutDots(text).split("::");
  const [head = [], tail = []] = halves.map((half) => (half === "" ? [] : half.split(":")));
  const missing = 8 - head.length - tail.length;
  if (halves.length === 1 ? missing !== 0 : halves.length > 2 || missing < 1) return undefined;
  const groups = [...head, ...new Array<string>(missing).fill("0"), ...tail];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return undefined;
  const values = groups.map((group) => BigInt(`0x${group}`));
  return { family: 6, value: join(values, 16n) };
}

/** Writes an IPv4 address at the end as two groups. */
function withoutDots(text: string): string {
  const start = text.lastIndexOf(":") + 1;
  const value = parseIp(text.slice(start))?.value;
  if (value === undefined) return text;
  return `${text.slice(0, start)}${(value >> 16n).toString(16)}:${(value & 0xffffn).toString(16)}`;
}

function join(parts: bigint[], bits: bigint): bigint {
  return parts.reduce((value, part) => (value << bits) | part, 0n);
}

/** The canonical text: RFC 5952 for IPv6. */
export function formatIp({ family, value }: Ip): string {
  if (family === 4) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 0xffn).join(".");
  const groups = value.toString(16).padStart(32, "0").match(/.{4}/g) ?? [];
  return new URL(`http://[${groups.join(":")}]`).hostname.slice(1, -1);
}

export function parseCidr(text: string): Cidr | undefined {
  const [, address = "", length] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const ip = parseIp(address);
  return ip !== undefined && Number(length) <= bitsOf(ip) ? { ip, prefixLength: Number(length) } : undefined;
}

export function formatCidr({ ip, prefixLength }: Cidr): string {
  return `${formatIp(ip)}/${prefixLength}`;
}

/** The range as a router writes it, with no bit set past the prefix. */
export function networkText(cidr: Cidr): string {
  return formatCidr({ ...cidr, ip: addressAt(cidr, 0n) });
}

/** Of an address or a range that is known to be sound. */
export function familyIn(text: string): Family {
  return text.includes(":") ? 6 : 4;
}

export function holdsAddress(cidr: Cidr, address: string): boolean {
  const ip = parseIp(address);
  return ip !== undefined && cidrContains(cidr, ip);
}

export function addressCount({ ip, prefixLength }: Cidr): bigint {
  return 1n << BigInt(bitsOf(ip) - prefixLength);
}

/** The range's address at this offset: 0 is the network's own. */
export function addressAt(cidr: Cidr, offset: bigint): Ip {
  return { family: cidr.ip.family, value: (cidr.ip.value & -addressCount(cidr)) + offset };
}

export function cidrContains(cidr: Cidr, ip: Ip): boolean {
  const offset = ip.value - addressAt(cidr, 0n).value;
  return ip.family === cidr.ip.family && offset >= 0n && offset < addressCount(cidr);
}

export function cidrsOverlap(a: Cidr, b: Cidr): boolean {
  return cidrContains(a, b.ip) || cidrContains(b, a.ip);
}

export function hostAndPort(host: string, port: number): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}
