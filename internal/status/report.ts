import type { CertificateRow } from "../pki/report.ts";

export const STATUS_TIMEOUT_MS = 10_000;
// By then the next is due.
const MAX_COMPACTION_LAG_SECONDS = 300;

export interface StoreReport {
  kind: "sqlite" | "raft" | "etcd" | "postgres";
  revision: number;
  sizeBytes: number;
  usedBytes: number;
  isOverQuota: boolean;
  isDiskFull: boolean;
  /** How long history has been due for removal, and is still there. */
  compactionLagSeconds: number;
  /** Of the replicated store alone. */
  members: { name: string; url: string; role: "leader" | "voter" | "learner" }[];
  snapshotDirectory: string;
}

export interface ClusterReport {
  nodes: { name: string; isReady: boolean; status: string; roles: string[]; address: string; version: string }[];
  pods: {
    total: number;
    unhealthy: { namespace: string; name: string; node: string; reason: string; restarts: number }[];
  };
}

/** What could be learnt on this host. */
export interface Findings extends Partial<ClusterReport> {
  role: "server" | "agent";
  isRunning: boolean;
  /** The one that answered. */
  server?: string;
  store?: StoreReport;
  /** Of a server that cannot be asked. */
  databaseBytes?: number;
  /** Null where a server has none. */
  lastSnapshot?: { name: string; sizeBytes: number; created: string } | null;
  problems: string[];
}

export interface StatusReport extends Findings {
  isHealthy: boolean;
  certificates: CertificateRow[];
}

/** Unhealthy pods are shown, but are their owners' problem and not the cluster's. */
export function planReport(findings: Findings, certificates: CertificateRow[]): StatusReport {
  const { store, nodes = [] } = findings;
  const lacksLeader = store?.kind === "raft" && !store.members.some(({ role }) => role === "leader");
  const problems = [
    ...findings.problems,
    ...(lacksLeader ? ["the store has no leader: most of its members must be up"] : []),
    ...(store?.isOverQuota ? ["the store is over its quota, and takes only deletions"] : []),
    ...(store?.isDiskFull ? ["the store's disk is full, and it takes no new objects"] : []),
    ...(store && store.compactionLagSeconds > MAX_COMPACTION_LAG_SECONDS
      ? ["compaction fails or falls behind, so the store grows: see the log"]
      : []),
    ...nodes.filter(({ isReady }) => !isReady).map(({ name }) => `the node ${name} is not ready`),
    ...(findings.role === "agent" && findings.nodes?.length === 0 ? ["the cluster has no Node for this host"] : []),
    ...certificates
      .filter(({ status }) => status === "EXPIRED" || status === "DAMAGED")
      .map(({ name }) => `the certificate ${name} is not valid`),
  ];
  return { isHealthy: problems.length === 0, ...findings, certificates, problems };
}
