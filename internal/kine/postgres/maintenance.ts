import type { Maintenance } from "../backend.ts";
import { validateInteger, validateRevision } from "../validate.ts";
import type { Database, Query } from "./database.ts";
import { readPosition } from "./format.ts";

const PURGE_STEP_ROWS = 1000;

/** PostgreSQL shows as a cluster of one, which has no quota. */
export function maintenanceOf(database: Database, clusterId: bigint, purgeNow: () => Promise<void>): Maintenance {
  return {
    async status() {
      const { revision } = await readPosition(database.query);
      const [size] = await database.query<{ bytes: string }>("SELECT pg_total_relation_size('proa_history') AS bytes");
      return {
        ...{ clusterId, memberId: clusterId, leaderId: clusterId, isLearner: false, quotaAlarm: false },
        ...{ revision, term: 1, commitIndex: revision, appliedIndex: revision },
        ...{ sizeBytes: Number(size?.bytes), usedBytes: Number(size?.bytes) },
      };
    },
    members: async () => [{ id: clusterId, name: "postgresql", peerUrls: [], clientUrls: [], isLearner: false }],
    defragment: purgeNow,
    // No alarm is ever raised.
    disarmAlarm: async () => {},
    async hash(asked) {
      validateInteger("revision", asked);
      const { position, hash } = await database.read(async (query) => {
        const position = await readPosition(query);
        return { position, hash: await hashKeys(query, asked || position.revision) };
      });
      const revision = asked || position.revision;
      validateRevision(revision, position);
      return { hash, revision, compactedRevision: position.compactedRevision };
    },
  };
}

/** Removes the rows that only earlier revisions need, in steps that make no writer wait, and frees their room. */
export async function purgeHistory(query: Query, compactedRevision: number, signal: AbortSignal): Promise<void> {
  await query("UPDATE proa_state SET purged_revision = $1 WHERE purged_revision < $1", compactedRevision);
  // A deletion at the compacted revision stays, since a watch may still start there.
  const step = `DELETE FROM proa_history WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM proa_history WHERE ended <= $1 AND revision < $1 LIMIT ${PURGE_STEP_ROWS} FOR UPDATE SKIP LOCKED
  )) RETURNING 1`;
  let removed = 0;
  for (let rows = PURGE_STEP_ROWS; rows === PURGE_STEP_ROWS; removed += rows) {
    signal.throwIfAborted();
    rows = (await query(step, compactedRevision)).length;
  }
  if (removed > 0) await query("VACUUM (SKIP_LOCKED) proa_history");
}

async function hashKeys(query: Query, revision: number): Promise<number> {
  const [row] = await query<{ hash: string }>(
    `SELECT coalesce(sum(('x' || left(encode(sha256(sha256(key) || int8send(revision) || int8send(lease) || value),
       'hex'), 8))::bit(32)::bigint), 0) % 4294967296 AS hash
     FROM proa_history WHERE revision <= $1 AND (ended IS NULL OR ended > $1)`,
    revision,
  );
  return Number(row?.hash);
}
