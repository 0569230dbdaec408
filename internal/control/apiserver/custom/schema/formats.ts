import { dnsLabelErrors, dnsSubdomainErrors } from "../../../../api/names.ts";
import { parseLooseDuration } from "../../../../api/openapi-times.ts";
import { isBase64, isDate, isDateTime, isUuid } from "../../../../api/text-formats.ts";
import { parseIp } from "../../../../net/ip.ts";
import { parseLegacyCidr, parseLegacyIp } from "../../../../net/legacy.ts";
import { isRequestUri } from "../../../../net/url.ts";
import { type FormatName, knownFormat } from "./format-names.ts";

type TextCheck = (text: string) => boolean;

/** Undefined for a format that is ignored. */
export function formatCheck(format: string, { isDefault = false }): TextCheck | undefined {
  const name = knownFormat(format);
  if (name !== undefined) return CHECKS[name];
  return isDefault ? DEFAULTS_ONLY.get(format.replaceAll("-", "")) : undefined;
}

const matches =
  (pattern: RegExp): TextCheck =>
  (text) =>
    pattern.test(text);

function uuid(version: string, variants?: string): TextCheck {
  return (text) => {
    const digits = text.replaceAll("-", "").toLowerCase();
    return isUuid(text) && digits[12] === version && (variants?.includes(digits.charAt(16)) ?? true);
  };
}

const CHECKS: Record<FormatName, TextCheck> = {
  bsonobjectid: matches(/^[0-9a-f]{24}$/i),
  byte: isBase64,
  cidr: (text) => parseLegacyCidr(text) !== undefined,
  creditcard: isCardNumber,
  date: isDate,
  datetime: isDateTime,
  duration: (text) => parseLooseDuration(text) !== undefined,
  email: isEmail,
  hexcolor: matches(/^#?(?:[0-9a-f]{3}){1,2}$/i),
  hostname: isHostname,
  ipv4: (text) => text.includes(".") && parseLegacyIp(text) !== undefined,
  ipv6: (text) => parseIp(text)?.family === 6,
  isbn: (text) => isIsbn10(text) || isIsbn13(text),
  isbn10: isIsbn10,
  isbn13: isIsbn13,
  mac: isMac,
  password: () => true,
  rgbcolor: isRgbColor,
  ssn: matches(/^\d{3}[- ]\d\d[- ]\d{4}$/),
  uri: isRequestUri,
  uuid: isUuid,
  uuid3: uuid("3"),
  uuid4: uuid("4", "89ab"),
  uuid5: uuid("5", "89ab"),
};

// Upstream 1.34 knows these, but holds objects to them only from the next release on.
const DEFAULTS_ONLY = new Map<string, TextCheck>([
  ["k8sshortname", (text) => dnsLabelErrors(text).length === 0],
  ["k8slongname", (text) => dnsSubdomainErrors(text).length === 0],
]);

function isHostname(text: string): boolean {
  const labels = text.split(".");
  if (Buffer.byteLength(text) > 255 || labels.some((label) => Buffer.byteLength(label) > 63)) return false;
  if (labels.length === 1) return /^[\d\p{S}\p{L}]-?[\d\p{S}\p{L}]*$/u.test(text);
  const isLabel = matches(/^(?!-)[-\d\p{S}\p{L}]+(?<!-)$/u);
  return /^\p{L}{2,}$/u.test(labels.pop() ?? "") && labels.every(isLabel);
}

/** An address, bare or as in `Name <address>`. */
function isEmail(text: string): boolean {
  const whole = text.trim().replace(/ \([^()]*\)$/, "");
  const address = /^(?:"[^"]*" *|[^"<>@,;:()[\]\\]*)<([^<>]*)>$/.exec(whole)?.[1] ?? whole;
  const at = address.lastIndexOf("@");
  const [local, domain] = [address.slice(0, Math.max(at, 0)), address.slice(at + 1)];
  const isAtoms = (part: string): boolean => part.split(".").every(matches(/^[^\0- \x7f()<>[\]:;@\\,"]+$/));
  const isLiteral = /^\[.*\]$/.test(domain) && parseIp(domain.slice(1, -1)) !== undefined;
  return (isAtoms(local) || /^"[^"\\]+"$/.test(local.replace(/\\./g, "x"))) && (isAtoms(domain) || isLiteral);
}

function isMac(text: string): boolean {
  const isGrouped = (separator: string, width: number): boolean => {
    const groups = text.split(separator);
    const isGroup = (group: string): boolean => group.length === width && /^[0-9a-f]+$/i.test(group);
    return [12, 16, 40].includes(groups.length * width) && groups.every(isGroup);
  };
  return isGrouped(":", 2) || isGrouped("-", 2) || isGrouped(".", 4);
}

function isRgbColor(text: string): boolean {
  const parts = /^rgb\((.*)\)$/s.exec(text)?.[1]?.split(",") ?? [];
  return parts.length === 3 && parts.every((part) => /^(?:0|[1-9]\d{0,2})$/.test(part.trim()) && Number(part) < 256);
}

function weightedSum(digits: string, weigh: (digit: number, index: number) => number): number {
  return [...digits].reduce((sum, char, index) => sum + weigh(char === "X" ? 10 : Number(char), index), 0);
}

function isIsbn10(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{9}[\dX]$/.test(digits) && weightedSum(digits, (digit, index) => digit * (index + 1)) % 11 === 0;
}

function isIsbn13(text: string): boolean {
  const digits = text.replace(/[\s-]/g, "");
  return /^\d{13}$/.test(digits) && weightedSum(digits, (digit, index) => digit * (index % 2 ? 3 : 1)) % 10 === 0;
}

const CARD_ISSUERS: [prefix: RegExp, lengths: number[]][] = [
  [/^4/, [13, 16]],
  [/^(?:5[1-5]|6011|65|35)/, [16]],
  [/^(?:3[47]|2131|1800)/, [15]],
  [/^3(?:0[0-5]|[68])/, [14]],
];

function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D/g, "");
  if (!CARD_ISSUERS.some(([prefix, lengths]) => prefix.test(digits) && lengths.includes(digits.length))) return false;
  const luhn = (digit: number, index: number): number =>
    (digits.length - index) % 2 === 1 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return weightedSum(digits, luhn) % 10 === 0;
}
