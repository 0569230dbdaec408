import { StoreError } from "../store.ts";

export function readOnlyError(): StoreError {
  return new StoreError("Unavailable", "the store was opened for reading alone");
}

/** Whoever has read from the store may hold what never happened, so it must not be followed any further. */
export function wentBackError(seenRevision: number, revision: number): StoreError {
  const problem = `the datastore went back from revision ${seenRevision} to ${revision}, as after a restore`;
  return new StoreError("Unavailable", `${problem}: restart every server and agent`);
}

export const RECONNECT_BACKOFF = { initialMs: 100, maxMs: 2000 };
