import { accessSync, constants, existsSync, statfsSync } from "node:fs";
import { join, resolve } from "node:path";
import { isSea } from "node:sea";
import { loadEmbeddedAddon } from "../../assets/addon.ts";
import { explainWriteError } from "../../errors/explain.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { makeDirectoryDurably, removeLeftovers } from "../../files/durable.ts";
import { type Connection, hasSqliteCode } from "./connection.ts";
import { openDatabaseFile } from "./database-file.ts";
import { acquireLock } from "./lock.ts";
import { WriterThread } from "./writer-thread.ts";

export interface StoreFiles {
  directory: string;
  addon: object | undefined;
  /** Only read from. */
  connection: Connection;
  writer: WriterThread;
  /** Closes the files and frees the directory. What is added to it is closed first. */
  resources: AsyncDisposableStack;
}

/** Opens a store's directory, keeps every other process out of it, and has `build` make a store that owns the files. */
export async function openStoreDirectory<Opened>(
  { directory: given, isReplica }: { directory: string; isReplica: boolean },
  build: (files: StoreFiles) => Promise<Opened>,
): Promise<Opened> {
  const directory = resolve(given);
  const resources = new AsyncDisposableStack();
  try {
    return await build(await openFiles(directory, isReplica, resources));
  } catch (error) {
    await resources.disposeAsync();
    throw explainOpenError(error, directory);
  }
}

async function openFiles(directory: string, isReplica: boolean, resources: AsyncDisposableStack): Promise<StoreFiles> {
  const path = join(directory, "state.db");
  const lockPath = join(directory, "lock");
  await makeDirectoryDurably(directory, { mode: 0o700 });
  // SQLite opens a file that it cannot write as read-only, without a word.
  for (const each of [directory, lockPath, path, `${path}-wal`, `${path}-shm`].filter(existsSync)) {
    accessSync(each, constants.R_OK | constants.W_OK);
  }
  const addon = isSea() ? loadEmbeddedAddon("sqlite.node", directory) : undefined;

  resources.use(acquireLock(lockPath, addon?.exports));
  // The thread starts first, since that is slow, and only the first write has to wait for it.
  const writer = resources.use(new WriterThread({ path, addonPath: addon?.path, isReplica }));
  await removeLeftovers(directory);
  const connection = resources.use(await openDatabaseFile(path, addon?.exports));
  // The writer closes before the reader. SQLite then keeps its two side files, and with them the room that the next
  // start needs on a full disk.
  resources.use(writer);
  return { directory, addon: addon?.exports, connection, writer, resources };
}

function explainOpenError(error: unknown, directory: string): OperatorError {
  if (error instanceof OperatorError) return error;
  // SQLite reports a lack of room for its side files as other faults.
  const isFull = hasSqliteCode(error, "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN") && hasNoRoom(directory);
  const cause = isFull ? Object.assign(new Error("no space", { cause: error }), { code: "ENOSPC" }) : error;
  return explainWriteError(cause, `the data directory ${directory}`, "--data-dir");
}

function hasNoRoom(directory: string): boolean {
  const { bavail, files, ffree } = statfsSync(directory);
  return bavail === 0 || (files > 0 && ffree === 0);
}
