// The X.509 library is slow to load, so import this file only with `await import()`.
import "reflect-metadata";
import { Pkcs10CertificateRequest, SubjectAlternativeNameExtension } from "@peculiar/x509";
import type { Credential } from "./credential.ts";
import { extendedKeyUsage, keyUsage } from "./extensions.ts";
import { signAs } from "./sign.ts";

/** What a PKCS #10 request asks for. */
export interface Requested {
  commonName: string;
  organizations: string[];
  /** Of each alternative name: `dns`, `ip`, `email`, `url` or another. */
  nameTypes: string[];
}

export interface Terms {
  /** By Kubernetes' names. */
  usages: readonly string[];
  notBeforeMs: number;
  notAfterMs: number;
}

const SUBJECT_ALTERNATIVE_NAME = "2.5.29.17";
const COPIED_NAME_TYPES = ["dns", "ip", "email", "url"];
const PURPOSE = "1.3.6.1.5.5.7.3";
const EXTENDED_USAGES: Record<string, string> = {
  any: "2.5.29.37.0",
  "server auth": `${PURPOSE}.1`,
  "client auth": `${PURPOSE}.2`,
  "code signing": `${PURPOSE}.3`,
  "email protection": `${PURPOSE}.4`,
  "s/mime": `${PURPOSE}.4`,
  "ipsec end system": `${PURPOSE}.5`,
  "ipsec tunnel": `${PURPOSE}.6`,
  "ipsec user": `${PURPOSE}.7`,
  timestamping: `${PURPOSE}.8`,
  "ocsp signing": `${PURPOSE}.9`,
  "microsoft sgc": "1.3.6.1.4.1.311.10.3.3",
  "netscape sgc": "2.16.840.1.113730.4.1",
};

export function readRequest(base64: string): Requested {
  const request = parse(base64);
  const { subjectName } = request;
  return {
    // Authentication takes the last, too.
    commonName: subjectName.getField("CN").at(-1) ?? "",
    organizations: subjectName.getField("O"),
    nameTypes: alternativeNamesOf(request).map(({ type }) => type),
  };
}

/** Takes the subject, the key and the alternative names from the request, and none of its other extensions. */
export function signRequest(base64: string, authority: Credential, terms: Terms): Promise<string> {
  const request = parse(base64);
  const purposes = [...new Set(terms.usages.flatMap((usage) => EXTENDED_USAGES[usage] ?? []))].sort();
  const names = alternativeNamesOf(request).filter(({ type }) => COPIED_NAME_TYPES.includes(type));
  const named = names.length === 0 ? [] : [new SubjectAlternativeNameExtension(names.map((name) => name.toJSON()))];
  return signAs(authority, {
    subject: new Uint8Array(request.subjectName.toArrayBuffer()),
    publicKey: new Uint8Array(request.publicKey.rawData),
    notBefore: new Date(terms.notBeforeMs),
    notAfter: new Date(terms.notAfterMs),
    extensions: [
      ...keyUsage(terms.usages.map((usage) => (usage === "signing" ? "digital signature" : usage))),
      ...extendedKeyUsage(purposes),
      ...named.map(({ rawData }) => new Uint8Array(rawData)),
    ],
  });
}

function parse(base64: string): Pkcs10CertificateRequest {
  const [, body = ""] =
    /^-----BEGIN CERTIFICATE REQUEST-----$([^-]*)/m.exec(Buffer.from(base64, "base64").toString()) ?? [];
  return new Pkcs10CertificateRequest(new Uint8Array(Buffer.from(body, "base64")));
}

function alternativeNamesOf(request: Pkcs10CertificateRequest) {
  const extension = request.getExtension(SUBJECT_ALTERNATIVE_NAME);
  return extension === null ? [] : new SubjectAlternativeNameExtension(extension.rawData).names.items;
}
