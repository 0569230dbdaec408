import { X509Certificate } from "node:crypto";
import type { Clock } from "../../clock/clock.ts";
import { hasCode } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { type Logger, silentLogger } from "../../log/logger.ts";
import type { Credential } from "../../pki/credential.ts";
import { isCertifiableName, issueLeaf, planExpiry, reasonToReissue } from "../../pki/leaf.ts";
import type { LeafProfile } from "../../pki/profile.ts";
import { type Authorities, ensureAuthorities } from "./authorities.ts";
import { TlsDirectory } from "./tls-directory.ts";

export interface CertificateOptions {
  /** `server/tls` in the data directory. */
  tlsDirectory: string;
  /** The DNS names and IP addresses by which clients reach the API server. */
  names: readonly string[];
  nodeName: string;
  nodeAddresses: readonly string[];
  clock: Clock;
  log?: Logger;
}

export interface Certificates extends Authorities {
  /** What the API server presents to its clients. */
  apiServer: Credential;
  /** The user system:admin, in the group system:masters. */
  admin: Credential;
  /** What the API server presents to kubelets, as the user system:apiserver. */
  kubeletClient: Credential;
  /** What this node's kubelet presents to its clients. */
  kubeletServer: Credential;
  /** What the API server presents to aggregated servers, which then believe its headers about the caller. */
  authProxyClient: Credential;
}

interface StoredLeaf {
  name: string;
  certificate: string | undefined;
  key: string | undefined;
}

const AUTHORITY_WARNING_MS = 365 * 86_400_000;

/** Reads the cluster's certificates, after making whatever a first start, the date or a new name calls for. */
export async function ensureCertificates(options: CertificateOptions): Promise<Certificates> {
  const { names, nodeName, nodeAddresses, clock, log = silentLogger } = options;
  checkNames([...names, nodeName, ...nodeAddresses]);
  const directory = new TlsDirectory(options.tlsDirectory);
  await directory.prepare();
  const stored = await Promise.all([
    readLeaf(directory, "serving-kube-apiserver"),
    readLeaf(directory, "client-admin"),
    readLeaf(directory, "client-kube-apiserver"),
    readLeaf(directory, "serving-kubelet"),
    readLeaf(directory, "client-auth-proxy"),
  ]);
  // Leaves are written only once every CA is on disk, so with any leaf there, a missing CA was lost.
  const isFirstStart = stored.every(({ certificate }) => certificate === undefined);
  const authorities = await ensureAuthorities(directory, { isFirstStart });
  const { serverCa, clientCa, requestHeaderCa } = authorities;
  for (const authority of [serverCa, clientCa, requestHeaderCa]) warnIfOutOfDate(authority, clock.nowMs(), log);

  const ensure = (
    leaf: StoredLeaf,
    profile: LeafProfile,
    authority = profile.usage === "server" ? serverCa : clientCa,
  ): Promise<Credential> => ensureLeaf(leaf, { directory, profile, authority, clock, log });
  const [apiServer, admin, kubeletClient, kubeletServer, authProxyClient] = await Promise.all([
    ensure(stored[0], { usage: "server", commonName: "kube-apiserver", names }),
    ensure(stored[1], { usage: "client", commonName: "system:admin", organizations: ["system:masters"] }),
    ensure(stored[2], { usage: "client", commonName: "system:apiserver" }),
    ensure(stored[3], { usage: "server", commonName: nodeName, names: [nodeName, ...nodeAddresses] }),
    ensure(stored[4], { usage: "client", commonName: "system:auth-proxy" }, requestHeaderCa),
  ]);
  return { ...authorities, apiServer, admin, kubeletClient, kubeletServer, authProxyClient };
}

function checkNames(names: string[]): void {
  const wrong = names.find((name) => !isCertifiableName(name));
  if (wrong === undefined) return;
  throw new OperatorError(`cannot put ${JSON.stringify(wrong)} in a certificate: it is not a DNS name or IP address`, {
    fix: "correct it in --tls-san or --node-name: give it in ASCII, with no scheme, port or final dot",
  });
}

async function readLeaf(directory: TlsDirectory, name: string): Promise<StoredLeaf> {
  const [certificate, key] = await Promise.all([directory.read(`${name}.crt`), directory.read(`${name}.key`)]);
  return { name, certificate, key };
}

async function ensureLeaf(
  { name, certificate = "", key = "" }: StoredLeaf,
  context: { directory: TlsDirectory; profile: LeafProfile; authority: Credential; clock: Clock; log: Logger },
): Promise<Credential> {
  const { directory, profile, authority, clock, log } = context;
  const nowMs = clock.nowMs();
  const reason = reasonToReissue({ certificate, key }, { authority, profile, nowMs });
  if (reason === undefined) return { certificate, key };
  if (certificate !== "") log.info("reissuing a certificate", { name, reason });
  const leaf = await issueLeaf(authority, profile, planExpiry(nowMs, certificate));
  try {
    // A power cut between the two leaves a pair that does not match, which the next start reissues.
    await Promise.all([directory.write(`${name}.key`, leaf.key), directory.write(`${name}.crt`, leaf.certificate)]);
  } catch (error) {
    // On a full disk the API server must still start, so that the operator can delete things.
    if (!(error instanceof Error && hasCode(error.cause, "ENOSPC", "EDQUOT"))) throw error;
    log.warn("the disk is full, so a new certificate is kept in memory alone", { name });
  }
  return leaf;
}

/** Only a warning, since it may be the clock that is wrong. proa's own CAs hold at any date. */
function warnIfOutOfDate(authority: Credential, nowMs: number, log: Logger): void {
  const { subject, validFrom, validTo, validFromDate, validToDate } = new X509Certificate(authority.certificate);
  if (validFromDate.getTime() <= nowMs && validToDate.getTime() - nowMs > AUTHORITY_WARNING_MS) return;
  log.warn("a CA is not valid now, or ends within a year: check the clock, or renew it", {
    subject,
    validFrom,
    validTo,
  });
}
