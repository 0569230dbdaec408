import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import { makeDirectoryDurably, writeFileDurably } from "../../files/durable.ts";
import type { Logger } from "../../log/logger.ts";

// Outside db/, which may be a disk of its own that has failed to mount.
const MARK = "cred/has-database";

/** An empty cluster under the old keys would have every node end its pods. `directory` is `server/`. */
export function refuseLostDatabase(directory: string): void {
  const [mark, database] = [join(directory, MARK), join(directory, "db")];
  // The store itself names a database that is there in part.
  const hasFiles = ["state.db", "state.db-wal", "raft.log"].some((name) => existsSync(join(database, name)));
  if (hasFiles || !existsSync(mark)) return;
  throw new OperatorError(`this server has had a database in ${database}, and it is gone`, {
    fix:
      'mount or put it back, restore it with "proa etcd-snapshot restore", or join another server with --server; ' +
      `to begin an empty cluster, remove ${mark}`,
  });
}

/** A full disk must not stop a start. */
export async function noteDatabase(directory: string, log: Logger): Promise<void> {
  const mark = join(directory, MARK);
  if (existsSync(mark)) return;
  try {
    await makeDirectoryDurably(dirname(mark), { mode: 0o700 });
    await writeFileDurably(mark, "", { mode: 0o600 });
  } catch (error) {
    log.warn("cannot note that this server has a database", { error });
  }
}
