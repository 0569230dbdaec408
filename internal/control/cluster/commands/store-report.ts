import type { ServerConfig } from "../../../config/server-config.ts";
import type { StoreReport } from "../../../status/report.ts";
import type { OpenStore } from "../../store/open-store.ts";

/** What a running server tells `proa status`. It needs no quorum. */
export async function describeStore(
  config: ServerConfig,
  { backend, raft }: OpenStore,
  compactorLagMs: number,
): Promise<StoreReport> {
  const status = await backend.maintenance.status();
  const { revision, sizeBytes, usedBytes, quotaAlarm, leaderId, isDiskFull = false, purgeLagMs = 0 } = status;
  const endpoint = config.store.datastore?.endpoint;
  const external = endpoint?.startsWith("postgres") ? "postgres" : "etcd";
  const members = (await raft?.maintenance.members()) ?? [];
  return {
    kind: endpoint !== undefined ? external : raft ? "raft" : "sqlite",
    revision,
    sizeBytes,
    usedBytes,
    isOverQuota: quotaAlarm,
    isDiskFull,
    compactionLagSeconds: Math.floor(Math.max(compactorLagMs, purgeLagMs) / 1000),
    members: members.map(({ id, name, peerUrls, isLearner }) => ({
      name,
      url: peerUrls.join(),
      role: id === leaderId ? "leader" : isLearner ? "learner" : "voter",
    })),
    snapshotDirectory: config.snapshots.directory,
  };
}
