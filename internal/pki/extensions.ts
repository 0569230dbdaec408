import { createHash } from "node:crypto";
import { bitsOf, parseIp } from "../net/ip.ts";
import { childrenOf, contentOf, element, oid, sequence, TAGS } from "./der.ts";

const SUBJECT_KEY_ID = "2.5.29.14";
const TRUE = element(TAGS.boolean, Buffer.of(255));
const [KEY_ID_TAG, DNS_NAME_TAG, IP_ADDRESS_TAG] = [0x80, 0x82, 0x87];

/** In the order of their bits. */
const KEY_USAGES = [
  "digital signature",
  "content commitment",
  "key encipherment",
  "data encipherment",
  "key agreement",
  "cert sign",
  "crl sign",
  "encipher only",
  "decipher only",
];

/** None if the list, which is in Kubernetes' words, has no usage of a key. */
export function keyUsage(usages: readonly string[]): Buffer[] {
  const bits = KEY_USAGES.map((usage) => Number(usages.includes(usage)))
    .join("")
    .replace(/0+$/, "");
  const bytes = (bits.match(/.{1,8}/g) ?? []).map((byte) => Number.parseInt(byte.padEnd(8, "0"), 2));
  const value = element(TAGS.bits, Buffer.of(bytes.length * 8 - bits.length, ...bytes));
  return bits === "" ? [] : [extension("2.5.29.15", value, TRUE)];
}

export function extendedKeyUsage(purposes: readonly string[]): Buffer[] {
  return purposes.length === 0 ? [] : [extension("2.5.29.37", sequence(...purposes.map(oid)))];
}

export function alternativeNames(names: readonly string[]): Buffer[] {
  return names.length === 0 ? [] : [extension("2.5.29.17", sequence(...[...new Set(names)].map(generalName)))];
}

export function basicConstraints({ isAuthority }: { isAuthority: boolean }): Buffer {
  return extension("2.5.29.19", isAuthority ? sequence(TRUE) : sequence(), TRUE);
}

export function subjectKeyId(publicKey: Buffer): Buffer {
  const [, bits = publicKey] = childrenOf(publicKey);
  const id = createHash("sha1").update(contentOf(bits).subarray(1)).digest();
  return extension(SUBJECT_KEY_ID, element(TAGS.octets, id));
}

/** None if the issuer's own extensions give its key no ID. */
export function authorityKeyId(issuerExtensions: readonly Buffer[]): Buffer[] {
  const value = issuerExtensions
    .map(childrenOf)
    .find(([name]) => name?.equals(oid(SUBJECT_KEY_ID)))
    ?.at(-1);
  return value === undefined
    ? []
    : [extension("2.5.29.35", sequence(element(KEY_ID_TAG, contentOf(contentOf(value)))))];
}

function extension(name: string, value: Buffer, ...critical: Buffer[]): Buffer {
  return sequence(oid(name), ...critical, element(TAGS.octets, value));
}

function generalName(name: string): Buffer {
  const ip = parseIp(name);
  if (ip === undefined) return element(DNS_NAME_TAG, Buffer.from(name));
  return element(IP_ADDRESS_TAG, Buffer.from(ip.value.toString(16).padStart(bitsOf(ip) / 4, "0"), "hex"));
}
