import { accessSync, constants, existsSync, statfsSync } from "node:fs";
import { join, resolve } from "node:path";
import { isSea } from "node:sea";
import { loadEmbeddedAddon } from "../../assets/addon.ts";
import type { Clock } from "../../clock/clock.ts";
import { explainWriteError } from "../../errors/explain.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { makeDirectoryDurably, removeLeftovers } from "../../files/durable.ts";
import type { Logger } from "../../log/logger.ts";
import type { Backend } from "../backend.ts";
import { hasSqliteCode } from "./connection.ts";
import { openDatabaseFile } from "./database-file.ts";
import { acquireLock } from "./lock.ts";
import { SqliteStore } from "./sqlite-store.ts";
import { WriterThread } from "./writer-thread.ts";

export interface SqliteStoreOptions {
  /** `server/db` in the data directory. It is made if need be. */
  directory: string;
  clock: Clock;
  log: Logger;
  /** Past this size the store takes no puts. The default is 2 GiB. */
  quotaBytes?: number | undefined;
  /** What the member list shows of this server. */
  member?: { name: string; clientUrls: string[] } | undefined;
}

/** Opens the store, and keeps every other process out of its directory until it is disposed. */
export async function openSqliteStore(options: SqliteStoreOptions, signal: AbortSignal): Promise<Backend> {
  const directory = resolve(options.directory);
  signal.throwIfAborted();
  const store = await open({ ...options, directory }).catch((error: unknown) => {
    throw explainOpenError(error, directory);
  });
  if (signal.aborted) await store[Symbol.asyncDispose]();
  signal.throwIfAborted();
  return store;
}

async function open({ directory, ...rest }: SqliteStoreOptions): Promise<SqliteStore> {
  const path = join(directory, "state.db");
  const lockPath = join(directory, "lock");
  await makeDirectoryDurably(directory, { mode: 0o700 });
  // SQLite opens a file that it cannot write as read-only, without a word.
  for (const each of [directory, lockPath, path, `${path}-wal`, `${path}-shm`].filter(existsSync)) {
    accessSync(each, constants.R_OK | constants.W_OK);
  }
  const addon = isSea() ? loadEmbeddedAddon("sqlite.node", directory) : undefined;

  await using opening = new AsyncDisposableStack();
  opening.use(acquireLock(lockPath, addon?.exports));
  // The thread starts first, since that is slow, and only the first write has to wait for it.
  const writer = opening.use(new WriterThread({ path, addonPath: addon?.path }));
  await removeLeftovers(directory);
  const connection = opening.use(await openDatabaseFile(path, addon?.exports));
  // The writer closes before the reader. SQLite then keeps its two side files, and with them the room that the next
  // start needs on a full disk.
  opening.use(writer);

  const resources = new AsyncDisposableStack();
  const store = new SqliteStore({ connection, writer, resources, ...rest });
  resources.use(opening.move());
  return store;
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
