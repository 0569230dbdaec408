import { generateKey } from "../../pki/credential.ts";
import { issueLeaf } from "../../pki/leaf.ts";
import { signAuthority } from "../../pki/sign.ts";

/** A new CA, and certificates from it for these hosts. */
export async function issuePeerTls(names: string[]) {
  const key = generateKey();
  const authority = { key, certificate: await signAuthority({ commonName: "peer-ca", key }) };
  const issue = (usage: "server" | "client") =>
    issueLeaf(authority, { usage, commonName: "peer", names }, Date.now() + 86_400_000);
  return { ca: authority.certificate, serving: await issue("server"), client: await issue("client") };
}
