// The X.509 library, which reads signing requests, would take a fifth of a first start to do this.
import { createPrivateKey, createPublicKey, randomBytes, sign, X509Certificate } from "node:crypto";
import { type Credential, parseCertificates, signingAlgorithmOf } from "./credential.ts";
import { childrenOf, element, oid, sequence, TAGS, time } from "./der.ts";
import {
  alternativeNames,
  authorityKeyId,
  basicConstraints,
  extendedKeyUsage,
  keyUsage,
  subjectKeyId,
} from "./extensions.ts";
import { type LeafProfile, USAGE_OIDS } from "./profile.ts";

// A start date protects nothing, and fails a host that boots with no clock or that was set up with a wrong one.
const NOT_BEFORE = new Date(0);
// RFC 5280's date for "no expiry". A CA that ran out would lock every node and user out at once.
const NO_EXPIRY = new Date("9999-12-31T23:59:59Z");
const [VERSION_TAG, EXTENSIONS_TAG] = [0xa0, 0xa3];
const [COMMON_NAME, ORGANIZATION] = ["2.5.4.3", "2.5.4.10"];

/** Names, the key and extensions are DER. */
interface Contents {
  subject: Uint8Array;
  issuer: Uint8Array;
  publicKey: Uint8Array;
  notBefore?: Date;
  notAfter: Date;
  extensions: Uint8Array[];
}

/** Returns a self-signed CA certificate for the key. */
export async function signAuthority({ commonName, key }: { commonName: string; key: string }): Promise<string> {
  const subject = toName(commonName, []);
  const publicKey = publicKeyOf(key);
  const extensions = [
    ...keyUsage(["digital signature", "cert sign", "crl sign"]),
    basicConstraints({ isAuthority: true }),
    subjectKeyId(publicKey),
  ];
  return certify({ subject, issuer: subject, publicKey, notAfter: NO_EXPIRY, extensions }, key);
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
    ...keyUsage(["digital signature"]),
    ...extendedKeyUsage(USAGE_OIDS[usage]),
    ...alternativeNames(names),
  ];
  const subject = toName(commonName, organizations);
  return await signAs(authority, { subject, publicKey: publicKeyOf(key), notAfter: new Date(expiresMs), extensions });
}

/** Signs a certificate that can sign no other. */
export async function signAs(authority: Credential, contents: Omit<Contents, "issuer">): Promise<string> {
  const fields = childrenOf(childrenOf(parseCertificates(authority.certificate)[0]?.raw)[0]);
  // After the version, if any, come the serial number, the algorithm, the issuer and the dates.
  const issuer = fields.filter(([tag]) => tag !== VERSION_TAG)[4];
  if (issuer === undefined) throw new Error("the CA has no certificate");
  const issuerExtensions = childrenOf(childrenOf(fields.find(([tag]) => tag === EXTENSIONS_TAG))[0]);
  const ours = [basicConstraints({ isAuthority: false }), ...authorityKeyId(issuerExtensions)];
  return certify({ ...contents, issuer, extensions: [...contents.extensions, ...ours] }, authority.key);
}

function certify(contents: Contents, issuerKey: string): string {
  const key = createPrivateKey(issuerKey);
  const signing = signingAlgorithmOf(key);
  if (signing === undefined) throw new Error(`cannot sign with this ${key.asymmetricKeyType} key`);
  const algorithm = sequence(oid(signing.oid), ...(key.asymmetricKeyType === "rsa" ? [element(TAGS.null)] : []));
  const signed = sequence(
    element(VERSION_TAG, element(TAGS.integer, Buffer.of(2))),
    element(TAGS.integer, Buffer.of(1), randomBytes(16)),
    algorithm,
    contents.issuer,
    sequence(time(contents.notBefore ?? NOT_BEFORE), time(contents.notAfter)),
    contents.subject,
    contents.publicKey,
    element(EXTENSIONS_TAG, sequence(...contents.extensions)),
  );
  const signature = element(TAGS.bits, Buffer.of(0), sign(signing.hash, signed, key));
  return new X509Certificate(sequence(signed, algorithm, signature)).toString();
}

function publicKeyOf(key: string): Buffer {
  return createPublicKey(key).export({ type: "spki", format: "der" });
}

function toName(commonName: string, organizations: readonly string[]): Buffer {
  const part = (type: string, text: string): Buffer =>
    element(TAGS.set, sequence(oid(type), element(TAGS.utf8, Buffer.from(text))));
  return sequence(...organizations.map((name) => part(ORGANIZATION, name)), part(COMMON_NAME, commonName));
}
