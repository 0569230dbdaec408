import { open } from "node:fs/promises";
import { addTo, type Contents, type Page, type Totals } from "../snapshot/contents.ts";
import { Connection } from "../sqlite/connection.ts";
import { createSchema, writeCounter } from "../sqlite/format.ts";
import { appendEntry } from "../sqlite/history.ts";
import { insertLease, moveLeaseKey } from "../sqlite/leases.ts";
import { NO_LEASE } from "../store.ts";
import { sqliteAddon } from "./sqlite-files.ts";

/** What a store holds once it has been filled. */
export interface Filled extends Totals {
  revision: number;
}

/**
 * Makes a database at a new path, with no history. Each key is put once more, at a revision of its own after `after`,
 * so that no client takes its cached copy for current.
 */
export async function buildDatabase(
  { path, contents, after }: { path: string; contents: Contents; after: number },
  signal: AbortSignal,
): Promise<Filled> {
  await using file = await open(path, "wx", 0o600);
  const filled = { revision: after, keys: 0, leases: 0, bytes: 0 };
  {
    using connection = new Connection({ path, addon: sqliteAddon() });
    createSchema(connection);
    // Nothing opens this file before it is whole and synced.
    connection.execute("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
    for await (const page of contents.pages()) {
      signal.throwIfAborted();
      connection.atomically(() => writePage(connection, page, filled.revision));
      filled.revision += page.entries.length;
      addTo(filled, page);
    }
    // The oldest revision that can be watched then has no event, whose previous value would be missing.
    filled.revision++;
    for (const counter of ["revision", "compacted_revision", "purged_revision"] as const) {
      writeCounter(connection, counter, filled.revision);
    }
    connection.execute("PRAGMA journal_mode = WAL");
  }
  await file.sync();
  return filled;
}

function writePage(connection: Connection, { leases, entries }: Page, after: number): void {
  for (const lease of leases) insertLease(connection, { ...lease, grantedIndex: 0 });
  for (const [index, entry] of entries.entries()) {
    appendEntry(connection, { ...entry, modRevision: after + index + 1, version: entry.version + 1 });
    moveLeaseKey(connection, NO_LEASE, entry);
  }
}
