import { tmpdir } from "node:os";
import { join } from "node:path";
import { isSea } from "node:sea";
import { loadEmbeddedAddon } from "../../assets/addon.ts";
import { explainWriteError } from "../../errors/explain.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { makeDirectoryDurably } from "../../files/durable.ts";
import { acquireLock } from "../sqlite/lock.ts";

let addon: object | undefined;

export function sqliteAddon(): object | undefined {
  addon ??= isSea() ? loadEmbeddedAddon("sqlite.node", tmpdir()).exports : undefined;
  return addon;
}

/** The database of `server/` in a data directory. */
export function databaseIn(directory: string): string {
  return join(directory, "db/state.db");
}

/** Keeps every proa out of `server/` in a data directory, and makes that if need be. Throws if one is running. */
export async function lockServer(directory: string): Promise<Disposable> {
  try {
    await makeDirectoryDurably(join(directory, "db"), { mode: 0o700 });
    return acquireLock(join(directory, "db/lock"), sqliteAddon());
  } catch (error) {
    throw error instanceof OperatorError ? error : explainWriteError(error, directory, "--data-dir");
  }
}
