import { randomInt } from "node:crypto";

/** Says what is wrong with a name: one line for each rule that it breaks, and none if it is good. */
export type NameRule = (name: string) => string[];

function rule(limitBytes: number, matches: (name: string) => boolean, expected: string): NameRule {
  return (name) => [
    ...(Buffer.byteLength(name) > limitBytes ? [`must be no more than ${limitBytes} characters`] : []),
    ...(matches(name) ? [] : [expected]),
  ];
}

const isLabel = (text: string): boolean => /^[a-z0-9](?:[-a-z0-9]*[a-z0-9])?$/.test(text);
const isWord = (text: string): boolean => /^[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?$/.test(text);
const WORD = "use letters, digits, '-', '_' and '.', and start and end with a letter or digit";

export const dnsLabelErrors = rule(
  63,
  isLabel,
  "must be a lowercase RFC 1123 label: use a-z, 0-9 and '-', and start and end with a letter or digit, as in 'web-1'",
);

export const dns1035LabelErrors = rule(
  63,
  (name) => /^[a-z]/.test(name) && isLabel(name),
  "must be a DNS-1035 label: use a-z, 0-9 and '-', start with a letter and end with a letter or digit, as in 'web-1'",
);

export const dnsSubdomainErrors = rule(
  253,
  (name) => name.split(".").every(isLabel),
  "must be a lowercase RFC 1123 subdomain: use a-z, 0-9, '-' and '.', and start and end each part with a letter or digit",
);

export const labelValueErrors = rule(63, (value) => value === "" || isWord(value), `must be empty, or ${WORD}`);

const qualifiedPartErrors = rule(63, isWord, `must ${WORD}`);

/** For label keys, finalizers and the like: a name, after an optional DNS subdomain and a slash. */
export const qualifiedNameErrors: NameRule = (text) => {
  const [name = "", prefix, ...more] = text.split("/").reverse();
  if (more.length > 0)
    return ["must have at most one '/', between a DNS subdomain and a name, as in 'example.com/Name'"];
  const prefixErrors = prefix === undefined ? [] : prefix === "" ? ["must not be empty"] : dnsSubdomainErrors(prefix);
  const nameErrors = [...(name === "" ? ["must not be empty"] : []), ...qualifiedPartErrors(name)];
  return [...prefixErrors.map((it) => `prefix part ${it}`), ...nameErrors.map((it) => `name part ${it}`)];
};

/** The least that any object's name must meet, since it is a segment of a URL and of a store key. */
export const pathSegmentErrors: NameRule = (name) => {
  if (name === "." || name === "..") return [`may not be '${name}'`];
  return ["/", "%"].filter((char) => name.includes(char)).map((char) => `may not contain '${char}'`);
};

/** No vowels and no look-alikes, so that a generated name spells nothing. */
export const SAFE_ALPHABET = "bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH = 5;

export function generateName(prefix: string): string {
  const suffix = Array.from({ length: SUFFIX_LENGTH }, () => SAFE_ALPHABET[randomInt(SAFE_ALPHABET.length)]);
  return prefix.slice(0, 63 - SUFFIX_LENGTH) + suffix.join("");
}
