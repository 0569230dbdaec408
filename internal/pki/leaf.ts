import { X509Certificate } from "node:crypto";
import type { Clock } from "../clock/clock.ts";
import { parseIp } from "../net/ip.ts";
import { type Credential, generateKey, parseCertificates, parseKey } from "./credential.ts";
import { type LeafProfile, USAGE_OIDS, USAGES } from "./profile.ts";
import { signLeaf } from "./sign.ts";

const DAY_MS = 86_400_000;
const LIFETIME_MS = 365 * DAY_MS;
export const RENEW_BEFORE_MS = 120 * DAY_MS;
/** How often a running process compares the date with its certificates' ends. */
export const DATE_CHECK_MS = 10_000;
// A clock that shows a time before proa existed has not been set yet.
export const EARLIEST_TRUE_TIME_MS = Date.UTC(2026, 0, 1);
const UNSET_CLOCK_EXPIRY_MS = Date.UTC(2046, 0, 1);

/** A certificate by which the API server knows its holder as this user. */
export function issueClientCertificate(options: {
  authority: Credential;
  user: string;
  groups?: readonly string[];
  clock: Clock;
}): Promise<Credential> {
  const { authority, user, groups, clock } = options;
  return issueLeaf(authority, { usage: "client", commonName: user, organizations: groups }, planExpiry(clock.nowMs()));
}

/** Makes a new key, and a certificate for it. */
export async function issueLeaf(authority: Credential, profile: LeafProfile, expiresMs: number): Promise<Credential> {
  const key = generateKey();
  return { certificate: await signLeaf({ authority, profile, key, expiresMs }), key };
}

/** When a new certificate ends. It must still hold once a clock that is behind has been set right. */
export function planExpiry(nowMs: number, replacedCertificate = ""): number {
  const replacedMs = parseCertificates(replacedCertificate)[0]?.validToDate.getTime() ?? 0;
  const clockIsUnset = nowMs < EARLIEST_TRUE_TIME_MS;
  return Math.max(replacedMs, clockIsUnset ? UNSET_CLOCK_EXPIRY_MS : nowMs + LIFETIME_MS);
}

/** Why a certificate must be issued afresh, or undefined if it will do. */
export function reasonToReissue(
  leaf: Credential,
  { authority, profile, nowMs }: { authority: Credential; profile: LeafProfile; nowMs: number },
): string | undefined {
  const [certificate] = parseCertificates(leaf.certificate);
  const key = parseKey(leaf.key);
  if (certificate === undefined || key === undefined) return "it or its key is missing or damaged";
  if (!certificate.checkPrivateKey(key)) return "it does not match its key";
  const issuer = new X509Certificate(authority.certificate);
  if (!certificate.checkIssued(issuer) || !certificate.verify(issuer.publicKey)) return "another CA signed it";
  const byDate = reasonByDate(certificate, nowMs);
  if (byDate !== undefined) return byDate;
  if (!isFor(certificate, profile)) return "it is for another subject or use";
  const lacking = profile.names?.find((name) => !hasName(certificate, name));
  return lacking === undefined ? undefined : `it lacks the name ${lacking}`;
}

export function reasonByDate({ validFromDate, validToDate }: X509Certificate, nowMs: number): string | undefined {
  if (validFromDate.getTime() > nowMs) return "it is not valid yet";
  return validToDate.getTime() - nowMs < RENEW_BEFORE_MS ? "it is at or near its end" : undefined;
}

/** Whether hosts that know the time may find it expired, while this one cannot tell. */
export function mayHaveEnded({ validToDate }: X509Certificate, nowMs: number): boolean {
  return nowMs < EARLIEST_TRUE_TIME_MS && validToDate.getTime() < UNSET_CLOCK_EXPIRY_MS;
}

/** What one of proa's own certificates says. */
export function profileOf(certificate: X509Certificate): LeafProfile {
  const { subject } = certificate.toLegacyObject();
  const usages = USAGES.filter((usage) => USAGE_OIDS[usage].every((oid) => certificate.keyUsage?.includes(oid)));
  return {
    usage: usages.at(-1) ?? "client",
    commonName: [subject?.CN ?? []].flat().at(-1) ?? "",
    organizations: [subject?.O ?? []].flat(),
    names: certificate.subjectAltName?.split(", ").map((name) => name.slice(name.indexOf(":") + 1)),
  };
}

/** Whether this is an IP address or a DNS name, which may start with a wildcard. */
export function isCertifiableName(name: string): boolean {
  if (parseIp(name) !== undefined) return true;
  return name.length <= 253 && /^(\*\.)?[\w-]+(\.[\w-]+)*$/.test(name);
}

function isFor(certificate: X509Certificate, { usage, commonName, organizations = [] }: LeafProfile): boolean {
  const own = profileOf(certificate);
  return (
    USAGE_OIDS[usage].every((oid) => certificate.keyUsage?.includes(oid)) &&
    own.commonName === commonName &&
    JSON.stringify(own.organizations) === JSON.stringify(organizations)
  );
}

function hasName(certificate: X509Certificate, name: string): boolean {
  if (parseIp(name) !== undefined) return certificate.checkIP(name) !== undefined;
  return certificate.checkHost(name, { subject: "never", wildcards: false }) !== undefined;
}
