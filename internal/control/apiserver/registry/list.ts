import { conform } from "../../../api/codec/conform.ts";
import type { ListMeta } from "../../../api/generated/meta-v1.ts";
import { type KubeObject, keyText, parseKey } from "../../../api/object.ts";
import { badRequestError, expiredError, notFoundError } from "../../../api/status.ts";
import { isStoreError } from "../../../kine/store.ts";
import { loopTurn } from "../../../lifecycle/loop-turn.ts";
import type { Entry } from "../cache/entry.ts";
import { CustomKind } from "../custom/custom-kind.ts";
import type { ListOutcome, ObjectOutcome } from "../request.ts";
import { ContinuationExpiredError, formatContinueToken, NEWEST, parseContinueToken } from "./continue-token.ts";
import { awaitFreshness, awaitRevision } from "./freshness.ts";
import { lensOf } from "./lens.ts";
import { integerParameter, parseResourceVersion } from "./options.ts";
import { objectOutcome, type Scope } from "./scope.ts";
import { parseSelection, type Selection, validateListOptions } from "./selection.ts";
import type { Storage } from "./storage.ts";

// A selector may have to decode every object, so others get a turn in between.
const ENTRIES_PER_TURN = 500;

/** The candidates of a list at one revision, in order. */
interface Snapshot {
  revision: number;
  entries: Iterable<Entry> | AsyncIterable<Entry>;
}

export async function handleGet(scope: Scope): Promise<ObjectOutcome> {
  const { kind, name } = scope;
  if (kind.strategy.compute !== undefined) {
    const object = (await computeAll(scope)).find(({ metadata }) => metadata.name === name);
    // Upstream names the one such resource in the singular here.
    if (object === undefined) throw notFoundError({ group: "", plural: kind.resource.kind.toLowerCase() }, name);
    return objectOutcome(scope, 200, object);
  }
  await awaitFreshness(scope);
  const entry = await kind.storage.peek(keyText(scope));
  if (entry === undefined) throw notFoundError(kind.resource, name);
  const { show, presentation } = lensOf(scope);
  return { type: "object", code: 200, object: show(await kind.read(entry, scope)), presentation };
}

export async function handleList(scope: Scope): Promise<ListOutcome> {
  const { kind, request } = scope;
  const selection = parseSelection(scope);
  validateListOptions(scope, "list");
  const typeMeta = { apiVersion: kind.typeMeta.apiVersion, kind: kind.listKind };
  const list = {
    type: "list",
    ...typeMeta,
    isCustom: kind instanceof CustomKind,
    presentation: kind.strategy,
  } as const;
  if (kind.strategy.compute !== undefined) {
    return { ...list, metadata: {}, items: (await computeAll(scope)).filter(selection.matchesObject) };
  }
  const { entries, metadata } = await readPage(scope, selection);
  if (!request.metadataOnly) await kind.fetch(entries, scope);
  const items = { [Symbol.iterator]: () => entries.values().map((entry) => kind.shown(entry, request.metadataOnly)) };
  const encodedItems = (from: number) =>
    entries
      .values()
      .drop(from)
      .map((entry) => kind.encodeItem(entry));
  return { ...list, metadata, items, encodedItems };
}

/** The objects that may be selected, at the revision that the cache has reached. */
export function currentCandidates(
  { kind: { storage }, namespace }: Scope,
  { onlyKey }: Selection,
): Snapshot["entries"] {
  const { collection, cache, isUncached } = storage;
  if (onlyKey === undefined)
    return isUncached ? storage.readAt(cache.revision, namespace, "") : collection.list(namespace);
  if (isUncached) return storedAlone(storage, cache.revision, keyText(onlyKey));
  const entry = collection.get(keyText(onlyKey));
  return entry === undefined ? [] : [entry];
}

async function* storedAlone(storage: Storage, revision: number, key: string): AsyncGenerator<Entry> {
  const entry = await storage.readOneAt(revision, key);
  if (entry !== undefined) yield entry;
}

async function readPage(scope: Scope, selection: Selection): Promise<{ entries: Entry[]; metadata: ListMeta }> {
  const { query } = scope.request;
  const version = query.get("resourceVersion") ?? "";
  const token = query.get("continue");
  const continuation = token ? parseContinueToken(token) : undefined;
  if (continuation !== undefined && parseResourceVersion(version) !== 0) {
    throw badRequestError("specifying resource version is not allowed when using continue");
  }
  const limit = integerParameter(query, "limit") ?? 0;
  // A list of any version comes whole, as it does from upstream's cache.
  const comesWhole = version === "0" && continuation === undefined && !scope.kind.storage.isUncached;
  const pageSize = limit > 0 && !comesWhole ? limit : Infinity;
  const match = query.get("resourceVersionMatch");
  const isExact = match === "Exact" || (!match && limit > 0);
  const revision = continuation?.revision ?? (isExact ? parseResourceVersion(version) : 0);
  try {
    const snapshot = await snapshotAt(scope, selection, revision, continuation?.start ?? "");
    return await takePage(scope, selection, snapshot, pageSize);
  } catch (error) {
    if (!isStoreError(error, "Compacted")) throw error;
    if (continuation !== undefined) throw new ContinuationExpiredError(continuation);
    throw expiredError("The resourceVersion for the provided list is too old.");
  }
}

async function snapshotAt(scope: Scope, selection: Selection, wanted: number, start: string): Promise<Snapshot> {
  const { storage } = scope.kind;
  await (wanted > 0 ? awaitRevision(scope, wanted) : awaitFreshness(scope));
  const revision = wanted === 0 || wanted === NEWEST ? storage.cache.revision : wanted;
  if (wanted === 0) return { revision, entries: currentCandidates(scope, selection) };
  return { revision, entries: storage.readAt(revision, scope.namespace, start) };
}

async function takePage(
  scope: Scope,
  selection: Selection,
  { revision, entries: candidates }: Snapshot,
  pageSize: number,
): Promise<{ entries: Entry[]; metadata: ListMeta }> {
  const entries: Entry[] = [];
  const metadata: ListMeta = { resourceVersion: String(revision) };
  if (Array.isArray(candidates) && selection.isEverything && candidates.length <= pageSize) {
    return { entries: candidates, metadata };
  }
  let seen = 0;
  for await (const entry of candidates) {
    const last = entries.at(-1);
    if (last !== undefined && entries.length === pageSize) {
      const start = `${scope.namespace === "" ? last.key : parseKey(last.key).name}\0`;
      metadata.continue = formatContinueToken({ revision, start });
      if (selection.isEverything)
        metadata.remainingItemCount = await scope.kind.storage.countAt(revision, scope.namespace, start);
      break;
    }
    if (selection.readsObjects) await scope.kind.fetch([entry], scope);
    if (selection.matches(entry)) entries.push(entry);
    if (++seen % ENTRIES_PER_TURN === 0) await loopTurn().then(() => scope.signal.throwIfAborted());
  }
  return { entries, metadata };
}

async function computeAll(scope: Scope): Promise<KubeObject[]> {
  const { strategy, struct, typeMeta } = scope.kind;
  const objects = (await strategy.compute?.({ ...scope, selects: parseSelection(scope).matchesObject })) ?? [];
  return objects.map((object) => conform(struct, { ...typeMeta, ...object }));
}
