import type { Key, KeyRange } from "./keys.ts";

/**
 * etcd's data model, which every backend keeps: byte keys in byte order, and one global revision that starts at 1
 * and rises by one with each transaction that changes a key. Nothing but a heartbeat shows in any answer
 * before it is on disk. Calls fail with a `StoreError`.
 */
export interface Store {
  /** The revision of the last acknowledged write, or a later one. */
  currentRevision(): Promise<number>;
  range(request: RangeRequest): Promise<RangeResult>;
  /**
   * Transactions submitted in one turn of the event loop are applied in that order and share one disk commit.
   * Each still has its own revision, and fails alone. One without any put or delete is a read, and waits for none.
   */
  transact(transaction: Transaction): Promise<TransactionResult>;
  /**
   * Yields every change in revision order, and ends when the signal aborts. The watch begins at this call.
   * It throws `Compacted` when the changes that it needs next are gone. A slow reader costs no more than a bounded
   * buffer: its watch falls behind, and catches up from history.
   */
  watch(request: WatchRequest, signal: AbortSignal): AsyncIterable<WatchBatch>;
  /** Forgets history: reads and watches at this revision still work, and earlier ones throw `Compacted`. */
  compact(revision: number): Promise<void>;

  grantLease(request: LeaseRequest): Promise<Lease>;
  /** Deletes the lease and its keys in one revision, as its expiry does. */
  revokeLease(id: LeaseId): Promise<void>;
  /** Starts the lease's time again. */
  keepLeaseAlive(id: LeaseId): Promise<Lease>;
  /** Resolves to undefined for a lease that has ended or never was. */
  leaseTimeToLive(id: LeaseId, options?: { keys?: boolean }): Promise<LeaseStatus | undefined>;
  listLeases(): Promise<LeaseId[]>;
}

/** A signed 64-bit number. */
export type LeaseId = bigint;
export const NO_LEASE: LeaseId = 0n;

export interface KeyValue {
  key: Key;
  /** Shared between readers: never change it. */
  value: Uint8Array;
  createRevision: number;
  modRevision: number;
  /** 1 at creation, and one more with each put. */
  version: number;
  lease: LeaseId;
}

export interface RangeRequest extends KeyRange {
  /** The current revision if absent or 0. */
  revision?: number;
  /** No limit if absent or 0. */
  limit?: number;
  /** Leaves each value empty. */
  keysOnly?: boolean;
  /** Also counts all the keys in the range, whatever the limit. That costs a pass over them. */
  count?: boolean;
  /** Returns the count and no entries. */
  countOnly?: boolean;
}

export interface RangeResult {
  /** The store's revision at the time of the read, even when the request named an earlier one. */
  revision: number;
  /** In key order. */
  entries: KeyValue[];
  /** Whether the limit left keys out. */
  more: boolean;
  /** Present if it was asked for. */
  count?: number;
}

export interface Transaction {
  /** If all hold, `success` runs, and otherwise `failure`. Nested compares too see the state before any operation. */
  compare?: Compare[];
  success?: Operation[];
  failure?: Operation[];
  /** Marks one put under a compare of its key's `modRevision` as a write that a crash may undo. */
  isHeartbeat?: boolean;
}

/** Must hold for every key in the range. Without any key, numbers compare as 0 and a `value` compare fails. */
export type Compare = KeyRange & { operator: "=" | "!=" | "<" | ">" } & (
    | { target: "createRevision" | "modRevision" | "version"; operand: number }
    | { target: "value"; operand: Uint8Array }
    | { target: "lease"; operand: LeaseId }
  );

export type Operation =
  | ({ kind: "put" } & PutRequest)
  | ({ kind: "delete" } & DeleteRequest)
  | ({ kind: "range" } & RangeRequest)
  | ({ kind: "transaction" } & Transaction);

export interface PutRequest {
  key: Key;
  /** Must not change until the call settles. "keep" leaves the value as it is; the key must then exist. */
  value: Uint8Array | "keep";
  /** If absent, the key is attached to no lease. "keep" leaves it as it is; the key must then exist. */
  lease?: LeaseId | "keep";
  /** Returns what was replaced. */
  previous?: boolean;
}

export interface DeleteRequest extends KeyRange {
  /** Returns what was deleted. */
  previous?: boolean;
}

export interface BranchResult {
  succeeded: boolean;
  /** One for each operation of the branch that ran. */
  results: OperationResult[];
}

export interface TransactionResult extends BranchResult {
  /** The revision that the transaction made, or the current one if it changed nothing. */
  revision: number;
}

export type OperationResult =
  | { kind: "put"; previous?: KeyValue }
  | { kind: "delete"; deleted: number; previous?: KeyValue[] }
  | ({ kind: "range" } & RangeResult)
  | ({ kind: "transaction" } & BranchResult);

export interface WatchRequest extends KeyRange {
  /** The first revision to report. If absent or 0, the one after the current. */
  fromRevision?: number;
  /** Gives each event the entry that it replaced or deleted, unless that has been compacted. */
  previous?: boolean;
  /** Also yields a batch without events when the store moves on by changes outside the range. */
  progress?: boolean;
}

export interface WatchBatch {
  /** Every change up to this revision has now been yielded, and none after it. A revision is never split. */
  revision: number;
  events: WatchEvent[];
}

export interface WatchEvent {
  kind: "put" | "delete";
  /** For a delete only `key` and `modRevision` are set: the rest is empty or 0. */
  entry: KeyValue;
  previous?: KeyValue;
}

export interface LeaseRequest {
  /** Raised to the backend's minimum. A restart of the store starts it again. */
  ttlSeconds: number;
  /** The store chooses if absent or 0. */
  id?: LeaseId;
}

export interface Lease {
  id: LeaseId;
  ttlSeconds: number;
}

export interface LeaseStatus extends Lease {
  remainingSeconds: number;
  /** Present if it was asked for. */
  keys?: Key[];
}

export type StoreErrorCode =
  | "Compacted"
  | "FutureRevision"
  | "EmptyKey"
  /** A key that is not bytes, or a number that is not a whole one in range. */
  | "InvalidArgument"
  /** One transaction would write a key twice. */
  | "DuplicateKey"
  /** A put would keep part of a key that does not exist. */
  | "KeyNotFound"
  | "LeaseNotFound"
  | "LeaseExists"
  | "LeaseTtlTooLarge"
  /** The disk is full. Nothing was written, reads go on, and writes work again once there is room. */
  | "NoSpace"
  /** The store is closed or its disk failed. A write may or may not have happened. */
  | "Unavailable";

export class StoreError extends Error {
  override readonly name = "StoreError";
  readonly code: StoreErrorCode;
  /** With `Compacted`: the oldest revision that can still be read. */
  readonly compactedRevision: number | undefined;

  constructor(code: StoreErrorCode, message: string, options: { compactedRevision?: number; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    this.compactedRevision = options.compactedRevision;
  }
}

export function isStoreError(error: unknown, code: StoreErrorCode): error is StoreError {
  return error instanceof StoreError && error.code === code;
}
