import { randomUUID } from "node:crypto";
import { mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";

/**
 * Replaces a file so that a reader, or a boot after a power cut, finds all of the old content or all of the new.
 * The file gets exactly this mode, whatever the umask. Its directory must exist.
 */
export async function writeFileDurably(
  path: string,
  content: string | Uint8Array,
  { mode }: { mode: number },
): Promise<void> {
  const temporary = temporaryPathIn(dirname(path));
  try {
    await using file = await open(temporary, "wx", 0o600);
    await Promise.all([file.writeFile(content), file.chmod(mode)]);
    await file.sync();
    await rename(temporary, path);
  } catch (error) {
    // The first failure is the one to report.
    await rm(temporary, { force: true }).catch(() => {});
    throw error;
  }
  await syncDirectory(dirname(path));
}

/** Makes a directory and its missing parents, so that they outlast a power cut. An existing one keeps its mode. */
export async function makeDirectoryDurably(path: string, { mode }: { mode: number }): Promise<void> {
  const deepest = resolve(path);
  const firstMade = await mkdir(deepest, { recursive: true, mode });
  if (firstMade === undefined) return;
  const parents: string[] = [];
  for (let made = deepest; made.length >= firstMade.length; made = dirname(made)) parents.push(dirname(made));
  await Promise.all(parents.map(syncDirectory));
}

/** A new, renamed or removed name is on disk only once its directory is. */
export async function syncDirectory(path: string): Promise<void> {
  await using directory = await open(path, "r");
  await directory.sync();
}

/** A name that nobody can predict. */
export function temporaryPathIn(directory: string): string {
  return join(directory, `.proa-${randomUUID()}.tmp`);
}

/** Removes the temporary files that a crash left. Only for a directory that nobody else is writing. */
export async function removeLeftovers(directory: string): Promise<void> {
  const names = (await readdir(directory)).filter((name) => /^\.proa-[\da-f-]{36}\.tmp$/.test(name));
  await Promise.all(names.map((name) => rm(join(directory, name), { force: true })));
}
