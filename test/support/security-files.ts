import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SignJWT } from "jose";
import { afterAll } from "vitest";
import { generateKey, tlsOf } from "../../internal/pki/credential.ts";
import { issueLeaf } from "../../internal/pki/leaf.ts";
import { signAuthority } from "../../internal/pki/sign.ts";

/** Returns what writes a file, as JSON unless it is text, that lasts as long as the test file. Test hosts see it too. */
export function useFiles() {
  const directory = mkdtempSync(join(tmpdir(), "proa-security-"));
  afterAll(() => rmSync(directory, { recursive: true, force: true }));
  const write = (content, name = randomUUID()) => {
    writeFileSync(join(directory, name), typeof content === "string" ? content : JSON.stringify(content));
    return join(directory, name);
  };
  return Object.assign(write, { directory });
}

export async function newAuthority(commonName) {
  const key = generateKey();
  const authority = { key, certificate: await signAuthority({ commonName, key }) };
  const issue = async (profile) => tlsOf(await issueLeaf(authority, profile, Date.now() + 86_400_000));
  return {
    ca: authority.certificate,
    client: (name, ...organizations) => issue({ usage: "client", commonName: name, organizations }),
    server: () => issue({ usage: "server", commonName: "server", names: ["127.0.0.1"] }),
  };
}

/** An identity provider's key. */
export function newSigner(kid) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return {
    jwk: { ...publicKey.export({ format: "jwk" }), kid, alg: "ES256", use: "sig" },
    sign: (claims) => new SignJWT(claims).setProtectedHeader({ alg: "ES256", kid }).sign(privateKey),
  };
}

export function webhookKubeconfig(server, ca) {
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "hook", cluster: { server, "certificate-authority-data": btoa(ca) } }],
    users: [{ name: "server", user: { token: "from-the-server" } }],
    contexts: [{ name: "hook", context: { cluster: "hook", user: "server" } }],
    "current-context": "hook",
  };
}

export const configuration = (kind, fields) => ({ apiVersion: "apiserver.config.k8s.io/v1", kind, ...fields });
export const bearing = (token) => ({ tls: {}, headers: { authorization: `Bearer ${token}` } });
