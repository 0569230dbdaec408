import { existsSync } from "node:fs";
import { readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { explainWriteError } from "../../errors/explain.ts";
import { makeDirectoryDurably, syncDirectory } from "../../files/durable.ts";
import { type ClusterKeys, KEY_FILES, readClusterKeys, writeClusterKeys } from "../snapshot/cluster-keys.ts";
import type { Contents } from "../snapshot/contents.ts";
import { hasSqliteCode } from "../sqlite/connection.ts";
import { buildDatabase, type Filled } from "./sqlite-target.ts";

// All of it happens inside db/, which may be a file system of its own.
const STAGE = "restore.partial";
const UNFINISHED = "restore";
const STAYS = /^(?:lock|reserve|snapshots|old-.*|restore|restore\.partial|lost\+found)$/;
const ASIDE = /^old-/;
/** The server's note that all of its store is under the current encryption keys. */
const SETTLED_MARK = "cred/encryption-settled";

export interface Replacement {
  /** `server/` in a data directory, whose lock the caller holds. */
  directory: string;
  contents: Contents;
  /** The revision that the new database starts after. */
  after: number;
  /** All that the directory is to have. */
  keys: ClusterKeys;
  nowMs: number;
}

export interface Replaced extends Filled {
  /** Where the old data is, if there was any. */
  aside: string | undefined;
}

/**
 * Puts a new database and keys in the place of the old ones, which move aside. Everything is made beside them first,
 * and one rename decides: a crash before it changes nothing, and after it `finishReplacing` does the rest.
 */
export async function replaceDatabase(replacement: Replacement, signal: AbortSignal): Promise<Replaced> {
  const { built, aside } = await replace(replacement, (path) => buildDatabase({ ...replacement, path }, signal));
  return { ...built, aside };
}

/** The same, leaving no database. Resolves to where it went. */
export async function setDatabaseAside(directory: string, nowMs: number): Promise<string | undefined> {
  return (await replace({ directory, keys: await readClusterKeys(directory), nowMs }, async () => {})).aside;
}

async function replace<Built>(
  { directory, keys, nowMs }: Pick<Replacement, "directory" | "keys" | "nowMs">,
  build: (path: string) => Promise<Built>,
): Promise<{ built: Built; aside: string | undefined }> {
  const [database, stage] = [join(directory, "db"), join(directory, "db", STAGE)];
  await finishReplacing(directory);
  const oldKeys = await readClusterKeys(directory);
  const hasOld = Object.keys(oldKeys).length > 0 || (await oldFilesIn(database)).length > 0;
  const aside = hasOld ? nameAside(database, nowMs) : undefined;
  try {
    await rm(stage, { recursive: true, force: true });
    await makeDirectoryDurably(stage, { mode: 0o700 });
    const built = await build(join(stage, "state.db"));
    await makeDirectoryDurably(join(stage, "keys"), { mode: 0o700 });
    await writeClusterKeys(join(stage, "keys"), keys);
    if (aside !== undefined) {
      await makeDirectoryDurably(join(stage, aside, "db"), { mode: 0o700 });
      await writeClusterKeys(join(stage, aside), oldKeys);
    }
    await syncDirectory(stage);
    await rename(stage, join(database, UNFINISHED));
    await syncDirectory(database);
    await finishReplacing(directory);
    return { built, aside: aside && join(database, aside) };
  } catch (error) {
    await rm(stage, { recursive: true, force: true });
    throw explainFault(error, database);
  }
}

/** Each step can be done twice. The caller holds the lock. */
export async function finishReplacing(directory: string): Promise<void> {
  const [database, stage] = [join(directory, "db"), join(directory, "db", UNFINISHED)];
  if (!existsSync(stage)) return;
  const aside = (await readdir(stage)).find((name) => ASIDE.test(name));
  if (aside !== undefined) {
    for (const name of await oldFilesIn(database)) await move(name, database, join(stage, aside, "db"));
    await move(aside, stage, database);
  }
  if (existsSync(join(stage, "state.db"))) await move("state.db", stage, database);
  await replaceKeys(directory, await readClusterKeys(join(stage, "keys")));
  // It leaves in one step too, since half of its keys would pass for all.
  await rm(join(database, STAGE), { recursive: true, force: true });
  await rename(stage, join(database, STAGE));
  await syncDirectory(database);
  await rm(join(database, STAGE), { recursive: true });
}

/** Leaves the directory with these keys and no others, for a store that is being replaced. */
export async function replaceKeys(directory: string, keys: ClusterKeys): Promise<void> {
  const present = await readClusterKeys(directory);
  const outdated = [SETTLED_MARK, ...KEY_FILES.filter((name) => !(name in keys))];
  for (const name of outdated.filter((it) => existsSync(join(directory, it)))) {
    await rm(join(directory, name));
    await syncDirectory(join(directory, name, ".."));
  }
  await writeClusterKeys(
    directory,
    Object.fromEntries(Object.entries(keys).filter(([it, text]) => present[it] !== text)),
  );
}

/** A name in `db/` that is still free. */
export function nameAside(database: string, nowMs: number): string {
  const name = `old-${new Date(nowMs).toISOString().replace(/[-:]|\.\d+/g, "")}`;
  return existsSync(join(database, name)) ? nameAside(database, nowMs + 1000) : name;
}

async function oldFilesIn(database: string): Promise<string[]> {
  return (await readdir(database)).filter((name) => !STAYS.test(name));
}

async function move(name: string, from: string, to: string): Promise<void> {
  await rename(join(from, name), join(to, name));
  await Promise.all([from, to].map(syncDirectory));
}

function explainFault(error: unknown, database: string): unknown {
  const isFull = hasSqliteCode(error, "SQLITE_FULL");
  const cause = isFull ? Object.assign(new Error("no space", { cause: error }), { code: "ENOSPC" }) : error;
  const isOfTheDisk = isFull || hasSqliteCode(error, "SQLITE_IOERR") || (error instanceof Error && "syscall" in error);
  return isOfTheDisk ? explainWriteError(cause, `the new database in ${database}`, "--data-dir") : error;
}
