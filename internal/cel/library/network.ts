import { addressAt, type Cidr, cidrContains, formatCidr, formatIp, type Ip, parseCidr, parseIp } from "../../net/ip.ts";
import { traversal } from "../cost/sizes.ts";
import { BOOL, boxedType, INT, STRING } from "../types.ts";
import { Boxed, fail, sizeOf } from "../values/values.ts";
import { type Costs, fn, method, type Overload, reads, readsAsEstimated } from "./overload.ts";

export const IP = boxedType<Ip>("net.IP", "opaque");
export const CIDR = boxedType<Cidr>("net.CIDR", "opaque");

const isUnspecified = ({ value }: Ip) => value === 0n;
const isLoopback = ({ family, value }: Ip) => (family === 4 ? value >> 24n === 127n : value === 1n);
const isLinkLocalUnicast = ({ family, value }: Ip) =>
  family === 4 ? value >> 16n === 0xa9fen : value >> 118n === 0x3fan;
const isMulticast = ({ family, value }: Ip) => (family === 4 ? value >> 28n === 0xen : value >> 120n === 0xffn);
const isBroadcast = ({ family, value }: Ip) => family === 4 && value === 0xffffffffn;

const CLASSES: Record<string, (ip: Ip) => boolean> = {
  isUnspecified,
  isLoopback,
  isLinkLocalUnicast,
  isLinkLocalMulticast: ({ family, value }) =>
    family === 4 ? value >> 8n === 0xe00000n : ((value >> 112n) & 0xff0fn) === 0xff02n,
  isGlobalUnicast: (ip) =>
    ![isUnspecified, isLoopback, isLinkLocalUnicast, isMulticast, isBroadcast].some((is) => is(ip)),
};

const MAX_ADDRESS_BYTES = 16;
const PARSING = readsAsEstimated();

/** Comparing the prefix, masking it too for a range, and parsing an argument that is text. */
function containment(ofRange: boolean, ofText: boolean): Costs {
  const cost = (bytes: number, textSize: number) =>
    traversal(bytes * 2) + (ofRange ? traversal(bytes) + 1 : 0) + (ofText ? traversal(textSize) : 0);
  return {
    cost: (range, other) => cost(sizeOf(range), sizeOf(other)),
    estimate: (_, other) => ({ cost: cost(MAX_ADDRESS_BYTES, other.size.max) }),
  };
}

export const NETWORK_FUNCTIONS: Overload[] = [
  fn("ip", [STRING], IP, (text) => ipValue(ipOf(text)), PARSING),
  fn("isIP", [STRING], BOOL, (text) => isPlain(parseIp(text)), PARSING),
  fn("ip.isCanonical", [STRING], BOOL, (text) => formatIp(ipOf(text)) === text, {
    ...reads(2),
    estimate: ({ size }) => ({ cost: traversal(size.max * 2) }),
  }),
  fn("string", [IP], STRING, ({ content }) => formatIp(content)),
  method("family", [IP], INT, ({ content }) => BigInt(content.family)),
  ...Object.entries(CLASSES).map(([name, is]) => method(name, [IP], BOOL, ({ content }) => is(content))),

  fn("cidr", [STRING], CIDR, (text) => cidrValue(cidrOf(text)), PARSING),
  fn("isCIDR", [STRING], BOOL, (text) => isPlain(parseCidr(text)?.ip), PARSING),
  fn("string", [CIDR], STRING, ({ content }) => formatCidr(content)),
  method("ip", [CIDR], IP, ({ content }) => ipValue(content.ip)),
  method("prefixLength", [CIDR], INT, ({ content }) => BigInt(content.prefixLength)),
  method("masked", [CIDR], CIDR, ({ content }) => cidrValue({ ...content, ip: addressAt(content, 0n) })),
  method("containsIP", [CIDR, IP], BOOL, (a, b) => cidrContains(a.content, b.content), containment(false, false)),
  method("containsIP", [CIDR, STRING], BOOL, (a, b) => cidrContains(a.content, ipOf(b)), containment(false, true)),
  method("containsCIDR", [CIDR, CIDR], BOOL, (a, b) => covers(a.content, b.content), containment(true, false)),
  method("containsCIDR", [CIDR, STRING], BOOL, (a, b) => covers(a.content, cidrOf(b)), containment(true, true)),
];

/** An IPv4 address in IPv6's form is refused, since programs disagree on its family. */
function isPlain(ip: Ip | undefined): ip is Ip {
  return ip !== undefined && !(ip.family === 6 && ip.value >> 32n === 0xffffn);
}

function ipOf(text: string): Ip {
  const ip = parseIp(text);
  return isPlain(ip) ? ip : fail(`IP Address ${JSON.stringify(text)} parse error during conversion from string`);
}

function cidrOf(text: string): Cidr {
  const cidr = parseCidr(text);
  if (cidr !== undefined && isPlain(cidr.ip)) return cidr;
  return fail(`network address parse error during conversion from string: ${JSON.stringify(text)}`);
}

function ipValue(ip: Ip): Boxed<Ip> {
  return new Boxed(IP.name, ip, `${ip.family} ${ip.value}`, ip.family === 4 ? 4 : MAX_ADDRESS_BYTES);
}

function cidrValue(cidr: Cidr): Boxed<Cidr> {
  return new Boxed(CIDR.name, cidr, formatCidr(cidr), Math.ceil(cidr.prefixLength / 8));
}

function covers(outer: Cidr, inner: Cidr): boolean {
  return outer.prefixLength <= inner.prefixLength && cidrContains(outer, inner.ip);
}
