import type { Connection } from "./connection.ts";
import { readCounter, writeCounter } from "./format.ts";
import { DELETED } from "./history.ts";

// A write waits for one step at most.
const STEP_ROWS = 128;
const STEP_PAGES = 256;
// Steps alternate with commits, which have no bound. So a step also deals with this many rows for each new one.
const CATCH_UP_FACTOR = 3;

/** The last row of history that a purge has dealt with. */
export interface PurgeCursor {
  revision: number;
  id: number;
}

export interface PurgeStep {
  compactedRevision: number;
  /** Absent at the first step, which takes up from what the database records. */
  after?: PurgeCursor;
  /** The newest row at the step before. */
  newestId?: number;
}

/**
 * Removes some rows that compaction has put out of reach, and returns the next step if there is more to do.
 * No answer depends on how far it has come, so it is each server's own housekeeping and not a command.
 */
export function purgeStep(connection: Connection, step: PurgeStep): PurgeStep | undefined {
  const { compactedRevision } = step;
  const newestId = connection.number("SELECT coalesce(max(id), 0) FROM history") ?? 0;
  const limit = STEP_ROWS + CATCH_UP_FACTOR * Math.max(0, newestId - (step.newestId ?? newestId));
  const after = connection.atomically(() => purgeRows(connection, step, limit));
  if (after !== undefined) return { compactedRevision, after, newestId };
  if (!shrinkFile(connection)) return undefined;
  return { compactedRevision, after: { revision: compactedRevision + 1, id: 0 } };
}

function purgeRows(connection: Connection, step: PurgeStep, limit: number): PurgeCursor | undefined {
  const { compactedRevision, after } = step;
  const purgedRevision = readCounter(connection, "purged_revision");
  const from = after ?? { revision: purgedRevision, id: 0 };
  const rows = connection.rows<[id: bigint, key: Buffer, revision: bigint, version: bigint]>(
    `SELECT id, key, revision, version FROM history
     WHERE (revision, id) > (?, ?) AND revision <= ? ORDER BY revision, id LIMIT ?`,
    from.revision,
    from.id,
    compactedRevision,
    limit,
  );
  for (const [, key, revision, version] of rows) {
    // A deletion at the compacted revision stays until the next purge, since a watch may still start there.
    const dropsItself = Number(version) === DELETED && revision < compactedRevision;
    connection.run("DELETE FROM history WHERE key = ? AND revision <= ?", key, dropsItself ? revision : revision - 1n);
  }
  const last = rows[limit - 1];
  const cursor = last && { id: Number(last[0]), revision: Number(last[2]) };
  const reached = cursor === undefined ? compactedRevision : cursor.revision - 1;
  if (reached > purgedRevision) writeCounter(connection, "purged_revision", reached);
  return cursor;
}

/** Gives some free pages back, if there are too many. Up to half the file stays free: new history will fill it. */
function shrinkFile(connection: Connection): boolean {
  const hasTooMany = (): boolean => {
    const free = connection.number("PRAGMA freelist_count") ?? 0;
    return free > STEP_PAGES && free * 2 > (connection.number("PRAGMA page_count") ?? 0);
  };
  if (!hasTooMany()) return false;
  connection.execute(`PRAGMA incremental_vacuum(${STEP_PAGES})`);
  if (hasTooMany()) return connection.number("PRAGMA auto_vacuum") !== 0;
  // The file is cut only at a checkpoint.
  connection.execute("PRAGMA wal_checkpoint(PASSIVE)");
  return false;
}
