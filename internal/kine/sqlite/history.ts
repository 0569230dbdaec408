import { type Key, type KeyRange, keyAfter, keyToBytes, UNBOUNDED } from "../keys.ts";
import type { KeyValue, RangeRequest, RangeResult, WatchBatch, WatchEvent } from "../store.ts";
import { insertRow } from "./checksums.ts";
import type { Connection } from "./connection.ts";

// A page is the work done between two turns of the event loop: a few milliseconds.
const PAGE_ROWS = 256;
const PAGE_BYTES = 1024 * 1024;

/** The version of a row that records a deletion. */
export const DELETED = 0;

type Row = [key: Buffer, revision: bigint, createRevision: bigint, version: bigint, lease: bigint, value: Buffer];

const SELECT_ENTRY = "SELECT key, revision, create_revision, version, lease, iif(?, value, x'') FROM history";
const NEWEST_FIRST = "AND revision <= ? ORDER BY key, revision DESC";
const ROWS_FROM = `${SELECT_ENTRY} WHERE key >= ? ${NEWEST_FIRST}`;
const ROWS_BETWEEN = `${SELECT_ENTRY} WHERE key >= ? AND key < ? ${NEWEST_FIRST}`;
const CHANGES = `${SELECT_ENTRY} INDEXED BY history_by_revision WHERE revision BETWEEN ? AND ? AND key >= ?`;
const CHANGES_FROM = `${CHANGES} ORDER BY revision, id`;
const CHANGES_BETWEEN = `${CHANGES} AND key < ? ORDER BY revision, id`;

export interface View {
  revision: number;
  values: boolean;
  overlay?: Overlay | undefined;
}

/** Gives what has replaced a stored row in memory, or that row. */
export type Overlay = (stored: KeyValue, view: View) => KeyValue;

/** Reads a range, and pauses after each page. It holds no lock meanwhile: a revision's rows never change. */
export function* readRange(
  connection: Connection,
  request: RangeRequest,
  revision: number,
  overlay?: Overlay,
): Generator<void, Omit<RangeResult, "revision">> {
  const { limit = 0, keysOnly = false, countOnly = false } = request;
  const counting = countOnly || request.count === true;
  const wanted = countOnly ? 0 : limit > 0 ? limit : Number.POSITIVE_INFINITY;
  const entries: KeyValue[] = [];
  let count = 0;
  let page = { rows: 0, bytes: 0 };
  for (let [from, hasMore] = [request.key, true]; hasMore && (counting || count <= wanted); ) {
    const values = !keysOnly && count < wanted;
    const most = request.end === undefined ? 1 : count < wanted ? wanted - count : counting ? PAGE_ROWS : 1;
    const room = { rows: Math.min(most, PAGE_ROWS - page.rows), bytes: PAGE_BYTES - page.bytes };
    const rows = firstRows(connection, { key: from, end: endOf(request) }, { revision, values, overlay }, room);
    for (const entry of rows) {
      if (entry.version !== DELETED && ++count <= wanted) entries.push(entry);
      from = keyAfter(entry.key);
      page.bytes += entry.value.length;
    }
    page.rows += rows.length;
    hasMore = rows.length > 0 && request.end !== undefined;
    if (page.rows >= PAGE_ROWS || page.bytes >= PAGE_BYTES) {
      yield;
      page = { rows: 0, bytes: 0 };
    }
  }
  return { entries, more: !countOnly && count > wanted, ...(counting && { count }) };
}

/** The same with no pause, for a transaction. */
export function readRangeAtOnce(
  connection: Connection,
  request: RangeRequest,
  revision: number,
  overlay?: Overlay,
): Omit<RangeResult, "revision"> {
  const pages = readRange(connection, request, revision, overlay);
  for (;;) {
    const page = pages.next();
    if (page.done) return page.value;
  }
}

export function readEntry(connection: Connection, key: Key, view: View): KeyValue | undefined {
  const [entry] = firstRows(connection, { key, end: keyAfter(key) }, view, { rows: 1, bytes: PAGE_BYTES });
  return entry?.version === DELETED ? undefined : entry;
}

