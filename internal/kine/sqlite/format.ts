import type { Connection } from "./connection.ts";

/** "proa" in ASCII. */
export const APPLICATION_ID = 0x70726f61;
export const FORMAT_VERSION = 1;
/** The same tables, in the database of a Raft member. A proa that knows no Raft must not write to it. */
export const MEMBER_FORMAT_VERSION = 2;
export const PAGE_SIZE_BYTES = 4096;

// Users' data is in this format, which docs/data.md describes. Whatever an older release would misread needs a new
// FORMAT_VERSION and an upgrade.
const SCHEMA = `
PRAGMA page_size = ${PAGE_SIZE_BYTES};
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA application_id = ${APPLICATION_ID};
PRAGMA user_version = ${FORMAT_VERSION};

CREATE TABLE state (name TEXT PRIMARY KEY, value ANY NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO state VALUES ('revision', 1), ('compacted_revision', 0), ('purged_revision', 0), ('applied_index', 0);

CREATE TABLE history (
  id INTEGER PRIMARY KEY,
  key BLOB NOT NULL,
  revision INTEGER NOT NULL,
  create_revision INTEGER NOT NULL,
  version INTEGER NOT NULL,
  lease INTEGER NOT NULL,
  value BLOB NOT NULL,
  checksum INTEGER
) STRICT;
CREATE UNIQUE INDEX history_by_key ON history (key, revision DESC);
CREATE INDEX history_by_revision ON history (revision);

CREATE TABLE leases (id INTEGER PRIMARY KEY, ttl_seconds INTEGER NOT NULL, granted_index INTEGER NOT NULL) STRICT;
CREATE TABLE lease_keys (lease INTEGER NOT NULL, key BLOB NOT NULL, PRIMARY KEY (lease, key)) STRICT, WITHOUT ROWID;
`;

export function createSchema(connection: Connection): void {
  connection.execute(SCHEMA);
}

/** How far the store has come. */
export interface Position {
  revision: number;
  compactedRevision: number;
  /** The number of commands applied, which under Raft is an index in its log. */
  appliedIndex: number;
}

type Counter = "revision" | "compacted_revision" | "purged_revision" | "applied_index";

export function readPosition(connection: Connection): Position {
  return {
    revision: readCounter(connection, "revision"),
    compactedRevision: readCounter(connection, "compacted_revision"),
    appliedIndex: readCounter(connection, "applied_index"),
  };
}

export function writePosition(connection: Connection, position: Position): void {
  writeCounter(connection, "revision", position.revision);
  writeCounter(connection, "compacted_revision", position.compactedRevision);
  writeCounter(connection, "applied_index", position.appliedIndex);
}

export function isMemberFormat(connection: Connection): boolean {
  return connection.number("PRAGMA user_version") === MEMBER_FORMAT_VERSION;
}

/** What a Raft member records beside its position. */
export interface MemberState {
  applied_term: bigint;
  membership: string;
}

export function readMemberState<Name extends keyof MemberState>(
  connection: Connection,
  name: Name,
): MemberState[Name] | undefined {
  return connection.row<[MemberState[Name]]>("SELECT value FROM state WHERE name = ?", name)?.[0];
}

export function writeMemberState<Name extends keyof MemberState>(
  connection: Connection,
  name: Name,
  value: MemberState[Name],
): void {
  connection.run("INSERT OR REPLACE INTO state (name, value) VALUES (?, ?)", name, value);
}

export function readCounter(connection: Connection, name: Counter): number {
  const value = connection.number("SELECT value FROM state WHERE name = ?", name);
  if (value === undefined) throw new Error(`its state table has no ${name}`);
  return value;
}

export function writeCounter(connection: Connection, name: Counter, value: number): void {
  connection.run("UPDATE state SET value = ? WHERE name = ?", BigInt(value), name);
}
