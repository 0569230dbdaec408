import { type Key, keyToBytes } from "../keys.ts";
import { type KeyValue, type Lease, type LeaseId, NO_LEASE, StoreError } from "../store.ts";
import type { Connection } from "./connection.ts";

export interface StoredLease extends Lease {
  /** The index of the command that granted it, which tells it from a later lease with the same ID. */
  grantedIndex: number;
}

export function readLeases(connection: Connection): StoredLease[] {
  return connection
    .rows<[bigint, bigint, bigint]>("SELECT id, ttl_seconds, granted_index FROM leases")
    .map(([id, ttlSeconds, index]) => ({ id, ttlSeconds: Number(ttlSeconds), grantedIndex: Number(index) }));
}

/** Returns the index that granted the lease, and throws if there is no such lease. */
export function requireLease(connection: Connection, id: LeaseId): number {
  const grantedIndex = connection.number("SELECT granted_index FROM leases WHERE id = ?", id);
  if (grantedIndex === undefined) throw leaseNotFoundError(id);
  return grantedIndex;
}

export function leaseNotFoundError(id: LeaseId): StoreError {
  return new StoreError("LeaseNotFound", `there is no lease ${id.toString(16)}`);
}

export function insertLease(connection: Connection, { id, ttlSeconds, grantedIndex }: StoredLease): void {
  const insert = "INSERT INTO leases (id, ttl_seconds, granted_index) VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
  if (connection.run(insert, id, ttlSeconds, grantedIndex) === 0) {
    throw new StoreError("LeaseExists", `there is already a lease ${id.toString(16)}`);
  }
}

export function deleteLease(connection: Connection, id: LeaseId): void {
  connection.run("DELETE FROM leases WHERE id = ?", id);
}

export function readLeaseKeys(connection: Connection, id: LeaseId): Key[] {
  return connection
    .rows<[Buffer]>("SELECT key FROM lease_keys WHERE lease = ? ORDER BY key", id)
    .map(([key]) => key.toString("latin1"));
}

/** Moves a key from the lease that it had to the one that its new entry names. */
export function moveLeaseKey(connection: Connection, from: LeaseId, { key, lease: to }: KeyValue): void {
  if (from === to) return;
  if (from !== NO_LEASE) connection.run("DELETE FROM lease_keys WHERE lease = ? AND key = ?", from, keyToBytes(key));
  if (to !== NO_LEASE) connection.run("INSERT INTO lease_keys (lease, key) VALUES (?, ?)", to, keyToBytes(key));
}
