import { createPrivateKey, generateKeyPairSync, type KeyObject, X509Certificate } from "node:crypto";

/** A certificate and its private key, as PEM. A CA's certificate may be followed by those of its issuers. */
export interface Credential {
  certificate: string;
  key: string;
}

/** As `node:tls` takes it. */
export function tlsOf({ certificate: cert, key }: Credential): { cert: string; key: string } {
  return { cert, key };
}

/** An ECDSA P-256 key, as PEM in the SEC 1 form that Kubernetes' own tools write. */
export function generateKey(): string {
  const { privateKey } = generateKeyPairSync("ec", {
    namedCurve: "P-256",
    privateKeyEncoding: { type: "sec1", format: "pem" },
    publicKeyEncoding: { type: "spki", format: "pem" },
  });
  return privateKey;
}

/** The first private key in the text, or undefined if none can be read without a passphrase. */
export function parseKey(pem: string): KeyObject | undefined {
  try {
    return createPrivateKey({ key: pem, passphrase: "" });
  } catch {
    return undefined;
  }
}

/** Every certificate in the text, or none if any is damaged. */
export function parseCertificates(pem: string): X509Certificate[] {
  try {
    return pem
      .split(/^(?=-----BEGIN )/m)
      .filter((block) => block.startsWith("-----BEGIN CERTIFICATE"))
      .map((block) => new X509Certificate(block));
  } catch {
    return [];
  }
}

export interface SigningAlgorithm {
  oid: string;
  hash: string;
}

const ECDSA_BY_CURVE = new Map<string | undefined, SigningAlgorithm>([
  ["prime256v1", { oid: "1.2.840.10045.4.3.2", hash: "sha256" }],
  ["secp384r1", { oid: "1.2.840.10045.4.3.3", hash: "sha384" }],
  ["secp521r1", { oid: "1.2.840.10045.4.3.4", hash: "sha512" }],
]);

/** How this key signs a certificate, or undefined for a kind that proa does not sign with. */
export function signingAlgorithmOf(key: KeyObject): SigningAlgorithm | undefined {
  if (key.asymmetricKeyType === "rsa") return { oid: "1.2.840.113549.1.1.11", hash: "sha256" };
  return ECDSA_BY_CURVE.get(key.asymmetricKeyDetails?.namedCurve);
}
