import type { Clock } from "../../clock/clock.ts";
import type { Logger } from "../../log/logger.ts";
import type { Backend } from "../backend.ts";
import { isRaftMember } from "../raft/is-member.ts";
import { openStoreDirectory } from "./directory.ts";
import { isMemberFormat } from "./format.ts";
import { HeldRows } from "./held-rows.ts";
import { MemberDirectoryError } from "./refusals.ts";
import { DiskReserve } from "./reserve.ts";
import { SqliteStore } from "./sqlite-store.ts";

export interface SqliteStoreOptions {
  /** `server/db` in the data directory. It is made if need be. */
  directory: string;
  clock: Clock;
  log: Logger;
  /** Past this size the store takes no puts. The default is 2 GiB. */
  quotaBytes?: number | undefined;
  /** Sets room aside for a full disk. */
  keepsReserve?: boolean;
  /** Lets transactions that are marked as heartbeats stay in memory. */
  holdsHeartbeats?: boolean;
  /** What the member list shows of this server. */
  member?: { name: string; clientUrls: string[] } | undefined;
}

/** Opens the store, and keeps every other process out of its directory until it is disposed. */
export async function openSqliteStore(options: SqliteStoreOptions, signal: AbortSignal): Promise<Backend> {
  signal.throwIfAborted();
  const store = await openStoreDirectory({ directory: options.directory, isReplica: false }, async (files) => {
    const { directory, connection } = files;
    if (isRaftMember(directory) || isMemberFormat(connection)) throw new MemberDirectoryError(directory);
    const reserve = options.keepsReserve ? files.resources.use(new DiskReserve(directory, options)) : undefined;
    const held = options.holdsHeartbeats ? new HeldRows() : undefined;
    return new SqliteStore({ ...options, ...files, reserve, held });
  });
  if (signal.aborted) await store[Symbol.asyncDispose]();
  signal.throwIfAborted();
  return store;
}
