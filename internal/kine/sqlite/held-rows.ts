import { type Key, type KeyRange, rangeContains } from "../keys.ts";
import type { KeyValue, WatchBatch } from "../store.ts";
import type { Connection } from "./connection.ts";
import { type ChangesRequest, type Overlay, readEntry } from "./history.ts";

const NO_VALUE = Buffer.alloc(0);

/** Rows of history that are in memory alone. Each changes a key that the database has, after all its rows there. */
export class HeldRows {
  /** In the order of revisions, as is each key's list. */
  #rows: KeyValue[] = [];
  #byKey = new Map<Key, KeyValue[]>();

  get size(): number {
    return this.#rows.length;
  }

  readonly overlay: Overlay = (stored, { revision, values }) => {
    const held = this.#byKey.get(stored.key)?.findLast(({ modRevision }) => modRevision <= revision);
    if (held === undefined || held.modRevision <= stored.modRevision) return stored;
    return values ? held : { ...held, value: NO_VALUE };
  };

  add(row: KeyValue): void {
    this.#rows.push(row);
    this.#byKey.set(row.key, [...(this.#byKey.get(row.key) ?? []), row]);
  }

  within(ranges: readonly KeyRange[]): KeyValue[] {
    const keysIn = (range: KeyRange): Key[] =>
      range.end === undefined ? [range.key] : [...this.#byKey.keys()].filter((key) => rangeContains(range, key));
    return [...new Set(ranges.flatMap(keysIn))].flatMap((key) => this.#byKey.get(key) ?? []);
  }

  remove(rows: readonly KeyValue[]): void {
    if (rows.length === 0) return;
    const removed = new Set(rows);
    this.#rows = this.#rows.filter((row) => !removed.has(row));
    this.#byKey = Map.groupBy(this.#rows, ({ key }) => key);
  }

  /** Drops those that a later one had replaced by this revision. */
  purge(revision: number): void {
    const replaced = (rows: KeyValue[]) => rows.filter(({ modRevision }) => modRevision <= revision).slice(0, -1);
    this.remove([...this.#byKey.values()].flatMap(replaced));
  }

  /** Adds their changes to a page of the database's. */
  merge(connection: Connection, request: ChangesRequest, batch: WatchBatch): WatchBatch {
    const first = this.#rows.findLastIndex(({ modRevision }) => modRevision < request.fromRevision) + 1;
    if (first === this.#rows.length) return batch;
    // A row is in both places from its commit until the writer's answer.
    const stored = new Set(batch.events.map(({ entry }) => entry.modRevision));
    const events = [...batch.events];
    for (const entry of this.#rows.slice(first)) {
      const { key, modRevision } = entry;
      if (modRevision > batch.revision || stored.has(modRevision) || !rangeContains(request, key)) continue;
      const before = { revision: modRevision - 1, values: true, overlay: this.overlay };
      const previous = modRevision > request.previousAfter ? readEntry(connection, key, before) : undefined;
      events.push({ kind: "put", entry, ...(previous && { previous }) });
    }
    return { ...batch, events: events.sort((a, b) => a.entry.modRevision - b.entry.modRevision) };
  }
}
