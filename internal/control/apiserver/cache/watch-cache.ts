import { REGISTRY_PREFIX } from "../../../api/storage-keys.ts";
import { type KeyRange, keyAfter, keyToText, prefixRange } from "../../../kine/keys.ts";
import { isStoreError, type KeyValue, type Store, type WatchBatch } from "../../../kine/store.ts";
import { abortable } from "../../../lifecycle/run.ts";
import { isSmallHost } from "../../../lifecycle/small-host.ts";
import { CUSTOM_FORMAT } from "../custom/stored-format.ts";
import { type CacheEvent, Collection } from "./collection.ts";
import { Entry } from "./entry.ts";
import type { StoredFormat } from "./stored-format.ts";
import { UncachedCollection } from "./uncached-collection.ts";

const LOAD_PAGE_SIZE = 1000;
const MAX_HISTORY_BYTES = (isSmallHost() ? 2 : 8) * 1024 * 1024;
const EVENT_OVERHEAD_BYTES = 256;
// Watchers that keep up read an event within this many more. After that, only its bytes are kept.
const RECENT_EVENTS = 128;

/** One event of the history, which is a chain: finding the first of a Set takes as long as it has had deletions. */
interface Remembered {
  collection: Collection;
  revision: number;
  bytes: number;
  next: Remembered | undefined;
}

/** The objects of the API, fed by one ordered watch of the store and never by the write path. */
export class WatchCache {
  readonly #store: Store;
  readonly #onHistory: (bytes: number) => void;
  readonly #collections = new Map<string, Collection>();
  readonly #uncached: { collection: UncachedCollection; range: Required<KeyRange> }[] = [];
  readonly #recent: CacheEvent[] = [];
  readonly #waiters = new Set<{ revision: number; resolve: () => void }>();
  #oldest: Remembered | undefined;
  #newest: Remembered | undefined;
  #historyBytes = 0;
  #loadedRevision = 0;
  #revision = 0;

  /** `onHistory` is told how many bytes each change leaves for a compaction to remove. */
  constructor(store: Store, onHistory: (bytes: number) => void = () => {}) {
    this.#store = store;
    this.#onHistory = onHistory;
  }

  get revision(): number {
    return this.#revision;
  }

