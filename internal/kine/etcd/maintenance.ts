import type { Maintenance } from "../backend.ts";
import { type Call, type Endpoints, toStoreError } from "./endpoints.ts";
import { revisionOf } from "./messages.ts";

const LONG_CALL_MS = 600_000;

/** Status and hash are of the member in use. `write` sends what changes the cluster. */
export function maintenanceOf(
  endpoints: Endpoints,
  write: <Result>(call: Call<Result>) => Promise<Result>,
): Maintenance {
  return {
    async status() {
      const status = await endpoints.read(({ maintenance }, options) => maintenance.status({}, options));
      return {
        clusterId: status.header?.clusterId ?? 0n,
        memberId: status.header?.memberId ?? 0n,
        leaderId: status.leader,
        revision: revisionOf(status),
        term: Number(status.raftTerm),
        commitIndex: Number(status.raftIndex),
        appliedIndex: Number(status.raftAppliedIndex),
        sizeBytes: Number(status.dbSize),
        usedBytes: Number(status.dbSizeInUse),
        isLearner: status.isLearner,
        quotaAlarm: status.errors.some((error) => error.includes("NOSPACE")),
      };
    },
    async members() {
      const { members } = await endpoints.read(({ cluster }, options) => cluster.memberList({}, options));
      return members.map(({ id, name, peerURLs: peerUrls, clientURLs: clientUrls, isLearner }) => {
        return { id, name, peerUrls, clientUrls, isLearner };
      });
    },
    // A member answers nothing meanwhile, so they take turns.
    defragment: () =>
      write(async () => {
        for (const endpoint of endpoints.all) {
          await endpoint.maintenance.defragment({}, { timeoutMs: LONG_CALL_MS }).catch((error: unknown) => {
            throw toStoreError(error, endpoint);
          });
        }
      }),
    disarmAlarm: () =>
      write(async ({ maintenance }, options) => {
        const { alarms } = await maintenance.alarm({ action: "GET" }, options);
        for (const raised of alarms.filter(({ alarm }) => alarm === "NOSPACE")) {
          await maintenance.alarm({ action: "DEACTIVATE", ...raised }, options);
        }
      }),
    async hash(revision) {
      const answer = await endpoints.read(({ maintenance }) =>
        maintenance.hashKV({ revision }, { timeoutMs: LONG_CALL_MS }),
      );
      const compactedRevision = Math.max(0, Number(answer.compactRevision));
      return {
        hash: answer.hash,
        revision: revision || Number(answer.hashRevision) || revisionOf(answer),
        compactedRevision,
      };
    },
  };
}
