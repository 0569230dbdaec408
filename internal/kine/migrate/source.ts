import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import { isRaftMember } from "../raft/is-member.ts";
import { type ClusterKeys, readClusterKeys } from "../snapshot/cluster-keys.ts";
import { type Contents, contentsOf } from "../snapshot/contents.ts";
import { openAnySnapshot } from "../snapshot/open.ts";
import { SnapshotFile } from "../snapshot/snapshot-file.ts";
import { hasSqliteCode } from "../sqlite/connection.ts";
import { acquireLock } from "../sqlite/lock.ts";
import { DirectoryLockedError } from "../sqlite/refusals.ts";
import { type Datastore, openDatastore, type Surroundings } from "./datastore.ts";
import { databaseIn, sqliteAddon } from "./sqlite-files.ts";
import { openCopyOfDatabase } from "./sqlite-source.ts";
import { hasUnfinishedReplacement, isPartlyFilled } from "./unfinished.ts";

export interface Source {
  contents: Contents;
  /** Those that came with it. */
  keys: ClusterKeys;
  /** `server/` of the data directory that it is in. */
  directory?: string | undefined;
  isProas?: boolean;
  /** What the operator should know, asked once it has been read. */
  warnings(): Promise<string[]>;
}

export interface SourceOptions {
  /** A datastore, or the path of a data directory, a `state.db` or a snapshot. */
  from: Datastore | string;
  /** For a snapshot. */
  password: string | undefined;
  dryRun: boolean;
}

const SQLITE_MAGIC = Buffer.from("SQLite format 3\0");

/** Nothing that it opens is written to. What must stay open goes on the stack. */
export async function openSource(
  { from, password, dryRun }: SourceOptions,
  stack: AsyncDisposableStack,
  surroundings: Surroundings,
): Promise<Source> {
  if (typeof from !== "string") return await openRunning(from, stack, surroundings);
  const path = findFile(resolve(from));
  const file = stack.use(await SnapshotFile.open(path));
  if (!file.startsWith(SQLITE_MAGIC)) return { ...(await openAnySnapshot(file, password)), warnings: async () => [] };

  const directory = basename(dirname(path)) === "db" ? dirname(dirname(path)) : undefined;
  if (directory !== undefined && hasUnfinishedReplacement(directory)) throw unfinishedSource();
  if (!dryRun) stack.use(keepServerOut(join(dirname(path), "lock")));
  const { contents, writer } = stack.use(await openCopyOfDatabase(path));
  const isMember = isRaftMember(dirname(path));
  return {
    contents,
    keys: directory === undefined ? {} : await readClusterKeys(directory),
    directory,
    isProas: writer === "proa",
    warnings: async () =>
      isMember ? ["the source is one of several servers: it must be the one that stopped at the highest revision"] : [],
  };
}

async function openRunning(from: Datastore, stack: AsyncDisposableStack, surroundings: Surroundings): Promise<Source> {
  const store = stack.use(await openDatastore(from, { readOnly: true }, surroundings));
  if (await isPartlyFilled(store)) throw unfinishedSource();
  const contents = await contentsOf(store);
  const warnings = async (): Promise<string[]> => {
    const later = (await store.currentRevision()) - contents.revision;
    return later === 0 ? [] : [`the source has changed ${later} times since, and those changes are not in the copy`];
  };
  return { contents, keys: {}, warnings };
}

function findFile(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  const found = [databaseIn(join(path, "server")), databaseIn(path), join(path, "state.db")].find(existsSync);
  if (found !== undefined) return found;
  throw new OperatorError(`there is no server/db/state.db in ${path}`, {
    fix: "name a data directory of proa or k3s; for a cluster on etcd, name its endpoint or a snapshot",
  });
}

/** Taking the lock writes nothing. k3s has none, and a source that cannot be written has no server. */
function keepServerOut(lock: string): Disposable | undefined {
  try {
    return existsSync(lock) ? acquireLock(lock, sqliteAddon()) : undefined;
  } catch (cause) {
    if (hasSqliteCode(cause, "SQLITE_READONLY", "SQLITE_CANTOPEN")) return undefined;
    if (!(cause instanceof DirectoryLockedError)) throw cause;
    throw new OperatorError(`a proa is running on the source, ${dirname(lock)}`, {
      fix: "stop it, since what it writes from now on would be lost; --dry-run works meanwhile",
      cause,
    });
  }
}

function unfinishedSource(): OperatorError {
  return new OperatorError("a restore or migration into the source has not finished", {
    fix: "run that command again first",
  });
}
