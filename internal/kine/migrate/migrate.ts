import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { groupResourceOf } from "../../api/object.ts";
import { resourceAtKey } from "../../api/storage-keys.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { type Key, UNBOUNDED } from "../keys.ts";
import { type ClusterKeys, readClusterKeys, writeClusterKeys } from "../snapshot/cluster-keys.ts";
import { type Contents, type Totals, totalsOf } from "../snapshot/contents.ts";
import type { KeyValue } from "../store.ts";
import { type Datastore, isNotMadeYet, openDatastore, type Surroundings } from "./datastore.ts";
import { planKeys } from "./keys.ts";
import { finishReplacing, replaceDatabase } from "./replace.ts";
import { reseal } from "./reseal.ts";
import { planMovedRevision } from "./revisions.ts";
import { openSource, type Source, type SourceOptions } from "./source.ts";
import { databaseIn, lockServer } from "./sqlite-files.ts";
import { openCopyOfDatabase } from "./sqlite-source.ts";
import { checkRaisable, fillStore } from "./store-target.ts";
import { isPartlyFilled } from "./unfinished.ts";

export interface Migration extends SourceOptions {
  /** Without one, the target is SQLite in the data directory. */
  datastore: Datastore | undefined;
  /** The target's. If it was not given, a source that is proa's lends its own, and else the default holds. */
  dataDirectory: string | undefined;
  defaultDataDirectory: string;
  /** `server/` with the source's keys, for a source that brings none. */
  keysDirectory: string | undefined;
  encryptionFile: string | undefined;
  /** Copies values as they are, and no keys. */
  verbatim: boolean;
}

export interface Migrated extends Totals {
  sourceRevision: number;
  /** Undefined after a dry run. */
  revision: number | undefined;
  /** The number of keys of each resource. The empty name has all others. */
  resources: Map<string, number>;
  /** `server/` of the target's data directory, and the files that it gets. */
  directory: string;
  addedFiles: string[];
  warnings: string[];
}

/** Upstream's note of its last compaction, and the records in which k3s and proa share their keys between servers. */
const NOT_MOVED = /^(?:compact_rev_key$|\/bootstrap\/|\/proa\/)/;

const NO_KEYS =
  "no CAs came along, so a server will make new ones, and old credentials will not work; --from-keys brings them";

/** Copies a cluster into an empty store. All of the source is read and opened once before anything is written. */
export async function migrate(migration: Migration, surroundings: Surroundings): Promise<Migrated> {
  await using stack = new AsyncDisposableStack();
  const source = await withKeys(await openSource(migration, stack, surroundings), migration.keysDirectory);
  const directory = targetDirectory(migration, source);
  const plan = migration.verbatim ? undefined : await planKeys({ ...migration, source, directory });
  const contents = mapEntries(source.contents, (entry) => (plan === undefined ? entry : reseal(entry, plan)));
  const added = plan?.added ?? [];
  const target: Target = {
    directory,
    after: planMovedRevision(contents.revision),
    newKeys: Object.fromEntries(added.map((name) => [name, plan?.keys[name]])),
    dryRun: migration.dryRun,
  };
  const write =
    migration.datastore === undefined
      ? await prepareDatabase(target, source, stack, surroundings)
      : await prepareDatastore(target, migration.datastore, stack, surroundings);

  const resources = new Map<string, number>();
  const counted = mapEntries(contents, (entry) => {
    const name = resourceNameAt(entry.key);
    resources.set(name, (resources.get(name) ?? 0) + 1);
    return entry;
  });
  const totals = await totalsOf(counted, surroundings.signal);
  if (totals.keys === 0) {
    throw new OperatorError("the source holds no keys", { fix: "check --from, and that it is not the target" });
  }
  const revision = migration.dryRun ? undefined : await write?.(contents);
  const lacksKeys = plan !== undefined && plan.keys["tls/server-ca.crt"] === undefined;
  const warnings = [...(await source.warnings()), ...(lacksKeys ? [NO_KEYS] : [])];
  return { ...totals, sourceRevision: contents.revision, revision, resources, directory, addedFiles: added, warnings };
}

