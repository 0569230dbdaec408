import { GrpcError } from "../../grpc/error.ts";
import type * as etcd from "../../grpc/generated/etcd.ts";
import type { Handlers } from "../../grpc/server.ts";
import { type Context, toGrpcError, toNumber } from "./context.ts";
import type { StoreServerOptions } from "./listener.ts";

/** The release of etcd whose API this is. From it on, kube-apiserver asks watches for their progress. */
const API_VERSION = "3.5.13";

export function clusterHandlers(context: Context, url: string): Handlers<etcd.Cluster> {
  return {
    memberList: context.handler(async () => {
      const { memberId, revision } = await context.status();
      const members = (await context.backend.maintenance.members()).map(({ peerUrls, clientUrls, ...member }) => ({
        ...member,
        peerURLs: peerUrls,
        clientURLs: member.id === memberId && clientUrls.length === 0 ? [url] : clientUrls,
      }));
      return { header: context.header(revision), members };
    }),
  };
}

export function maintenanceHandlers(
  context: Context,
  snapshot: StoreServerOptions["snapshot"],
): Handlers<etcd.Maintenance> {
  const { maintenance } = context.backend;
  return {
    status: context.handler(async () => {
      const status = await context.status();
      return {
        header: context.header(status.revision),
        version: API_VERSION,
        dbSize: status.sizeBytes,
        dbSizeInUse: status.usedBytes,
        leader: status.leaderId,
        raftIndex: status.commitIndex,
        raftTerm: status.term,
        raftAppliedIndex: status.appliedIndex,
        isLearner: status.isLearner,
        errors: [
          ...(status.leaderId === 0n ? ["etcdserver: no leader"] : []),
          ...(status.quotaAlarm ? [`memberID:${status.memberId} alarm:NOSPACE `] : []),
        ],
      };
    }),
    alarm: context.handler(async ({ action, alarm }) => {
      if (action !== "GET" && action !== "DEACTIVATE") {
        throw new GrpcError("Unimplemented", "only the store itself raises an alarm");
      }
      const { memberId, revision, quotaAlarm } = await context.status();
      const isMeant = quotaAlarm && (alarm === "NOSPACE" || (alarm === "NONE" && action === "GET"));
      if (isMeant && action === "DEACTIVATE") await maintenance.disarmAlarm();
      return {
        header: context.header(revision),
        alarms: isMeant ? [{ memberID: memberId, alarm: "NOSPACE" as const }] : [],
      };
    }),
    defragment: context.handler(async () => {
      await maintenance.defragment();
      return { header: await context.currentHeader() };
    }),
    hash: context.handler(async () => {
      const { hash, revision } = await maintenance.hash(0);
      return { header: context.header(revision), hash };
    }),
    hashKV: context.handler(async (request) => {
      const { hash, revision, compactedRevision } = await maintenance.hash(toNumber(request.revision));
      const header = context.header((await context.status()).revision);
      return { header, hash, hashRevision: revision, compactRevision: compactedRevision || -1 };
    }),
    ...(snapshot && {
      async *snapshot(_, signal) {
        try {
          for await (const blob of snapshot(signal)) yield { blob };
        } catch (error) {
          throw toGrpcError(error);
        }
      },
    }),
  };
}
