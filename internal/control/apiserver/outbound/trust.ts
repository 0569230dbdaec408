import { createSecureContext, getCACertificates, type SecureContext, type SecureContextOptions } from "node:tls";

/** Trusts the certificates of a `caBundle` field, which is PEM in base64, or the machine's roots if there is none. */
export function trustContext(caBundle: string | undefined, client?: SecureContextOptions): SecureContext {
  const ca = caBundle
    ? Buffer.from(caBundle, "base64").toString()
    : [...getCACertificates("system"), ...getCACertificates("bundled")];
  if (typeof ca === "string" && !ca.includes("-----BEGIN CERTIFICATE-----")) {
    throw new Error("unable to load root certificates: unable to parse bytes as PEM block");
  }
  // As in Go, any certificate of the bundle ends a chain, not only a self-signed one.
  return createSecureContext({ ...client, ca, allowPartialTrustChain: true });
}
