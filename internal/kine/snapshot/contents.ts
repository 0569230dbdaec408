import { keyAfter, UNBOUNDED } from "../keys.ts";
import { type KeyValue, type Lease, type LeaseId, NO_LEASE, type Store } from "../store.ts";

/** All that a store holds at one revision, wherever it is read from. */
export interface Contents {
  revision: number;
  /** Each call reads from the start. */
  pages(): AsyncIterable<Page>;
}

/** A lease comes once, and no later than the first entry that names it. */
export interface Page {
  leases: Lease[];
  entries: KeyValue[];
}

export interface Totals {
  keys: number;
  leases: number;
  /** Of the values. */
  bytes: number;
}

export const PAGE_ENTRIES = 128;
export const PAGE_BYTES = 1024 * 1024;

/** For a lease that has ended while its keys are still being copied. */
export const ENDED_TTL_SECONDS = 1;

/** The store as it is now. Writes go on meanwhile, and reading throws `Compacted` if a compaction overtakes it. */
export async function contentsOf(store: Store): Promise<Contents> {
  const revision = await store.currentRevision();
  return { revision, pages: () => readPages(store, revision) };
}

export function addTo(totals: Totals, { leases, entries }: Page): void {
  totals.leases += leases.length;
  totals.keys += entries.length;
  for (const { value } of entries) totals.bytes += value.length;
}

/** Reads all of it, which shows that it can be read. */
export async function totalsOf(contents: Contents, signal: AbortSignal): Promise<Totals> {
  const totals = { keys: 0, leases: 0, bytes: 0 };
  for await (const page of contents.pages()) {
    signal.throwIfAborted();
    addTo(totals, page);
  }
  return totals;
}

/** Gathers entries into pages, after the leases. */
export async function* inPages(leases: Lease[], entries: Iterable<KeyValue>): AsyncGenerator<Page> {
  const known = new Set([NO_LEASE, ...leases.map(({ id }) => id)]);
  let page: Page = { leases: [...leases], entries: [] };
  let bytes = 0;
  for (const entry of entries) {
    if (!known.has(entry.lease)) page.leases.push({ id: entry.lease, ttlSeconds: ENDED_TTL_SECONDS });
    known.add(entry.lease);
    page.entries.push(entry);
    bytes += entry.value.length;
    if (page.entries.length < PAGE_ENTRIES && bytes < PAGE_BYTES) continue;
    yield page;
    [page, bytes] = [{ leases: [], entries: [] }, 0];
  }
  yield page;
}

async function* readPages(store: Store, revision: number): AsyncGenerator<Page> {
  const known = new Set([NO_LEASE]);
  const describe = (ids: LeaseId[]): Promise<Lease[]> => {
    const unknown = [...new Set(ids).difference(known)];
    for (const id of unknown) known.add(id);
    return Promise.all(
      unknown.map(async (id) => ({
        id,
        ttlSeconds: (await store.leaseTimeToLive(id))?.ttlSeconds ?? ENDED_TTL_SECONDS,
      })),
    );
  };
  const ids = await store.listLeases();
  for (let at = 0; at < ids.length; at += PAGE_ENTRIES) {
    yield { leases: await describe(ids.slice(at, at + PAGE_ENTRIES)), entries: [] };
  }
  // A range is limited in keys alone, so large values make the next one shorter.
  for (let key = UNBOUNDED, limit = 8; ; ) {
    const { entries, more } = await store.range({ key, end: UNBOUNDED, revision, limit });
    yield { leases: await describe(entries.map(({ lease }) => lease)), entries };
    const last = entries.at(-1);
    if (!more || last === undefined) return;
    key = keyAfter(last.key);
    const bytes = entries.reduce((sum, { value }) => sum + value.length, 1);
    limit = Math.min(PAGE_ENTRIES, limit * 2, Math.ceil((limit * PAGE_BYTES) / bytes));
  }
}
