import type { SnapshotSettings } from "../../config/snapshot-config.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { setDatabaseAside } from "../../kine/migrate/replace.ts";
import { lockServer } from "../../kine/migrate/sqlite-files.ts";
import { readClusterKeys } from "../../kine/snapshot/cluster-keys.ts";
import { describeSnapshot, isProaSnapshot, openSnapshot } from "../../kine/snapshot/read.ts";
import { passwordFor, type Restoring, restoreDatabase } from "./restore.ts";
import { byAge, type Shelved } from "./shelf.ts";
import { Shelves } from "./shelves.ts";

export interface AutoRestoring extends Restoring {
  settings: SnapshotSettings;
  nodeName: string;
  /** What is wrong with the database, in one line. */
  damage: string;
}

const SERVER_CA = "tls/server-ca.crt";

/** Restores the newest snapshot of this cluster that proves sound. Resolves to a report of what it did. */
export async function restoreNewest(restoring: AutoRestoring): Promise<string> {
  const { directory, settings, damage, log, signal } = restoring;
  using _lock = await lockServer(directory);
  await using shelves = new Shelves(settings, signal);
  const [password, own] = [await passwordFor(restoring), await readClusterKeys(directory)];
  for (const { location } of await candidates(shelves, restoring)) {
    try {
      await using file = await shelves.open(location);
      if (!isProaSnapshot(file)) throw new Error("it is no snapshot of proa's");
      const snapshot = await openSnapshot(file, password);
      // Nobody is watching, so a file must show that it is this cluster's.
      const ca = snapshot.keys[SERVER_CA];
      if (ca === undefined || ca !== (own[SERVER_CA] ?? ca)) throw new Error("it is not of this cluster");
      const { created } = describeSnapshot(file);
      const { aside } = await restoreDatabase(snapshot, restoring);
      const kept = aside === undefined ? "" : `, and the damaged files are in ${aside}`;
      return `${damage}; restored ${location}: changes since ${created} are lost${kept}`;
    } catch (error) {
      signal.throwIfAborted();
      log.warn("passing over a snapshot", { snapshot: location, reason: messageOf(error).split("\n")[0] });
    }
  }
  throw new OperatorError(`${damage}, and --auto-restore found no snapshot that it could restore`, {
    fix: 'see the log above, and restore one with "proa etcd-snapshot restore"; the database has not been changed',
  });
}

/** For one of several servers, whose snapshot would split the cluster in two. Resolves to a report. */
export async function prepareToRejoin({ directory, damage, clock }: AutoRestoring): Promise<string> {
  using _lock = await lockServer(directory);
  const aside = await setDatabaseAside(directory, clock.nowMs());
  return `${damage}; it is now in ${aside}, and this server takes a new copy from the others`;
}

/** Newest first, and of two that are as new, the folder's. Other clusters may share the bucket. */
async function candidates(shelves: Shelves, { nodeName, log, signal }: AutoRestoring): Promise<Shelved[]> {
  let remote: Shelved[] = [];
  try {
    remote = (await (await shelves.bucket())?.list()) ?? [];
  } catch (error) {
    signal.throwIfAborted();
    log.warn("cannot look for snapshots in S3", { error });
  }
  const ours = remote.filter(({ name }) => name.replace(/-\d+$/, "").endsWith(`-${nodeName}`));
  return [...ours, ...(await shelves.folder.list())].sort(byAge).reverse();
}
