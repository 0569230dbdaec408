import { generateKey } from "./credential.ts";
import { issueLeaf } from "./leaf.ts";
import { signAuthority } from "./sign.ts";

// The certificate lasts only as long as the process, and nothing vouches for it anyway.
const FAR_FUTURE_MS = Date.UTC(2200, 0, 1);

/** For a port that no authority has given a certificate. Its `clientCa` has signed for no client. */
export async function selfSignedTls(hostNames: string[]): Promise<{ cert: string; key: string; clientCa: string }> {
  const key = generateKey();
  const authority = { key, certificate: await signAuthority({ commonName: "localhost-ca", key }) };
  const names = ["localhost", "127.0.0.1", "::1", ...hostNames];
  const leaf = await issueLeaf(authority, { usage: "server", commonName: "localhost", names }, FAR_FUTURE_MS);
  // With no client CA, Node would trust the public ones.
  return { cert: leaf.certificate + authority.certificate, key: leaf.key, clientCa: authority.certificate };
}
