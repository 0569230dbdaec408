import { rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { temporaryPathIn } from "../../files/durable.ts";
import { StoreError } from "../store.ts";
import type { Connection } from "./connection.ts";

/**
 * Builds the database anew from its rows, so that no free page, and no gap in a page, keeps a byte that was deleted.
 * A plain VACUUM would put its scratch copy in memory, or in a directory that is not ours.
 */
export async function rewriteDatabase(connection: Connection): Promise<void> {
  if (connection.isInMemory) return connection.execute("VACUUM");
  const copy = temporaryPathIn(dirname(connection.path));
  try {
    // The new content passes through the log, which on a tight disk needs the room that this frees.
    connection.execute("PRAGMA incremental_vacuum");
    truncateLog(connection);
    copyDatabase(connection, copy);
    await connection.replaceWith(copy);
  } finally {
    rmSync(copy, { force: true });
  }
  truncateLog(connection);
}

/** Writes what the connection sees to a new file that only the owner can read. */
export function copyDatabase(connection: Connection, path: string): void {
  writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  connection.run("VACUUM INTO ?", path);
}

/** Moves the write-ahead log into the database file and empties it. Both are on disk afterwards. */
export function truncateLog(connection: Connection): void {
  if (connection.number("PRAGMA wal_checkpoint(TRUNCATE)") === 0) return;
  throw new StoreError("Unavailable", "a long read, such as a backup, holds the database's log: try again after it");
}
