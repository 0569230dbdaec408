// The X.509 library is slow to load, so import this file only with `await import()`, when there is something to sign.
import "reflect-metadata";
import { createPrivateKey, createPublicKey, type KeyObject, randomBytes, type webcrypto } from "node:crypto";
import { isIP } from "node:net";
import {
  AuthorityKeyIdentifierExtension,
  BasicConstraintsExtension,
  ExtendedKeyUsageExtension,
  type Extension,
  type JsonGeneralName,
  KeyUsageFlags,
  KeyUsagesExtension,
  Name,
  SubjectAlternativeNameExtension,
  SubjectKeyIdentifierExtension,
  X509Certificate,
  X509CertificateGenerator,
} from "@peculiar/x509";
import { type Credential, parseCertificates, type SigningAlgorithm, signingAlgorithmOf } from "./credential.ts";
import { type LeafProfile, USAGE_OIDS } from "./profile.ts";

// A start date protects nothing, and fails a host that boots with no clock or that was set up with a wrong one.
const NOT_BEFORE = new Date(0);
// RFC 5280's date for "no expiry". A CA that ran out would lock every node and user out at once.
const NO_EXPIRY = new Date("9999-12-31T23:59:59Z");

/** Returns a self-signed CA certificate for the key. */
export async function signAuthority({ commonName, key }: { commonName: string; key: string }): Promise<string> {
  const subject = toName(commonName, []);
  const publicKey = publicKeyOf(key);
  const usages = KeyUsageFlags.digitalSignature | KeyUsageFlags.keyCertSign | KeyUsageFlags.cRLSign;
  const extensions = [
    new KeyUsagesExtension(usages, true),
    new BasicConstraintsExtension(true, undefined, true),
    await SubjectKeyIdentifierExtension.create(publicKey),
  ];
  return sign({ subject, issuer: subject, publicKey, notAfter: NO_EXPIRY, extensions }, key);
}

export async function signLeaf(request: {
  authority: Credential;
  profile: LeafProfile;
  /** Private or public. */
  key: string;
  expiresMs: number;
}): Promise<string> {
  const { authority, key, expiresMs } = request;
  const { usage, commonName, organizations = [], names = [] } = request.profile;
  const extensions = [
    new KeyUsagesExtension(KeyUsageFlags.digitalSignature, true),
    new ExtendedKeyUsageExtension(USAGE_OIDS[usage]),
    ...(names.length === 0 ? [] : [new SubjectAlternativeNameExtension([...new Set(names)].map(toGeneralName))]),
  ];
  const subject = toName(commonName, organizations);
  return await signAs(authority, { subject, publicKey: publicKeyOf(key), notAfter: new Date(expiresMs), extensions });
}

/** Signs a certificate that can sign no other. */
export function signAs(authority: Credential, contents: Omit<Contents, "issuer">): Promise<string> {
  const [first] = parseCertificates(authority.certificate);
  if (first === undefined) throw new Error("the CA has no certificate");
  const issuer = new X509Certificate(new Uint8Array(first.raw));
  const issuerKeyId = issuer.getExtension(SubjectKeyIdentifierExtension)?.keyId;
  const extensions = [
    ...contents.extensions,
    new BasicConstraintsExtension(false, undefined, true),
    ...(issuerKeyId === undefined ? [] : [new AuthorityKeyIdentifierExtension(issuerKeyId)]),
  ];
  return sign({ ...contents, issuer: issuer.subjectName, extensions }, authority.key);
}

interface Contents {
  subject: Name;
  issuer: Name;
  publicKey: Uint8Array<ArrayBuffer>;
  notBefore?: Date;
  notAfter: Date;
  extensions: Extension[];
}

async function sign(contents: Contents, issuerKey: string): Promise<string> {
  const certificate = await X509CertificateGenerator.create({
    ...contents,
    ...toSigner(createPrivateKey(issuerKey)),
    serialNumber: `01${randomBytes(16).toString("hex")}`,
    notBefore: contents.notBefore ?? NOT_BEFORE,
  });
  return `${certificate.toString("pem")}\n`;
}

function toSigner(key: KeyObject): { signingKey: webcrypto.CryptoKey; signingAlgorithm: SigningAlgorithm } {
  const signingAlgorithm = signingAlgorithmOf(key);
  if (signingAlgorithm === undefined) throw new Error(`cannot sign with this ${key.asymmetricKeyType} key`);
  return { signingKey: key.toCryptoKey(signingAlgorithm, false, ["sign"]), signingAlgorithm };
}

function publicKeyOf(key: string): Uint8Array<ArrayBuffer> {
  return new Uint8Array(createPublicKey(key).export({ type: "spki", format: "der" }));
}

/** Given as plain strings, the library would read "#" and "\" in a user's name as escapes. */
function toName(commonName: string, organizations: readonly string[]): Name {
  const groups = organizations.map((organization) => ({ O: [{ utf8String: organization }] }));
  return new Name([...groups, { CN: [{ utf8String: commonName }] }]);
}

function toGeneralName(name: string): JsonGeneralName {
  if (isIP(name) === 0) return { type: "dns", value: name };
  // The URL parser rewrites a dotted tail (::ffff:10.0.0.1), which the library cannot read, in hexadecimal.
  return { type: "ip", value: isIP(name) === 6 ? new URL(`http://[${name}]`).hostname.slice(1, -1) : name };
}
