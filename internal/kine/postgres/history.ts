import { type Key, type KeyRange, keyAfter, keyToBytes, UNBOUNDED } from "../keys.ts";
import type { KeyValue, LeaseId, RangeRequest, RangeResult, WatchEvent } from "../store.ts";
import type { Query } from "./database.ts";

// A row holds from its revision up to the one that ended it. That of a deletion ends at once, so no read sees it.

const PAGE_ROWS = 256;
const PAGE_BYTES = 1024 * 1024;

/** The version of a row that records a deletion. */
export const DELETED = 0;

type Row = Record<"revision" | "create_revision" | "version" | "lease", string> & Record<"key" | "value", Buffer>;

const FACTS = "key, revision, create_revision, version, lease";

/** Reads at the revision, or without one the newest rows. */
export async function readRange(
  query: Query,
  request: RangeRequest,
  revision?: number,
): Promise<Omit<RangeResult, "revision">> {
  const { limit = 0, keysOnly = false, countOnly = false } = request;
  const [inRange, ...keys] = keysIn(request);
  const holds =
    revision === undefined ? "ended IS NULL" : `revision <= ${revision} AND (ended IS NULL OR ended > ${revision})`;
  const from = `FROM proa_history WHERE ${inRange} AND ${holds}`;
  const select = `SELECT ${FACTS}, ${keysOnly ? "''::bytea AS" : ""} value ${from} ORDER BY key`;
  const rows = countOnly ? [] : await query<Row>(`${select} LIMIT ${limit > 0 ? limit + 1 : "ALL"}`, ...keys);
  const more = limit > 0 && rows.length > limit;
  const entries = (more ? rows.slice(0, limit) : rows).map(toEntry);
  if (!countOnly && request.count !== true) return { entries, more };
  if (!countOnly && !more) return { entries, more, count: entries.length };
  const [counted] = await query<{ count: string }>(`SELECT count(*) ${from}`, ...keys);
  return { entries, more, count: Number(counted?.count) };
}

/** The newest entries of these keys, each with its value if the map says so. */
export async function readKeys(query: Query, wanted: Map<Key, boolean>): Promise<KeyValue[]> {
  const rows = await query<Row>(
    `SELECT ${FACTS}, CASE WHEN key = ANY($2) THEN value ELSE '' END AS value
     FROM proa_history WHERE key = ANY($1) AND ended IS NULL`,
    [...wanted.keys()].map(keyToBytes),
    [...wanted.keys()].filter((key) => wanted.get(key)).map(keyToBytes),
  );
  return rows.map(toEntry);
}

export async function readLeaseKeys(query: Query, id: LeaseId): Promise<Key[]> {
  const select = "SELECT key FROM proa_history WHERE lease = $1 AND lease <> 0 AND ended IS NULL ORDER BY key";
  return (await query<{ key: Buffer }>(select, id)).map(({ key }) => key.toString("latin1"));
}

export interface Change {
  entry: KeyValue;
  /** Among the changes of its revision. */
  place: number;
}

/** Adds the changes, which are in order, and ends the rows that they replace. */
export async function appendChanges(query: Query, changes: Change[]): Promise<void> {
  const firstChange = new Map<Key, number>();
  const ends = changes.toReversed().map(({ entry: { key, version, modRevision } }) => {
    const ended = version === DELETED ? modRevision : firstChange.get(key);
    firstChange.set(key, modRevision);
    return ended;
  });
  const entries = changes.map(({ entry }) => entry);
  // The update does not see the rows that the same statement inserts.
  await query(
    `WITH replaced AS (
       UPDATE proa_history SET ended = ($2::bigint[])[array_position($1::bytea[], key)]
       WHERE key = ANY($1) AND ended IS NULL
     )
     INSERT INTO proa_history (${FACTS}, value, place, ended)
     SELECT * FROM unnest($3::bytea[], $4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[], $8::bytea[],
       $9::integer[], $10::bigint[])`,
    [...firstChange.keys()].map(keyToBytes),
    [...firstChange.values()],
    entries.map(({ key }) => keyToBytes(key)),
    entries.map(({ modRevision }) => modRevision),
    entries.map(({ createRevision }) => createRevision),
    entries.map(({ version }) => version),
    entries.map(({ lease }) => lease),
    entries.map(({ value }) => Buffer.from(value.buffer, value.byteOffset, value.length)),
    changes.map(({ place }) => place),
    ends.toReversed(),
  );
}

