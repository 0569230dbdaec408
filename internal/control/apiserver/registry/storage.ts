import type { Lease } from "../../../api/generated/coordination-v1.ts";
import { isNodeHeartbeat } from "../../../api/node-lease.ts";
import { type KubeObject, keyText } from "../../../api/object.ts";
import { StatusError, tooLargeError, unavailableError } from "../../../api/status.ts";
import { REGISTRY_PREFIX } from "../../../api/storage-keys.ts";
import type { Clock } from "../../../clock/clock.ts";
import { type KeyRange, keyAfter, keyFromText, keyToText, prefixEnd } from "../../../kine/keys.ts";
import { isStoreError, type LeaseId, type Operation, type Store } from "../../../kine/store.ts";
import type { CacheEvent, Collection } from "../cache/collection.ts";
import { Entry } from "../cache/entry.ts";
import type { StoredFormat } from "../cache/stored-format.ts";
import type { WatchCache } from "../cache/watch-cache.ts";

/** etcd's limit, so that whatever proa stores can move to upstream. */
export const MAX_STORED_BYTES = 1.5 * 1024 * 1024;
// Objects written within this time share a lease, and so may outlive their TTL by as much.
const LEASE_REUSE_SECONDS = 60;
const HISTORY_PAGE_SIZE = 500;
const LEASES_PREFIX = `${REGISTRY_PREFIX}leases/`;

export interface StorageDeps {
  store: Store;
  cache: WatchCache;
  clock: Clock;
  /** Aborts when the server closes. */
  signal: AbortSignal;
}

export interface WriteOptions {
  dryRun: boolean;
}

interface StorageOptions {
  prefix: string;
  format: StoredFormat;
  ttlSeconds?: number;
  isUncached?: boolean;
}

/** One resource's place in the store. Most are read from the cache; a write resolves once the cache has seen it. */
export class Storage {
  readonly collection: Collection;
  readonly isUncached: boolean;
  readonly #deps: StorageDeps;
  readonly #prefix: string;
  readonly #ttlSeconds: number | undefined;
  #lease: { id: Promise<LeaseId>; untilMs: number } | undefined;

  constructor(deps: StorageDeps, { prefix, format, ttlSeconds, isUncached = false }: StorageOptions) {
    this.collection = isUncached ? deps.cache.uncachedAt(prefix, format) : deps.cache.collectionAt(prefix, format);
    this.isUncached = isUncached;
    this.#deps = deps;
    this.#prefix = `${REGISTRY_PREFIX}${prefix}/`;
    this.#ttlSeconds = ttlSeconds;
  }

  get cache(): WatchCache {
    return this.#deps.cache;
  }

  /** A consistent read. */
  async read(key: string, signal: AbortSignal): Promise<Entry | undefined> {
    if (!this.isUncached) await this.cache.catchUp(signal);
    return this.peek(key);
  }

  /** As the cache has it now, or else the store. */
  peek(key: string): Entry | undefined | Promise<Entry | undefined> {
    return this.isUncached ? this.readOneAt(0, key) : this.collection.get(key);
  }

  /** From the store. The revision 0 is the newest. */
  async readOneAt(revision: number, key: string): Promise<Entry | undefined> {
    const { entries } = await this.#deps.store.range({ key: this.#storeKey(key), revision }).catch(explainStoreError);
    return entries[0] && this.#entry(key, entries[0].modRevision, entries[0].value);
  }

  /** The event with what it replaced. That is not put into the history, which has counted no room for it. */
  async withPrevious(event: CacheEvent): Promise<CacheEvent> {
    if (event.unreadKey === undefined) return event;
    return { ...event, previous: await this.readOneAt(event.revision - 1, event.unreadKey), unreadKey: undefined };
  }

  /** The objects of a namespace, or of all, as they were at a revision, in order from `start`, a key within it. */
  async *readAt(revision: number, namespace: string, start: string): AsyncGenerator<Entry> {
    const range = this.#rangeFrom(namespace, start);
    for (let more = true; more; ) {
      const page = await this.#deps.store.range({ ...range, revision, limit: HISTORY_PAGE_SIZE });
      for (const stored of page.entries) {
        yield this.#entry(keyToText(stored.key).slice(this.#prefix.length), stored.modRevision, stored.value);
        range.key = keyAfter(stored.key);
      }
      more = page.more;
    }
  }

