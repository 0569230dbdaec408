import type { Clock } from "../../clock/clock.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { type Credential, generateKey, parseCertificates, parseKey } from "../../pki/credential.ts";
import { issueLeaf, planExpiry, reasonToReissue } from "../../pki/leaf.ts";
import type { LeafProfile } from "../../pki/profile.ts";
import { signAuthority } from "../../pki/sign.ts";
import { TlsDirectory } from "../../pki/tls-directory.ts";
import type { StoreTls } from "./listener.ts";

export interface StoreCertificateOptions {
  /** `server/tls/etcd` in the data directory. */
  directory: string;
  /** By which clients reach the store, beside those of loopback. */
  names: readonly string[];
  clock: Clock;
}

/** Reads the store's CA and certificates, after making whatever a first start, the date or a new name calls for. */
export async function ensureStoreCertificates({ directory, names, clock }: StoreCertificateOptions): Promise<StoreTls> {
  const files = new TlsDirectory(directory);
  await files.prepare();
  const [stored, storedServer, storedClient] = await Promise.all([
    readPair(files, "server-ca"),
    readPair(files, "server-client"),
    readPair(files, "client"),
  ]);
  // Certificates are written only once their CA is on disk, so with any there, a missing CA was lost.
  const isFirstStart = [stored, storedServer, storedClient].every(({ certificate }) => certificate === "");
  const authority = isFirstStart ? await makeAuthority(files, stored.key) : checkAuthority(directory, stored);
  const ensure = async (name: string, leaf: Credential, profile: LeafProfile): Promise<Credential> => {
    const nowMs = clock.nowMs();
    if (reasonToReissue(leaf, { authority, profile, nowMs }) === undefined) return leaf;
    const issued = await issueLeaf(authority, profile, planExpiry(nowMs, leaf.certificate));
    await files.writePair(name, issued);
    return issued;
  };
  const allNames = ["localhost", "127.0.0.1", "::1", ...names];
  const server = await ensure("server-client", storedServer, {
    usage: "server",
    commonName: "etcd-server",
    names: allNames,
  });
  await ensure("client", storedClient, { usage: "client", commonName: "etcd-client" });
  return { cert: server.certificate, key: server.key, clientCa: authority.certificate };
}

async function makeAuthority(files: TlsDirectory, storedKey: string): Promise<Credential> {
  const key = parseKey(storedKey) === undefined ? generateKey() : storedKey;
  const certificate = await signAuthority({ commonName: "proa-etcd-server-ca", key });
  // The key goes first: after a power cut a key can still get its certificate, but not the other way round.
  await files.write("server-ca.key", key);
  await files.write("server-ca.crt", certificate);
  return { key, certificate };
}

function checkAuthority(directory: string, authority: Credential): Credential {
  const [[certificate], key] = [parseCertificates(authority.certificate), parseKey(authority.key)];
  if (key !== undefined && certificate?.ca && certificate.checkPrivateKey(key)) return authority;
  throw new OperatorError(
    `server-ca.crt and server-ca.key in ${directory} are missing, damaged, or no CA and its key`,
    {
      fix: "put them back from a backup; or move that folder aside, after which every client needs a new certificate",
    },
  );
}

/** What is missing reads as empty. */
async function readPair(files: TlsDirectory, name: string): Promise<Credential> {
  return { certificate: (await files.read(`${name}.crt`)) ?? "", key: (await files.read(`${name}.key`)) ?? "" };
}