export interface ChangesRequest extends KeyRange {
  fromRevision: number;
  toRevision: number;
  /** Events after this revision get their previous entries. */
  previousAfter: number;
}

/** Reads one page of whole revisions. */
export function readChanges(connection: Connection, request: ChangesRequest): WatchBatch {
  const { fromRevision, toRevision, previousAfter } = request;
  const pageEnd = "SELECT revision FROM history WHERE revision >= ? ORDER BY revision LIMIT 1 OFFSET ?";
  const revision = Math.min(toRevision, connection.number(pageEnd, fromRevision, PAGE_ROWS) ?? toRevision);
  const end = endOf(request);
  const parameters = [1, fromRevision, revision, keyToBytes(request.key)];
  const rows =
    end === UNBOUNDED
      ? connection.iterate<Row>(CHANGES_FROM, ...parameters)
      : connection.iterate<Row>(CHANGES_BETWEEN, ...parameters, keyToBytes(end));
  const events: WatchEvent[] = [];
  let bytes = 0;
  for (const row of rows) {
    const entry = toEntry(row);
    const before = entry.modRevision - 1;
    if (bytes >= PAGE_BYTES && entry.modRevision !== events.at(-1)?.entry.modRevision) {
      return { revision: before, events };
    }
    const wantsPrevious = entry.modRevision > previousAfter && entry.version !== 1;
    const previous = wantsPrevious ? readEntry(connection, entry.key, { revision: before, values: true }) : undefined;
    events.push({ kind: entry.version === DELETED ? "delete" : "put", entry, ...(previous && { previous }) });
    bytes += entry.value.length + (previous?.value.length ?? 0);
  }
  return { revision, events };
}

export function appendEntry(connection: Connection, entry: KeyValue): void {
  const { key, modRevision, createRevision, version, lease, value } = entry;
  insertRow(connection, [keyToBytes(key), modRevision, createRevision, version, lease, value]);
}

/** Stores rows that were held in memory, less those that an earlier commit has stored or outdated. */
export function appendHeld(connection: Connection, rows: readonly KeyValue[]): void {
  for (const row of rows) {
    const newest = readEntry(connection, row.key, { revision: Number.MAX_SAFE_INTEGER, values: false });
    if (newest !== undefined && newest.modRevision < row.modRevision) appendEntry(connection, row);
  }
}

/**
 * The newest rows of the range's first keys, be they deletions. It stops at a key that has older rows, so that the
 * caller seeks past them, however many they are.
 */
function firstRows(
  connection: Connection,
  { key, end }: Required<KeyRange>,
  view: View,
  room: { rows: number; bytes: number },
): KeyValue[] {
  const [sql, bounds] = end === UNBOUNDED ? [ROWS_FROM, [key]] : [ROWS_BETWEEN, [key, end]];
  const parameters = [Number(view.values), ...bounds.map(keyToBytes), view.revision];
  const rows =
    room.rows === 1 ? [connection.row<Row>(sql, ...parameters)] : connection.iterate<Row>(sql, ...parameters);
  const entries: KeyValue[] = [];
  let bytes = 0;
  for (const row of rows) {
    const entry = row && toEntry(row);
    if (entry === undefined || entry.key === entries.at(-1)?.key) break;
    bytes += entry.value.length;
    if (entries.push(entry) === room.rows || bytes >= room.bytes) break;
  }
  const { overlay } = view;
  return overlay ? entries.map((entry) => overlay(entry, view)) : entries;
}

function endOf({ key, end }: KeyRange): Key {
  return end ?? keyAfter(key);
}

function toEntry([key, revision, createRevision, version, lease, value]: Row): KeyValue {
  return {
    key: key.toString("latin1"),
    value,
    createRevision: Number(createRevision),
    modRevision: Number(revision),
    version: Number(version),
    lease,
  };
}