  /** How many objects `readAt` would give. */
  async countAt(revision: number, namespace: string, start: string): Promise<number | undefined> {
    return (await this.#deps.store.range({ ...this.#rangeFrom(namespace, start), revision, countOnly: true })).count;
  }

  /**
   * Stores the object in place of `old`, or where there was none. Resolves with undefined if someone else wrote first.
   * An object that would be stored as the same bytes makes no revision.
   */
  async write(object: KubeObject, old: Entry | undefined, { dryRun }: WriteOptions): Promise<Entry | undefined> {
    const key = keyText(object.metadata);
    const { format } = this.collection;
    const value = format.encode({ ...object, metadata: { ...object.metadata, resourceVersion: "", selfLink: "" } });
    if (value.length > MAX_STORED_BYTES) {
      throw tooLargeError(`the object takes ${value.length} bytes, and the limit is ${MAX_STORED_BYTES}`);
    }
    if (dryRun) {
      // As upstream's does, a dry run shows the version and link that it was given.
      const shown = this.#entry(key, old?.revision ?? 0, format.encode(object), false);
      return (await this.#isNewest(key, old)) ? shown : undefined;
    }
    if (old !== undefined && value.equals(old.bytes)) return (await this.#isNewest(key, old)) ? old : undefined;
    const lease = this.#ttlSeconds === undefined ? undefined : await this.#sharedLease(this.#ttlSeconds);
    const isHeartbeat =
      this.#prefix === LEASES_PREFIX && old !== undefined && isNodeHeartbeat(object as Lease, old.object as Lease);
    // A copy, since a view would take the whole pool that it was cut from to the writer's thread.
    const put = { kind: "put", key: this.#storeKey(key), value: new Uint8Array(value), lease } as const;
    const revision = await this.#commit(put, old, isHeartbeat);
    return revision === undefined ? undefined : this.#entry(key, revision, value);
  }

  /** Resolves with the object at the revision of its deletion, or with undefined if someone else wrote first. */
  async remove(old: Entry, { dryRun }: WriteOptions): Promise<Entry | undefined> {
    if (dryRun) return old;
    const revision = await this.#commit({ kind: "delete", key: this.#storeKey(old.key) }, old);
    return revision === undefined ? undefined : old.at(revision);
  }

  async #isNewest(key: string, entry: Entry | undefined): Promise<boolean> {
    return (await this.peek(key))?.revision === entry?.revision;
  }

  async #commit(operation: Operation & { key: string }, old?: Entry, isHeartbeat = false): Promise<number | undefined> {
    const unchanged = {
      key: operation.key,
      target: "modRevision",
      operator: "=",
      operand: old?.revision ?? 0,
    } as const;
    const transaction = { compare: [unchanged], success: [operation], ...(isHeartbeat && { isHeartbeat }) };
    const { succeeded, revision } = await this.#deps.store.transact(transaction).catch(explainStoreError);
    await this.cache.reach(revision, this.#deps.signal);
    return succeeded ? revision : undefined;
  }

  #sharedLease(ttlSeconds: number): Promise<LeaseId> {
    const { store, clock } = this.#deps;
    if (this.#lease === undefined || clock.monotonicMs() >= this.#lease.untilMs) {
      const id = store.grantLease({ ttlSeconds: ttlSeconds + LEASE_REUSE_SECONDS }).then(
        (lease) => lease.id,
        (error: unknown) => {
          this.#lease = undefined;
          return explainStoreError(error);
        },
      );
      this.#lease = { id, untilMs: clock.monotonicMs() + LEASE_REUSE_SECONDS * 1000 };
    }
    return this.#lease.id;
  }

  // The cache's own entry serves where it is the same version, so that the object is decoded once.
  #entry(key: string, revision: number, bytes: Uint8Array, isStored = true): Entry {
    const cached = isStored && !this.isUncached ? this.collection.get(key) : undefined;
    return cached?.revision === revision ? cached : new Entry({ key, revision, bytes }, this.collection.format);
  }

  #rangeFrom(namespace: string, start: string): Required<KeyRange> {
    const prefix = namespace === "" ? "" : `${namespace}/`;
    return { key: this.#storeKey(prefix + start), end: prefixEnd(this.#storeKey(prefix)) };
  }

  #storeKey(key: string): string {
    return keyFromText(this.#prefix + key);
  }
}

export function explainStoreError(error: unknown): never {
  if (isStoreError(error, "NoSpace")) throw new StatusError(507, "InsufficientStorage", error.message);
  throw isStoreError(error, "Unavailable") ? unavailableError(`the store is unavailable: ${error.message}`) : error;
}
