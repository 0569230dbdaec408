import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { hasCode } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { Connection, hasSqliteCode } from "./connection.ts";
import { DirectoryLockedError } from "./refusals.ts";

// Long enough for the kernel to finish ending a proa that was just killed.
const WAIT_MS = 500;

/**
 * Node has no file locks, so this borrows SQLite's on an empty database. It is an fcntl lock: it belongs to the file,
 * whatever namespace sees it, no child inherits it, and it ends with the process. Closing any descriptor of the file
 * would end it too, so nothing but SQLite may open that file once it exists.
 */
export function acquireLock(path: string, addon: object | undefined): Disposable {
  try {
    writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
  }
  let connection: Connection | undefined;
  try {
    connection = new Connection({ path, addon, busyTimeoutMs: WAIT_MS });
    connection.execute("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return connection;
  } catch (cause) {
    connection?.[Symbol.dispose]();
    if (hasSqliteCode(cause, "SQLITE_BUSY")) throw new DirectoryLockedError(dirname(path), cause);
    if (!hasSqliteCode(cause, "SQLITE_NOTADB")) throw cause;
    throw new OperatorError(`the lock file ${path} should be empty, and is not`, { fix: "delete it", cause });
  }
}