/** Every change from one revision to another, both included. */
export interface Page {
  fromRevision: number;
  toRevision: number;
  purgedRevision: number;
  hasPrevious: boolean;
  events: WatchEvent[];
}

type ChangeRow = Record<"page_end" | "purged_revision", string> & {
  [Name in keyof Row | `old_${Exclude<keyof Row, "key">}`]:
    | (Name extends "key" | `${string}value` ? Buffer : string)
    | null;
};

const REPLACED_ROW = `FROM proa_history
  WHERE $2 AND change.version <> 1 AND key = change.key AND revision < change.revision ORDER BY revision DESC LIMIT 1`;

// One statement, so that the rows, the page's end and the purged revision are of one moment.
const READ_PAGE = `
  WITH sizes AS (
    SELECT revision, row_number() OVER running AS rows, sum(bytes) OVER running AS bytes
    FROM (
      SELECT revision, place,
        octet_length(value) + coalesce((SELECT octet_length(value) ${REPLACED_ROW}), 0) AS bytes
      FROM proa_history change WHERE revision >= $1 ORDER BY revision, place LIMIT ${PAGE_ROWS}
    ) first
    WINDOW running AS (ORDER BY revision, place)
  ), page AS (
    SELECT purged_revision,
      least(revision, (SELECT min(revision) FROM sizes WHERE rows = ${PAGE_ROWS} OR bytes >= ${PAGE_BYTES})) AS page_end
    FROM proa_state LIMIT 1
  )
  SELECT page.*, change.*, replaced.* FROM page
  LEFT JOIN LATERAL (
    SELECT ${FACTS}, value, place FROM proa_history WHERE revision BETWEEN $1 AND page_end OFFSET 0
  ) change ON true
  LEFT JOIN LATERAL (
    SELECT revision AS old_revision, create_revision AS old_create_revision, version AS old_version,
      lease AS old_lease, value AS old_value
    ${REPLACED_ROW}
  ) replaced ON true
  ORDER BY change.revision, change.place`;

export async function readPage(query: Query, fromRevision: number, hasPrevious: boolean): Promise<Page> {
  const rows = await query<ChangeRow>(READ_PAGE, fromRevision, hasPrevious);
  const events = rows.flatMap((row): WatchEvent[] => {
    if (row.key === null) return [];
    const entry = toEntry(row as Row);
    const { old_revision: revision, old_create_revision: create_revision, old_value: value } = row;
    const old = { key: row.key, revision, create_revision, version: row.old_version, lease: row.old_lease, value };
    return [
      { kind: entry.version === DELETED ? "delete" : "put", entry, ...(value && { previous: toEntry(old as Row) }) },
    ];
  });
  const [toRevision, purgedRevision] = [Number(rows[0]?.page_end ?? 0), Number(rows[0]?.purged_revision)];
  return { fromRevision, toRevision, purgedRevision, hasPrevious, events };
}

function keysIn({ key, end = keyAfter(key) }: KeyRange): [condition: string, ...keys: Buffer[]] {
  if (end === UNBOUNDED) return ["key >= $1", keyToBytes(key)];
  return ["key >= $1 AND key < $2", keyToBytes(key), keyToBytes(end)];
}

function toEntry(row: Row): KeyValue {
  return {
    key: row.key.toString("latin1"),
    value: row.value,
    createRevision: Number(row.create_revision),
    modRevision: Number(row.revision),
    version: Number(row.version),
    lease: BigInt(row.lease),
  };
}