  /** The collection under `/registry/<prefix>/`. Ask for that of a built-in kind before `load`. */
  collectionAt(prefix: string, format: StoredFormat): Collection {
    let collection = this.#collections.get(prefix);
    if (collection === undefined) {
      collection = new Collection(format);
      collection.beginAt(this.#loadedRevision);
      this.#collections.set(prefix, collection);
    }
    return collection;
  }

  /** As `collectionAt`, for a resource whose objects are to stay out of memory. Ask once, before `load`. */
  uncachedAt(prefix: string, format: StoredFormat): UncachedCollection {
    const collection = new UncachedCollection(format);
    this.#collections.set(prefix, collection);
    this.#uncached.push({ collection, range: prefixRange(`${REGISTRY_PREFIX}${prefix}/`) });
    this.#uncached.sort((a, b) => (a.range.key < b.range.key ? -1 : 1));
    return collection;
  }

  async load(): Promise<void> {
    this.#beginAt(await this.#readAll((collection, entry) => collection.load(entry.key, entry)));
  }

  /** Follows the store until the signal aborts. It rejects if the store fails: a cache that stands still lies. */
  async follow(signal: AbortSignal): Promise<void> {
    for (let isBehind = false; !signal.aborted; isBehind = true) {
      try {
        if (isBehind) await this.#reload();
        const request = { ...prefixRange(REGISTRY_PREFIX), fromRevision: this.#revision + 1, progress: true };
        for await (const batch of this.#store.watch(request, signal)) this.#apply(batch);
        return;
      } catch (error) {
        if (!isStoreError(error, "Compacted")) throw error;
      }
    }
  }

  /** Resolves once the cache holds every write that was acknowledged before this call. */
  async catchUp(signal: AbortSignal): Promise<void> {
    await this.reach(await this.#store.currentRevision(), signal);
  }

  async reach(revision: number, signal: AbortSignal): Promise<void> {
    if (this.#revision >= revision) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    const waiter = { revision, resolve };
    this.#waiters.add(waiter);
    try {
      await abortable(promise, signal);
    } finally {
      this.#waiters.delete(waiter);
    }
  }

  /** Resolves with the revision that it read at. */
  async #readAll(take: (collection: Collection, entry: Entry) => void): Promise<number> {
    const revision = await this.#store.currentRevision();
    const read = async (range: Required<KeyRange>): Promise<void> => {
      for (let more = true; more; ) {
        const page = await this.#store.range({ ...range, revision, limit: LOAD_PAGE_SIZE });
        for (const stored of page.entries) {
          const found = this.#locate(stored);
          if (found !== undefined) take(found.collection, found.entry);
          range.key = keyAfter(stored.key);
        }
        more = page.more;
      }
    };
    const rest = prefixRange(REGISTRY_PREFIX);
    for (const { collection, range } of this.#uncached) {
      await read({ key: rest.key, end: range.key });
      collection.count = (await this.#store.range({ ...range, revision, countOnly: true })).count ?? 0;
      rest.key = range.end;
    }
    await read(rest);
    return revision;
  }

  /**
   * For a server that was cut off while the others compacted. Listeners get the differences in one turn, and watchers,
   * whose history has a gap, a 410.
   */
  async #reload(): Promise<void> {
    const present = new Set<Entry | undefined>();
    const changed: { collection: Collection; entry: Entry }[] = [];
    const revision = await this.#readAll((collection, entry) => {
      const known = collection.get(entry.key);
      present.add(known);
      if (known?.revision !== entry.revision) changed.push({ collection, entry });
    });
    const cached = [...this.#collections.values()].filter((it) => !(it instanceof UncachedCollection));
    const gone = cached.flatMap((collection) =>
      collection.list().flatMap((entry) => (present.has(entry) ? [] : { collection, entry })),
    );
    changed.sort((a, b) => a.entry.revision - b.entry.revision);
    for (const { collection, entry } of changed) collection.apply(entry.key, entry, entry.revision);
    for (const { collection, entry } of gone) collection.apply(entry.key, undefined, revision);
    this.#beginAt(revision);
  }

  #beginAt(revision: number): void {
    for (const collection of this.#collections.values()) collection.beginAt(revision);
    this.#oldest = this.#newest = undefined;
    this.#historyBytes = 0;
    this.#loadedRevision = revision;
    this.#apply({ revision, events: [] });
  }

  #apply({ revision, events }: WatchBatch): void {
    for (const { kind, entry: stored } of events) {
      const found = this.#locate(stored);
      if (found === undefined) continue;
      const { collection, entry } = found;
      const current = kind === "put" ? entry : undefined;
      if (collection instanceof UncachedCollection) {
        const isCreation = stored.createRevision === entry.revision;
        this.#remember(collection, collection.pass(entry.key, current, entry.revision, isCreation), current);
      } else {
        const event = collection.apply(entry.key, current, entry.revision);
        this.#remember(collection, event, event.previous);
      }
    }
    this.#revision = revision;
    for (const waiter of this.#waiters) {
      if (waiter.revision <= revision) waiter.resolve();
    }
  }

  /** `kept` is the version that nothing but the history holds. */
  #remember(collection: Collection, event: CacheEvent, kept: Entry | undefined): void {
    const aged = this.#recent.push(event) > RECENT_EVENTS ? this.#recent.shift() : undefined;
    if (aged !== undefined) aged.derived = undefined;
    const bytes = (kept?.bytes.length ?? 0) + EVENT_OVERHEAD_BYTES;
    const newest = { collection, revision: event.revision, bytes, next: undefined };
    if (this.#newest !== undefined) this.#newest.next = newest;
    this.#newest = newest;
    this.#oldest ??= newest;
    this.#historyBytes += bytes;
    this.#onHistory(bytes);
    for (; this.#oldest !== undefined; this.#oldest = this.#oldest.next) {
      const oldest = this.#oldest;
      // What is not yet published stays, however large: no watcher has had a chance to read it.
      if (this.#historyBytes <= MAX_HISTORY_BYTES || oldest.revision > this.#revision) break;
      oldest.collection.forget(oldest.revision);
      this.#historyBytes -= oldest.bytes;
    }
  }

  // A collection's prefix is one segment, such as `pods`, or two, such as `services/specs` or `example.com/things`.
  #locate({ key: storeKey, modRevision, value }: KeyValue): { collection: Collection; entry: Entry } | undefined {
    const path = keyToText(storeKey).slice(REGISTRY_PREFIX.length);
    const first = path.indexOf("/");
    const root = path.slice(0, first);
    const slash = this.#collections.has(root) ? first : path.indexOf("/", first + 1);
    if (slash < 0) return undefined;
    const prefix = path.slice(0, slash);
    // Only a group has a dot. Custom objects are kept whether their definition has been read yet or not.
    const collection = root.includes(".") ? this.collectionAt(prefix, CUSTOM_FORMAT) : this.#collections.get(prefix);
    const stored = { key: path.slice(slash + 1), revision: modRevision, bytes: value };
    return collection && { collection, entry: new Entry(stored, collection.format) };
  }
}
