import { join } from "node:path";
import type { Clock } from "../../clock/clock.ts";
import { explainWriteError } from "../../errors/explain.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { makeDirectoryDurably, writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import { type Credential, generateKey, parseCertificates, parseKey } from "../../pki/credential.ts";
import { issueLeaf, planExpiry, reasonToReissue } from "../../pki/leaf.ts";
import type { LeafProfile } from "../../pki/profile.ts";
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
  const [stored, storedServer, storedClient] = await Promise.all([
    readPair(directory, "server-ca"),
    readPair(directory, "server-client"),
    readPair(directory, "client"),
  ]);
  // Certificates are written only once their CA is on disk, so with any there, a missing CA was lost.
  const isFirstStart = [stored, storedServer, storedClient].every(({ certificate }) => certificate === "");
  const authority = isFirstStart ? await makeAuthority(directory, stored.key) : checkAuthority(directory, stored);
  const ensure = async (name: string, leaf: Credential, profile: LeafProfile): Promise<Credential> => {
    const nowMs = clock.nowMs();
    if (reasonToReissue(leaf, { authority, profile, nowMs }) === undefined) return leaf;
    return writePair(directory, name, await issueLeaf(authority, profile, planExpiry(nowMs, leaf.certificate)));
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

async function makeAuthority(directory: string, storedKey: string): Promise<Credential> {
  const { signAuthority } = await import("../../pki/sign.ts");
  const key = parseKey(storedKey) === undefined ? generateKey() : storedKey;
  return writePair(directory, "server-ca", {
    key,
    certificate: await signAuthority({ commonName: "proa-etcd-server-ca", key }),
  });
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
async function readPair(directory: string, name: string): Promise<Credential> {
  const read = async (path: string): Promise<string> => {
    const text = await readTextIfPresent(path).catch((cause: unknown) => {
      throw new OperatorError(`cannot read ${path}: ${messageOf(cause)}`, {
        fix: "run proa as the user who owns it",
        cause,
      });
    });
    return (text ?? "").replaceAll("\ufeff", "").replaceAll("\r\n", "\n");
  };
  return { certificate: await read(join(directory, `${name}.crt`)), key: await read(join(directory, `${name}.key`)) };
}

async function writePair(directory: string, name: string, pair: Credential): Promise<Credential> {
  try {
    await makeDirectoryDurably(directory, { mode: 0o700 });
    // The key goes first: after a power cut a key can still get its certificate, but not the other way round.
    await writeFileDurably(join(directory, `${name}.key`), pair.key, { mode: 0o600 });
    await writeFileDurably(join(directory, `${name}.crt`), pair.certificate, { mode: 0o644 });
  } catch (cause) {
    throw explainWriteError(cause, `the certificates in ${directory}`, "--data-dir");
  }
  return pair;
}
