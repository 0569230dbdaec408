import "reflect-metadata";
import { Pkcs10CertificateRequestGenerator } from "@peculiar/x509";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const made = new Map();

/** The spec of a CertificateSigningRequest for a subject such as `O=staff, CN=ann`. Both servers get the same one. */
export async function signingRequest(name, signerName) {
  if (!made.has(name)) made.set(name, generate(name));
  return { spec: { request: await made.get(name), signerName, usages: ["client auth", "digital signature"] } };
}

async function generate(name) {
  const keys = await crypto.subtle.generateKey(ALGORITHM, false, ["sign", "verify"]);
  const request = await Pkcs10CertificateRequestGenerator.create({ name, keys, signingAlgorithm: ALGORITHM });
  return Buffer.from(request.toString("pem")).toString("base64");
}
