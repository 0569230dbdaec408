import type { X509Certificate } from "node:crypto";
import { join } from "node:path";
import { parseCertificates } from "../../../pki/credential.ts";
import { issueLeaf, planExpiry, profileOf } from "../../../pki/leaf.ts";
import { TlsDirectory } from "../../../pki/tls-directory.ts";
import { ensureAuthorities } from "../authorities.ts";
import { LEAVES } from "../certificates.ts";
import { RELOAD_CERTIFICATES_PATH } from "./routes.ts";
import { callServer, NotRunningError } from "./running-server.ts";

/** The server's half of `proa certificate`. */

const AUTHORITIES = ["server-ca", "client-ca", "request-header-ca", "etcd/server-ca", "etcd/peer-ca"];

/** By name. Empty where no server has run. */
export async function readServerCertificates(dataDirectory: string): Promise<Map<string, X509Certificate | undefined>> {
  const directory = new TlsDirectory(join(dataDirectory, "server/tls"));
  const found = new Map<string, X509Certificate | undefined>();
  for (const name of [...Object.values(LEAVES).map(({ file }) => file), ...AUTHORITIES]) {
    const text = await directory.read(`${name}.crt`);
    if (text !== undefined) found.set(name, parseCertificates(text)[0]);
  }
  return found;
}

/** Gives each a new key and a full life, on disk and in a server that runs. Returns what to print. */
export async function rotateServerCertificates(dataDirectory: string, services: readonly string[], nowMs: number) {
  const directory = new TlsDirectory(join(dataDirectory, "server/tls"));
  const [present, authorities] = [await readServerCertificates(dataDirectory), await ensureAuthorities(directory, {})];
  const lines: string[] = [];
  for (const { file, service, authority } of Object.values(LEAVES)) {
    const old = present.get(file);
    if (old === undefined || (services.length > 0 && !services.includes(service))) continue;
    await directory.writePair(file, await issueLeaf(authorities[authority], profileOf(old), planExpiry(nowMs)));
    lines.push(`rotated ${file}`);
  }
  try {
    await callServer(dataDirectory, "POST", RELOAD_CERTIFICATES_PATH);
    return [...lines, "the server now uses them, and has written the admin's kubeconfig again"];
  } catch (error) {
    if (!(error instanceof NotRunningError)) throw error;
    return [...lines, "the server will use them from its next start"];
  }
}
