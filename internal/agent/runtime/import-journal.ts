import { isRecord } from "../../api/json.ts";
import { writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";

export interface ImportJournal {
  /** By path: the archives whose images are wholly on disk. */
  archives: Record<string, { stamp: string; names: string[] }>;
}

/** A journal that is absent or damaged reads as empty, which only costs one more import. */
export async function readImportJournal(path: string): Promise<ImportJournal> {
  try {
    const journal: ImportJournal = JSON.parse((await readTextIfPresent(path)) ?? "");
    const lists = Object.values(journal.archives).map(({ names }) => names);
    if (isRecord(journal.archives) && lists.every(Array.isArray)) return journal;
  } catch {
    // Falls through to an empty one.
  }
  return { archives: {} };
}

export function writeImportJournal(path: string, journal: ImportJournal): Promise<void> {
  return writeFileDurably(path, JSON.stringify(journal), { mode: 0o600 });
}
