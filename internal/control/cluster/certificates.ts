import { X509Certificate } from "node:crypto";
import type { Clock } from "../../clock/clock.ts";
import { hasCode } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { type Logger, silentLogger } from "../../log/logger.ts";
import type { Credential } from "../../pki/credential.ts";
import { isCertifiableName, issueLeaf, mayHaveEnded, planExpiry, reasonToReissue } from "../../pki/leaf.ts";
import type { LeafProfile } from "../../pki/profile.ts";
import { TlsDirectory } from "../../pki/tls-directory.ts";
import { type Authorities, ensureAuthorities } from "./authorities.ts";

export interface CertificateOptions {
  /** `server/tls` in the data directory. */
  tlsDirectory: string;
  /** The DNS names and IP addresses by which clients reach the API server. */
  names: readonly string[];
  nodeName: string;
  nodeAddresses: readonly string[];
  /** Where the store's other members reach this one. */
  peerHost?: string;
  clock: Clock;
  log?: Logger;
}

interface Leaf {
  file: string;
  /** What `proa certificate rotate --service` calls it, as k3s does. */
  service: string;
  authority: Exclude<keyof Authorities, "serviceAccountKey">;
  profile(options: CertificateOptions): LeafProfile;
}

export const LEAVES = {
  /** What the API server presents to its clients. */
  apiServer: {
    file: "serving-kube-apiserver",
    service: "api-server",
    authority: "serverCa",
    profile: ({ names }) => ({ usage: "server", commonName: "kube-apiserver", names }),
  },
  admin: {
    file: "client-admin",
    service: "admin",
    authority: "clientCa",
    profile: () => ({ usage: "client", commonName: "system:admin", organizations: ["system:masters"] }),
  },
  /** What the API server presents to kubelets. */
  kubeletClient: {
    file: "client-kube-apiserver",
    service: "api-server",
    authority: "clientCa",
    profile: () => ({ usage: "client", commonName: "system:apiserver" }),
  },
  /** What this node's kubelet presents to its clients. */
  kubeletServer: {
    file: "serving-kubelet",
    service: "kubelet",
    authority: "serverCa",
    profile: ({ nodeName, nodeAddresses }) => ({
      usage: "server",
      commonName: nodeName,
      names: [nodeName, ...nodeAddresses],
    }),
  },
  /** What the API server presents to aggregated servers, which then believe its headers about the caller. */
  authProxyClient: {
    file: "client-auth-proxy",
    service: "auth-proxy",
    authority: "requestHeaderCa",
    profile: () => ({ usage: "client", commonName: "system:auth-proxy" }),
  },
  /** What the store presents to etcd's clients. */
  etcdServer: {
    file: "etcd/server-client",
    service: "etcd",
    authority: "etcdServerCa",
    profile: ({ names }) => ({ usage: "server", commonName: "etcd-server", names }),
  },
  /** For etcdctl. */
  etcdClient: {
    file: "etcd/client",
    service: "etcd",
    authority: "etcdServerCa",
    profile: () => ({ usage: "client", commonName: "etcd-client" }),
  },
  /** What the store's members present to each other. */
  etcdPeer: {
    file: "etcd/peer-server-client",
    service: "etcd",
    authority: "etcdPeerCa",
    profile: ({ nodeName, peerHost = "127.0.0.1" }) => ({ usage: "peer", commonName: nodeName, names: [peerHost] }),
  },
} satisfies Record<string, Leaf>;

export type LeafName = keyof typeof LEAVES;
export type Certificates = Authorities & Record<LeafName, Credential>;

const AUTHORITY_WARNING_MS = 365 * 86_400_000;

/** Reads the cluster's certificates, after making whatever a first start, the date or a new name calls for. */
export async function ensureCertificates(options: CertificateOptions): Promise<Certificates> {
  const { names, nodeName, nodeAddresses, clock, log = silentLogger } = options;
  checkNames([...names, nodeName, ...nodeAddresses]);
  const directory = new TlsDirectory(options.tlsDirectory);
  await directory.prepare("etcd");
  const stored = await Promise.all(
    Object.entries<Leaf>(LEAVES).map(async ([name, leaf]) => {
      const [certificate = "", key = ""] = await Promise.all(
        [".crt", ".key"].map((it) => directory.read(leaf.file + it)),
      );
      return { name, leaf, old: { certificate, key } };
    }),
  );
  // Leaves are written only once every CA is on disk, so with any there, a missing CA was lost. `proa store` makes its own.
  const isFirstStart = stored.every(({ old, leaf }) => old.certificate === "" || leaf.service === "etcd");
  const authorities = await ensureAuthorities(directory, { isFirstStart });
  for (const name of new Set(Object.values(LEAVES).map(({ authority }) => authority))) {
    warnIfOutOfDate(authorities[name], clock.nowMs(), log);
  }

  const leaves = stored.map(async ({ name, leaf, old }) => {
    const wanted = { authority: authorities[leaf.authority], profile: leaf.profile(options), nowMs: clock.nowMs() };
    // The administrator's is judged by this host's clock alone.
    const isShown = leaf !== LEAVES.admin;
    const reason =
      (old.certificate === "" ? "it is missing" : reasonToReissue(old, wanted)) ??
      (isShown && mayHaveEnded(new X509Certificate(old.certificate), wanted.nowMs)
        ? "the clock is not set"
        : undefined);
    if (reason === undefined) return [name, old];
    if (old.certificate !== "") log.info("reissuing a certificate", { name: leaf.file, reason });
    const issued = await issueLeaf(wanted.authority, wanted.profile, planExpiry(wanted.nowMs, old.certificate));
    await directory.writePair(leaf.file, issued).catch((error: unknown) => {
      // On a full disk the API server must still start, so that the operator can delete things.
      if (!(error instanceof Error && hasCode(error.cause, "ENOSPC", "EDQUOT"))) throw error;
      log.warn("the disk is full, so a new certificate is kept in memory alone", { name: leaf.file });
    });
    return [name, issued];
  });
  return { ...authorities, ...Object.fromEntries(await Promise.all(leaves)) };
}

function checkNames(names: string[]): void {
  const wrong = names.find((name) => !isCertifiableName(name));
  if (wrong === undefined) return;
  throw new OperatorError(`cannot put ${JSON.stringify(wrong)} in a certificate: it is not a DNS name or IP address`, {
    fix: "correct it in --tls-san or --node-name: give it in ASCII, with no scheme, port or final dot",
  });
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