interface Target {
  directory: string;
  after: number;
  newKeys: ClusterKeys;
  dryRun: boolean;
}

/** Resolves to the target's revision. */
type Write = (contents: Contents) => Promise<number>;

async function prepareDatabase(
  { directory, after, newKeys }: Target,
  source: Source,
  stack: AsyncDisposableStack,
  { clock, signal }: Surroundings,
): Promise<Write> {
  if (source.directory !== undefined && isSameFolder(source.directory, directory)) {
    throw new OperatorError("the source and the target are the same", { fix: "name another target with --to" });
  }
  const refuseData = async (): Promise<number> => {
    const path = databaseIn(directory);
    if (!existsSync(path)) return 0;
    await using database = await openCopyOfDatabase(path);
    for await (const { entries } of database.contents.pages()) {
      if (entries.length > 0) throw notEmpty(`move ${directory} aside, or choose another data directory`);
    }
    return database.contents.revision;
  };
  await refuseData();
  return async (contents) => {
    stack.use(await lockServer(directory));
    await finishReplacing(directory);
    const start = Math.max(after, await refuseData());
    const keys = { ...newKeys, ...(await readClusterKeys(directory)) };
    return (await replaceDatabase({ directory, contents, after: start, keys, nowMs: clock.nowMs() }, signal)).revision;
  };
}

async function prepareDatastore(
  { directory, after, newKeys, dryRun }: Target,
  datastore: Datastore,
  stack: AsyncDisposableStack,
  surroundings: Surroundings,
): Promise<Write | undefined> {
  const opening = openDatastore(datastore, { readOnly: dryRun }, surroundings);
  const store = stack.use(await opening.catch((error) => (dryRun && isNotMadeYet(error) ? undefined : opening)));
  if (store === undefined) return undefined;
  const { entries, revision: seenRevision } = await store.range({ key: UNBOUNDED, end: UNBOUNDED, limit: 1 });
  if (entries.length > 0 && !(await isPartlyFilled(store))) throw notEmpty("name a new etcd cluster or database");
  await checkRaisable(store, after);
  const onClaimed = () => writeClusterKeys(directory, newKeys);
  return async (contents) =>
    (await fillStore({ store, contents, after, seenRevision, onClaimed }, surroundings.signal)).revision;
}

async function withKeys(source: Source, directory: string | undefined): Promise<Source> {
  if (directory === undefined) return source;
  const keys = await readClusterKeys(directory);
  if (Object.keys(keys).length > 0) return { ...source, keys, directory };
  throw new OperatorError(`--from-keys ${directory} has no keys`, {
    fix: "name the folder server in a data directory of proa or k3s",
  });
}

function targetDirectory(migration: Migration, source: Source): string {
  if (migration.dataDirectory !== undefined) return join(migration.dataDirectory, "server");
  const lent = migration.datastore !== undefined && source.isProas ? source.directory : undefined;
  return lent ?? join(migration.defaultDataDirectory, "server");
}

function mapEntries(contents: Contents, change: (entry: KeyValue) => KeyValue): Contents {
  return {
    revision: contents.revision,
    async *pages() {
      for await (const { leases, entries } of contents.pages()) {
        yield { leases, entries: entries.filter(({ key }) => !NOT_MOVED.test(key)).map(change) };
      }
    },
  };
}

function resourceNameAt(key: Key): string {
  const resource = resourceAtKey(key);
  return resource === undefined ? "" : groupResourceOf(resource);
}

function isSameFolder(a: string, b: string): boolean {
  return existsSync(a) && existsSync(b) && realpathSync(a) === realpathSync(b);
}

function notEmpty(fix: string): OperatorError {
  return new OperatorError("the target is not empty", { fix: `${fix}; it has not been changed` });
}
