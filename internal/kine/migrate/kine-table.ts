import { type Contents, inPages } from "../snapshot/contents.ts";
import type { Connection } from "../sqlite/connection.ts";
import type { KeyValue } from "../store.ts";

// Each row is one change, and its ID is the revision. Rows that are no key fill gaps or record the compaction.
const CURRENT = `
FROM kine WHERE id IN (SELECT max(id) FROM kine GROUP BY name) AND NOT ifnull(deleted, 0)
AND name GLOB '/*' AND name != '/registry/health'`;
const ENTRIES = `
SELECT CAST(name AS BLOB), id, iif(created, id, ifnull(create_revision, id)), max(ifnull(lease, 0), 0),
CAST(ifnull(value, x'') AS BLOB) ${CURRENT}`;

type Row = [name: Buffer, id: bigint, createRevision: bigint, ttlSeconds: bigint, value: Buffer];

export function hasKineTable(connection: Connection): boolean {
  return connection.number("SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name = 'kine'") === 1;
}

/** What k3s keeps in SQLite. kine has no leases, only a time to live in each row: each such time becomes one lease. */
export function kineContentsOf(connection: Connection): Contents {
  const leases = connection
    .rows<[bigint]>(`SELECT DISTINCT lease ${CURRENT} AND lease > 0`)
    .map(([ttlSeconds]) => ({ id: ttlSeconds, ttlSeconds: Number(ttlSeconds) }));
  return {
    revision: connection.number("SELECT ifnull(max(id), 1) FROM kine") ?? 1,
    pages: () => inPages(leases, entriesIn(connection)),
  };
}

function* entriesIn(connection: Connection): Generator<KeyValue> {
  for (const [name, id, createRevision, lease, value] of connection.iterate<Row>(ENTRIES)) {
    const revisions = { createRevision: Number(createRevision), modRevision: Number(id) };
    yield { key: name.toString("latin1"), value, ...revisions, version: id === createRevision ? 1 : 2, lease };
  }
}
