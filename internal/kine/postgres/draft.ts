import type { Key } from "../keys.ts";
import type { KeyValue, LeaseId, RangeRequest, RangeResult } from "../store.ts";
import type { Query } from "./database.ts";
import type { Position } from "./format.ts";
import { appendChanges, type Change, DELETED, readKeys, readLeaseKeys, readRange } from "./history.ts";

const MAX_UNSENT_BYTES = 4 * 1024 * 1024;
const MAX_UNSENT_CHANGES = 1000;

/**
 * The store within one SQL transaction. Single keys are read ahead together and changes are sent together, so that a
 * group of ordinary writes holds the lock for a few round trips, however large it is.
 */
export class Draft {
  readonly query: Query;
  readonly position: Position;
  readonly #entries = new Map<Key, KeyValue | undefined>();
  /** Whether each lease that has come up exists. */
  readonly leases = new Map<LeaseId, boolean>();
  #unsent: Change[] = [];
  #unsentBytes = 0;
  #changeCount = 0;

  constructor(query: Query, position: Position) {
    this.query = query;
    this.position = { ...position };
  }

  /** Must come first, and name every key whose value will be needed as such. */
  async readAhead(wanted: Map<Key, boolean>): Promise<void> {
    if (wanted.size === 0) return;
    for (const key of wanted.keys()) this.#entries.set(key, undefined);
    for (const entry of await readKeys(this.query, wanted)) this.#entries.set(entry.key, entry);
  }

  /** Of a key that was read ahead. */
  entry(key: Key): KeyValue | undefined {
    return this.#entries.get(key);
  }

  async range(request: RangeRequest): Promise<Omit<RangeResult, "revision">> {
    const { key, end, revision = 0, keysOnly, countOnly, count } = request;
    if (end !== undefined || revision > 0 || !this.#entries.has(key)) {
      await this.send();
      return readRange(this.query, request, revision > 0 ? revision : undefined);
    }
    const entry = this.#entries.get(key);
    const entries = entry === undefined || countOnly ? [] : [keysOnly ? { ...entry, value: Buffer.alloc(0) } : entry];
    return { entries, more: false, ...((count || countOnly) && { count: entry === undefined ? 0 : 1 }) };
  }

  async hasLease(id: LeaseId): Promise<boolean> {
    if (!this.leases.has(id)) {
      this.leases.set(id, (await this.query("SELECT 1 FROM proa_leases WHERE id = $1", id)).length > 0);
    }
    return this.leases.get(id) === true;
  }

  async leaseKeys(id: LeaseId): Promise<Key[]> {
    await this.send();
    return readLeaseKeys(this.query, id);
  }

  async change(entry: KeyValue): Promise<void> {
    this.position.revision = entry.modRevision;
    this.#entries.set(entry.key, entry.version === DELETED ? undefined : entry);
    this.#unsent.push({ entry, place: this.#changeCount++ });
    this.#unsentBytes += entry.value.length;
    if (this.#unsentBytes >= MAX_UNSENT_BYTES || this.#unsent.length >= MAX_UNSENT_CHANGES) await this.send();
  }

  async send(): Promise<void> {
    if (this.#unsent.length > 0) await appendChanges(this.query, this.#unsent);
    this.#unsent = [];
    this.#unsentBytes = 0;
  }
}
