import { constants, statSync } from "node:fs";
import { chmod, copyFile, mkdtempDisposable, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { hasCode, messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { keyAfter, UNBOUNDED } from "../keys.ts";
import { type Contents, inPages } from "../snapshot/contents.ts";
import { Connection, hasSqliteCode } from "../sqlite/connection.ts";
import { openDatabaseFile } from "../sqlite/database-file.ts";
import { APPLICATION_ID, readPosition } from "../sqlite/format.ts";
import { readRangeAtOnce } from "../sqlite/history.ts";
import { readLeases } from "../sqlite/leases.ts";
import type { KeyValue } from "../store.ts";
import { hasKineTable, kineContentsOf } from "./kine-table.ts";
import { sqliteAddon } from "./sqlite-files.ts";

export interface OpenDatabase extends AsyncDisposable {
  contents: Contents;
  writer: "proa" | "kine";
}

const ENTRIES_AT_ONCE = 16;
const COPY_ATTEMPTS = 5;

/** Reads proa's database where it is, with no timer running. It must exist, and the caller holds its lock. */
export async function openStoppedDatabase(path: string): Promise<OpenDatabase> {
  const connection = await openDatabaseFile(path, sqliteAddon());
  const { revision } = readPosition(connection);
  const leases = readLeases(connection).map(({ id, ttlSeconds }) => ({ id, ttlSeconds }));
  return {
    contents: { revision, pages: () => inPages(leases, entriesAt(connection, revision)) },
    writer: "proa",
    [Symbol.asyncDispose]: async () => connection[Symbol.dispose](),
  };
}

/** Reads a private copy of proa's database or kine's. Even a read-only SQLite would write beside the original. */
export async function openCopyOfDatabase(path: string): Promise<OpenDatabase> {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(await mkdtempDisposable(join(tmpdir(), "proa-migrate-")));
  const copy = join(folder.path, "state.db");
  await copyAtRest(path, copy);
  try {
    const connection = stack.use(new Connection({ path: copy, addon: sqliteAddon(), readOnly: true }));
    const isOurs = connection.number("PRAGMA application_id") === APPLICATION_ID;
    if (!isOurs && !hasKineTable(connection)) {
      throw new OperatorError(`${path} is a database of neither proa nor k3s`, {
        fix: "name server/db/state.db in the data directory; for a k3s on embedded etcd, name a snapshot",
      });
    }
    const contents = isOurs ? stack.use(await openStoppedDatabase(copy)).contents : kineContentsOf(connection);
    const resources = stack.move();
    return { contents, writer: isOurs ? "proa" : "kine", [Symbol.asyncDispose]: () => resources.disposeAsync() };
  } catch (cause) {
    // The messages speak of the copy, which the operator has never heard of.
    if (cause instanceof OperatorError) cause.message = cause.message.replaceAll(folder.path, join(path, ".."));
    if (!hasSqliteCode(cause, "SQLITE_")) throw cause;
    throw new OperatorError(`the database ${path} is damaged: ${messageOf(cause)}`, {
      fix: "take it from a backup, together with its -wal file",
      cause,
    });
  }
}

function* entriesAt(connection: Connection, revision: number): Generator<KeyValue> {
  for (let key = UNBOUNDED; ; ) {
    const { entries, more } = readRangeAtOnce(connection, { key, end: UNBOUNDED, limit: ENTRIES_AT_ONCE }, revision);
    yield* entries;
    if (!more) return;
    key = keyAfter(entries.at(-1)?.key ?? key);
  }
}

/** The file and its log belong together only if neither changed meanwhile. */
async function copyAtRest(path: string, copy: string): Promise<void> {
  const endings = ["", "-wal", "-journal"];
  const look = (): string =>
    endings
      .map((ending) => statSync(path + ending, { bigint: true, throwIfNoEntry: false }))
      .map((facts) => `${facts?.size} ${facts?.mtimeNs}`)
      .join();
  for (let attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
    const before = look();
    for (const ending of endings) await copyIfPresent(path + ending, copy + ending);
    if (look() === before) return;
  }
  throw new OperatorError(`${path} keeps changing`, { fix: "stop the server that uses it" });
}

async function copyIfPresent(path: string, copy: string): Promise<void> {
  try {
    await rm(copy, { force: true });
    await copyFile(path, copy, constants.COPYFILE_FICLONE);
    await chmod(copy, 0o600);
  } catch (cause) {
    if (hasCode(cause, "ENOENT")) return;
    throw new OperatorError(`cannot make a working copy of ${path}: ${messageOf(cause)}`, {
      fix: "run proa as a user who may read it, and set TMPDIR to a folder that has room for it",
      cause,
    });
  }
}
