import { compareBytes } from "../../../api/json.ts";
import type { Entry } from "./entry.ts";
import type { StoredFormat } from "./stored-format.ts";

/** One write. A creation has no `previous` and a deletion no `current`. */
export interface CacheEvent {
  readonly revision: number;
  readonly previous: Entry | undefined;
  readonly current: Entry | undefined;
  /** Set in place of `previous` where only the store has that. */
  readonly unreadKey: string | undefined;
  /** While it is recent: what watchers have derived from it, such as its encodings, so that each is made once. */
  derived: Map<string, unknown> | undefined;
}

/** Narrows a listener to the writes before or after which an object has `value`. Those with one `id` read it alike. */
export interface Trigger {
  id: string;
  read(entry: Entry): string;
  value: string;
}

type Listener = (event: CacheEvent) => void;

/** The objects of one stored resource, and its recent writes. */
export class Collection {
  readonly format: StoredFormat;
  readonly #byNamespace = new Map<string, Map<string, Entry>>();
  /** The namespaces that have gained a key since they were last listed. */
  readonly #unsorted = new Set<string>();
  readonly #listeners = new Set<Listener>();
  readonly #triggered = new Map<string, { read: Trigger["read"]; byValue: Map<string, Set<Listener>> }>();
  #history: CacheEvent[] = [];
  #firstKept = 0;
  #historyStart = 0;
  #unbrokenSince = 0;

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

  /** Listeners have been told of every write after this revision. */
  get unbrokenSince(): number {
    return this.#unbrokenSince;
  }

  get(key: string): Entry | undefined {
    return this.#byNamespace.get(namespaceOf(key))?.get(key);
  }

  /** In the store's order. An empty namespace means all. */
  list(namespace = ""): Entry[] {
    if (namespace !== "") return this.#inOrder(namespace);
    const namespaces = [...this.#byNamespace.keys()].sort((a, b) => compareBytes(`${a}/`, `${b}/`));
    return namespaces.flatMap((each) => this.#inOrder(each));
  }

  /** The order is kept, so the next sort has only the new keys to place. */
  #inOrder(namespace: string): Entry[] {
    const entries = [...(this.#byNamespace.get(namespace)?.values() ?? [])];
    if (!this.#unsorted.delete(namespace)) return entries;
    entries.sort((a, b) => compareBytes(a.key, b.key));
    this.#byNamespace.set(namespace, new Map(entries.map((entry) => [entry.key, entry])));
    return entries;
  }

  /** The next writes after this revision and up to `last`, at most `limit` of them. */
  eventsAfter(revision: number, limit: number, last: number): CacheEvent[] {
    let low = this.#firstKept;
    let high = this.#history.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#history[middle]?.revision ?? 0) <= revision) low = middle + 1;
      else high = middle;
    }
    let end = low;
    while (end < low + limit && (this.#history[end]?.revision ?? Infinity) <= last) end++;
    // The expiry of a lease deletes many objects in one revision, and a watcher's place is a revision.
    while (end > low && this.#history[end]?.revision === this.#history[end - 1]?.revision) end++;
    return this.#history.slice(low, end);
  }

  /** Calls back within the write's own turn, before anyone is told that it succeeded. */
  listen(listener: Listener, trigger?: Trigger): () => void {
    if (trigger === undefined) {
      this.#listeners.add(listener);
      return () => this.#listeners.delete(listener);
    }
    const { id, read, value } = trigger;
    const { byValue } = this.#triggered.get(id) ?? { byValue: new Map<string, Set<Listener>>() };
    const listeners = byValue.get(value) ?? new Set();
    this.#triggered.set(id, { read, byValue: byValue.set(value, listeners.add(listener)) });
    return () => {
      if (!listeners.delete(listener) || listeners.size > 0) return;
      byValue.delete(value);
      if (byValue.size === 0) this.#triggered.delete(id);
    };
  }

  /** Sets or removes an object, and tells the listeners. */
  apply(key: string, current: Entry | undefined, revision: number): CacheEvent {
    const previous = this.get(key);
    this.load(key, current);
    return this.publish({ revision, previous, current, unreadKey: undefined, derived: new Map() });
  }

  protected publish(event: CacheEvent): CacheEvent {
    this.#history.push(event);
    for (const listener of this.#listeners) listener(event);
    for (const { read, byValue } of this.#triggered.values()) {
      for (const value of valuesIn(event, read) ?? byValue.keys()) {
        for (const listener of byValue.get(value) ?? []) listener(event);
      }
    }
    return event;
  }

  /** Sets or removes an object, with no event. */
  load(key: string, entry: Entry | undefined): void {
    const namespace = namespaceOf(key);
    const entries = this.#byNamespace.get(namespace) ?? new Map<string, Entry>();
    const { size } = entries;
    if (entry === undefined) entries.delete(key);
    else if (entries.set(key, entry).size > size) this.#unsorted.add(namespace);
    if (entries.size > 0) return void this.#byNamespace.set(namespace, entries);
    this.#byNamespace.delete(namespace);
    this.#unsorted.delete(namespace);
  }

  /** Starts again after a gap, in which writes may have gone unseen. */
  beginAt(revision: number): void {
    this.#unbrokenSince = revision;
    this.forget(revision);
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

/** Undefined where an object is unread or cannot be decoded. Each watcher then finds out for itself. */
function valuesIn({ previous, current, unreadKey }: CacheEvent, read: Trigger["read"]): string[] | undefined {
  if (unreadKey !== undefined) return undefined;
  try {
    const [before, after] = [previous && read(previous), current && read(current)];
    return [before, after === before ? undefined : after].filter((value) => value !== undefined);
  } catch {
    return undefined;
  }
}

export function namespaceOf(key: string): string {
  return key.slice(0, Math.max(0, key.indexOf("/")));
}
