import { compareBytes } from "../../../api/json.ts";
import type { Entry } from "./entry.ts";
import type { StoredFormat } from "./stored-format.ts";

/** One write. A creation has no `previous` and a deletion no `current`. */
export interface CacheEvent {
  readonly revision: number;
  readonly previous: Entry | undefined;
  readonly current: Entry | undefined;
  /** While it is recent: what watchers have derived from it, such as its encodings, so that each is made once. */
  derived: Map<string, unknown> | undefined;
}

/** The objects of one stored resource, and its recent writes. */
export class Collection {
  readonly format: StoredFormat;
  readonly #byNamespace = new Map<string, Map<string, Entry>>();
  readonly #listeners = new Set<(event: CacheEvent) => void>();
  #history: CacheEvent[] = [];
  #firstKept = 0;
  #historyStart = 0;

  constructor(format: StoredFormat) {
    this.format = format;
  }

  get size(): number {
    return this.#byNamespace.values().reduce((sum, entries) => sum + entries.size, 0);
  }

  /** Every write after this revision is in the history. */
  get historyStart(): number {
    return this.#historyStart;
  }

  get(key: string): Entry | undefined {
    return this.#byNamespace.get(namespaceOf(key))?.get(key);
  }

  /** In the store's order. An empty namespace means all. */
  list(namespace = ""): Entry[] {
    const groups = namespace === "" ? [...this.#byNamespace.values()] : [this.#byNamespace.get(namespace)];
    return groups.flatMap((entries) => [...(entries?.values() ?? [])]).sort((a, b) => compareBytes(a.key, b.key));
  }

  /** The next writes after this revision, at most `limit` of them. */
  eventsAfter(revision: number, limit: number): CacheEvent[] {
    let low = this.#firstKept;
    let high = this.#history.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#history[middle]?.revision ?? 0) <= revision) low = middle + 1;
      else high = middle;
    }
    // The expiry of a lease deletes many objects in one revision, and a watcher's place is a revision.
    let end = Math.min(low + limit, this.#history.length);
    while (end > low && this.#history[end]?.revision === this.#history[end - 1]?.revision) end++;
    return this.#history.slice(low, end);
  }

  /** Calls back within the write's own turn, before anyone is told that it succeeded. */
  listen(listener: (event: CacheEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Sets or removes an object, and tells the listeners. */
  apply(key: string, current: Entry | undefined, revision: number): CacheEvent {
    const event = { revision, previous: this.get(key), current, derived: new Map() };
    this.load(key, current);
    this.#history.push(event);
    for (const listener of this.#listeners) listener(event);
    return event;
  }

  /** Sets or removes an object, with no event. */
  load(key: string, entry: Entry | undefined): void {
    const namespace = namespaceOf(key);
    const entries = this.#byNamespace.get(namespace) ?? new Map<string, Entry>();
    if (entry === undefined) entries.delete(key);
    else entries.set(key, entry);
    if (entries.size === 0) this.#byNamespace.delete(namespace);
    else this.#byNamespace.set(namespace, entries);
  }

  /** Drops the history up to and including this revision. */
  forget(revision: number): void {
    this.#historyStart = revision;
    while ((this.#history[this.#firstKept]?.revision ?? Infinity) <= revision) this.#firstKept++;
    // Copying only now and then keeps this cheap, and the dropped events that linger are few.
    if (this.#firstKept * 8 >= this.#history.length) {
      this.#history = this.#history.slice(this.#firstKept);
      this.#firstKept = 0;
    }
  }
}

function namespaceOf(key: string): string {
  return key.slice(0, Math.max(0, key.indexOf("/")));
}
