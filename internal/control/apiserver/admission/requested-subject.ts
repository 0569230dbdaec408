import type { CertificateSigningRequestSpec } from "../../../api/generated/certificates-v1.ts";

/** Whom a certificate request is for, or undefined if it cannot be read. */
export async function requestedSubject({
  request,
}: CertificateSigningRequestSpec): Promise<{ commonName: string; organizations: string[] } | undefined> {
  await import("reflect-metadata");
  const { Pkcs10CertificateRequest } = await import("@peculiar/x509");
  try {
    const { subjectName } = new Pkcs10CertificateRequest(Buffer.from(request ?? "", "base64").toString());
    // Of several common names, Go's TLS library takes the last.
    return { commonName: subjectName.getField("CN").at(-1) ?? "", organizations: subjectName.getField("O") };
  } catch {
    return undefined;
  }
}
