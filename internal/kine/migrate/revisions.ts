/**
 * A client that has seen a later revision than the store's would wait for it, and keep a stale cache meanwhile.
 * So whatever fills a store starts it past every revision that a client may have seen.
 */

// Nothing was lost in a move. This covers what a source still writes by itself, as when leases end.
const AFTER_MOVE = 1000;

// A restore does not know how far the lost store had come, nor whether an earlier restore had moved it on.
// The clock does, as long as no store makes more revisions a millisecond than this.
const REVISIONS_PER_MS = 100;
const EPOCH_MS = Date.UTC(2026, 0, 1);
const WITH_CLOCK = 1_000_000;
const WITHOUT_CLOCK = 1_000_000_000;

/** etcd has to be moved forward by one write for each revision. */
export const AFTER_RESTORE_BY_WRITES = 10_000;

export function planMovedRevision(sourceRevision: number): number {
  return sourceRevision + AFTER_MOVE;
}

/** `known` is the highest revision that the snapshot or the store that it replaces has. */
export function planRestoredRevision(known: number, nowMs: number): number {
  const byClock = Math.floor(nowMs - EPOCH_MS) * REVISIONS_PER_MS;
  return byClock > known ? Math.max(byClock, known + WITH_CLOCK) : known + WITHOUT_CLOCK;
}
