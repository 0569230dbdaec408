import { existsSync } from "node:fs";
import { join } from "node:path";
import { REGISTRY_PREFIX } from "../../api/storage-keys.ts";
import type { SecretSource } from "../../config/secret-source.ts";
import { readPassword } from "../../config/snapshot-token.ts";
import { isSealed } from "../../encryption/encryption.ts";
import { withoutSecrets } from "../../kine/external.ts";
import { UNBOUNDED } from "../../kine/keys.ts";
import { type Datastore, openDatastore, type Surroundings } from "../../kine/migrate/datastore.ts";
import { finishReplacing, nameAside, type Replaced, replaceDatabase, replaceKeys } from "../../kine/migrate/replace.ts";
import { AFTER_RESTORE_BY_WRITES, planRestoredRevision } from "../../kine/migrate/revisions.ts";
import { databaseIn, lockServer } from "../../kine/migrate/sqlite-files.ts";
import { openStoppedDatabase } from "../../kine/migrate/sqlite-source.ts";
import { canRaiseRevision, checkRaisable, fillStore } from "../../kine/migrate/store-target.ts";
import { isPartlyFilled } from "../../kine/migrate/unfinished.ts";
import {
  type ClusterKeys,
  ENCRYPTION_FILE,
  passwordOf,
  readClusterKeys,
  writeClusterKeys,
} from "../../kine/snapshot/cluster-keys.ts";
import { type Contents, contentsOf, totalsOf } from "../../kine/snapshot/contents.ts";
import { encodeSnapshot } from "../../kine/snapshot/export.ts";
import { openAnySnapshot } from "../../kine/snapshot/open.ts";
import type { OpenedSnapshot } from "../../kine/snapshot/read.ts";
import type { SnapshotFile } from "../../kine/snapshot/snapshot-file.ts";
import { writeSnapshotFile } from "./folder.ts";

export interface Restoring extends Surroundings {
  /** `server/` in the data directory. */
  directory: string;
  /** Without one, the store is SQLite. */
  datastore?: Datastore | undefined;
  /** Without one, the directory's own is tried. */
  token: SecretSource | undefined;
}

/** Replaces a stopped server's store and keys with a snapshot's. Resolves to what the operator should be told. */
export async function restoreSnapshot(file: SnapshotFile, restoring: Restoring): Promise<string[]> {
  const { directory, datastore } = restoring;
  const password = await passwordFor(restoring);
  const snapshot = await openAnySnapshot(file, password);
  using _lock = await lockServer(directory);
  const { keys, revision, aside } =
    datastore === undefined
      ? await restoreDatabase(snapshot, restoring)
      : await restoreDatastore(snapshot, datastore, { ...restoring, password });
  const lacksKeys = !hasKeys(snapshot) && (await hasSealedValue(snapshot.contents));
  return [
    `restored ${keys} keys from ${file.name}`,
    `${datastore ? withoutSecrets(datastore.endpoint) : databaseIn(directory)} is now at revision ${revision}`,
    ...(aside === undefined ? [] : [`the old data is in ${aside}`]),
    ...(hasKeys(snapshot) ? [] : ["that snapshot has no CAs or keys, so those in the data directory stay"]),
    ...(lacksKeys ? [`it has encrypted values: their keys must be in ${join(directory, ENCRYPTION_FILE)}`] : []),
  ];
}

export async function passwordFor({ token, directory }: Pick<Restoring, "token" | "directory">) {
  return (await readPassword(token)) ?? passwordOf(await readClusterKeys(directory));
}

/** The caller holds the lock. */
export async function restoreDatabase(snapshot: OpenedSnapshot, restoring: Restoring): Promise<Replaced> {
  const { directory, clock, signal } = restoring;
  await finishReplacing(directory);
  const { contents } = snapshot;
  const nowMs = clock.nowMs();
  const after = planRestoredRevision(Math.max(contents.revision, await revisionOf(databaseIn(directory))), nowMs);
  return await replaceDatabase(
    { directory, contents, after, keys: await keysAfter(snapshot, directory), nowMs },
    signal,
  );
}

async function restoreDatastore(
  snapshot: OpenedSnapshot,
  datastore: Datastore,
  restoring: Restoring & { password: string | undefined },
): Promise<Replaced> {
  const { directory, clock, signal } = restoring;
  const { contents } = snapshot;
  await totalsOf(contents, signal);
  await using store = await openDatastore(datastore, { readOnly: false }, restoring);
  const old = await contentsOf(store);
  const after = canRaiseRevision(store)
    ? planRestoredRevision(Math.max(contents.revision, old.revision), clock.nowMs())
    : contents.revision + AFTER_RESTORE_BY_WRITES;
  await checkRaisable(store, after);

  const oldKeys = await readClusterKeys(directory);
  const isEmpty = (await store.range({ key: UNBOUNDED, end: UNBOUNDED, limit: 1 })).entries.length === 0;
  // The run that was interrupted has put the old data aside.
  const hasData = !isEmpty && !(await isPartlyFilled(store));
  const hasOld = hasData || Object.keys(oldKeys).length > 0;
  const aside = join(directory, "db", nameAside(join(directory, "db"), clock.nowMs()));
  await writeClusterKeys(aside, oldKeys);
  if (hasData) {
    const password = passwordOf(oldKeys) ?? restoring.password;
    await writeSnapshotFile(
      join(aside, "snapshot"),
      encodeSnapshot({ contents: old, keys: oldKeys, password, clock }, signal),
    );
  }
  const onClaimed = async () => replaceKeys(directory, await keysAfter(snapshot, directory));
  const filled = await fillStore({ store, contents, after, seenRevision: old.revision, onClaimed }, signal);
  return { ...filled, aside: hasOld ? aside : undefined };
}

function hasKeys({ keys }: OpenedSnapshot): boolean {
  return Object.keys(keys).length > 0;
}

async function keysAfter(snapshot: OpenedSnapshot, directory: string): Promise<ClusterKeys> {
  return hasKeys(snapshot) ? snapshot.keys : await readClusterKeys(directory);
}

async function hasSealedValue(contents: Contents): Promise<boolean> {
  for await (const { entries } of contents.pages()) {
    if (entries.some(({ key, value }) => key.startsWith(REGISTRY_PREFIX) && isSealed(value))) return true;
  }
  return false;
}

/** 0 if the database is missing or cannot be read, which is often why it is being replaced. */
async function revisionOf(path: string): Promise<number> {
  await using database = existsSync(path) ? await openStoppedDatabase(path).catch(() => undefined) : undefined;
  return database?.contents.revision ?? 0;
}
