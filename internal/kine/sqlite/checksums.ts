import { crc32 } from "node:zlib";
import { type Connection, hasSqliteCode } from "./connection.ts";

// SQLite checks its structure, but not what the rows hold. A row that has no sum is from a release that wrote none.

type Whole = number | bigint;
type HistoryRow = [
  key: Uint8Array,
  revision: Whole,
  createRevision: Whole,
  version: Whole,
  lease: Whole,
  value: Uint8Array,
];

const INSERT = `INSERT INTO history (key, revision, create_revision, version, lease, value, checksum)
  VALUES (?, ?, ?, ?, ?, ?, ?)`;

function checksumOf([key, revision, createRevision, version, lease, value]: HistoryRow): number {
  const head = crc32(key, crc32(`${revision} ${createRevision} ${version} ${lease} `));
  // For an empty buffer that has no memory behind it, zlib forgets the sum so far.
  return value.length === 0 ? head : crc32(value, head);
}

export function insertRow(connection: Connection, row: HistoryRow): void {
  try {
    connection.run(INSERT, ...row, checksumOf(row));
  } catch (error) {
    if (!hasSqliteCode(error, "SQLITE_ERROR") || hasChecksumColumn(connection)) throw error;
    // The file, or a snapshot that a peer sent, is an earlier release's. That one reads and writes the table as before.
    connection.execute("ALTER TABLE history ADD COLUMN checksum INTEGER");
    insertRow(connection, row);
  }
}

/** Names the first row that is not as it was written. */
export function findAlteredRow(connection: Connection): string | undefined {
  if (!hasChecksumColumn(connection)) return undefined;
  const summed = "revision || ' ' || create_revision || ' ' || version || ' ' || lease || ' ' || key || value";
  const query = `SELECT id, checksum, CAST(${summed} AS BLOB) FROM history WHERE checksum IS NOT NULL`;
  for (const [id, checksum, bytes] of connection.iterate<[bigint, bigint, Buffer]>(query)) {
    if (Number(checksum) === crc32(bytes)) continue;
    const [key, revision] =
      connection.row<[Buffer, bigint]>("SELECT key, revision FROM history WHERE id = ?", id) ?? [];
    return `${JSON.stringify(key?.toString("utf8", 0, 300))} at revision ${revision}`;
  }
  return undefined;
}

function hasChecksumColumn(connection: Connection): boolean {
  return connection.row("SELECT 1 FROM pragma_table_info('history') WHERE name = 'checksum'") !== undefined;
}
