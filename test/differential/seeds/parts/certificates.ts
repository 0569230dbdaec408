import "reflect-metadata";
import { Pkcs10CertificateRequestGenerator } from "@peculiar/x509";
import { generateKey } from "../../../../internal/pki/credential.ts";
import { signAuthority } from "../../../../internal/pki/sign.ts";

export const base64 = (text: string) => Buffer.from(text).toString("base64");

/** A PKCS #10 request in PEM, with a new key. */
export async function certificateRequest(
  name = "CN=alice,O=developers",
  algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" },
) {
  const keys = await crypto.subtle.generateKey(algorithm, false, ["sign", "verify"]);
  return `${await Pkcs10CertificateRequestGenerator.create({ name, keys, signingAlgorithm: algorithm })}\n`;
}

export const certificate = await signAuthority({ commonName: "alice", key: generateKey() });
export const requestSpec = {
  request: base64(await certificateRequest()),
  signerName: "example.com/signer",
  usages: ["client auth"],
};
