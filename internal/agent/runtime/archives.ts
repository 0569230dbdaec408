import { createHash } from "node:crypto";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { pauseImageArchive } from "../../assets/assets.ts";
import { hasCode } from "../../errors/inspect.ts";

export interface Archive {
  path: string;
  /** Differs when the content does. */
  stamp: string;
  /** Set when it is in no file. */
  content?: Uint8Array;
}

export const PAUSE_ARCHIVE_PATH = "built-in pause image";

export async function pauseArchive(): Promise<Archive> {
  const content = await pauseImageArchive();
  return { path: PAUSE_ARCHIVE_PATH, stamp: createHash("sha256").update(content).digest("hex"), content };
}

/** The files in the folder, by name. Hidden ones are left out: that is how tools name a copy in progress. */
export async function listArchives(directory: string): Promise<Archive[]> {
  const names = await readdir(directory).catch((error: unknown) => {
    if (hasCode(error, "ENOENT")) return [];
    throw error;
  });
  const archives: Archive[] = [];
  for (const name of names.filter((name) => !name.startsWith(".")).sort()) {
    const path = join(directory, name);
    // A link that leads nowhere is listed too, so that its import fails with the reason.
    const file = await stat(path).catch(() => undefined);
    if (file === undefined) archives.push({ path, stamp: "unreadable" });
    else if (file.isFile()) archives.push({ path, stamp: `${file.size} ${file.mtimeMs} ${file.ctimeMs}` });
  }
  return archives;
}
