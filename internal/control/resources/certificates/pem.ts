import { X509Certificate } from "node:crypto";

/** Both say what is wrong with PEM text that is given as base64, or return undefined. */

export async function requestProblem(base64: string): Promise<string | undefined> {
  const [block] = blocksOf(base64);
  if (block?.type !== "CERTIFICATE REQUEST") return "must be a PEM block of the type CERTIFICATE REQUEST";
  await import("reflect-metadata");
  const { Pkcs10CertificateRequest } = await import("@peculiar/x509");
  try {
    const isSigned = await new Pkcs10CertificateRequest(new Uint8Array(block.der)).verify();
    return isSigned ? undefined : "its signature does not match its key";
  } catch {
    return "cannot be read as a PKCS #10 request with an RSA, ECDSA or Ed25519 key";
  }
}

export function certificateProblem(base64: string): string | undefined {
  const blocks = blocksOf(base64);
  if (blocks.length === 0) return "must hold at least one CERTIFICATE PEM block";
  if (blocks.some(({ type }) => type !== "CERTIFICATE")) return "may hold only CERTIFICATE PEM blocks";
  if (blocks.some(({ hasHeaders }) => hasHeaders)) return "its PEM blocks may have no headers";
  try {
    for (const { der } of blocks) new X509Certificate(der);
    return undefined;
  } catch {
    return "holds a block that is no X.509 certificate";
  }
}

/** Text around the blocks is passed over, and so is a block without its end. */
function blocksOf(base64: string): { type: string; hasHeaders: boolean; der: Buffer }[] {
  const text = Buffer.from(base64, "base64").toString("latin1");
  return text
    .split(/^-----BEGIN /m)
    .slice(1)
    .flatMap((part) => {
      const [first = "", ...lines] = part.split("\n").map((line) => line.trimEnd());
      const end = lines.indexOf(`-----END ${first}`);
      if (!first.endsWith("-----") || end < 0) return [];
      const body = lines.slice(0, end).filter((line) => !line.includes(":"));
      return { type: first.slice(0, -5), hasHeaders: body.length < end, der: Buffer.from(body.join(""), "base64") };
    });
}
