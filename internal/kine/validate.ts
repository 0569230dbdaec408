import { type Key, type KeyRange, rangeContains } from "./keys.ts";
import { type LeaseId, type Operation, type RangeRequest, StoreError, type Transaction } from "./store.ts";

/** What a transaction may write, in either branch. */
export interface Writes {
  puts: Set<Key>;
  deletes: KeyRange[];
}

/** Refuses a transaction that is wrong whatever the store holds, even in the branch that would not run. */
export function validateTransaction({ compare = [], success = [], failure = [] }: Transaction): Writes {
  for (const range of compare) validateKeys(range);
  const [first, second] = [validateBranch(success), validateBranch(failure)];
  return { puts: first.puts.union(second.puts), deletes: [...first.deletes, ...second.deletes] };
}

export function validateRange(request: RangeRequest): void {
  validateKeys(request);
  validateInteger("revision", request.revision ?? 0);
  validateInteger("limit", request.limit ?? 0);
}

export function validateKeys({ key, end }: KeyRange): void {
  if (key === "") throw new StoreError("EmptyKey", "a key must not be empty");
  // A wider character would lose its high byte, and so name another key.
  if (end === "" || /[\u0100-\uffff]/.test(key + (end ?? ""))) {
    throw new StoreError("InvalidArgument", "a key or a range's end must be bytes, one or more: see keyFromText");
  }
}

export function validateInteger(name: string, value: number): void {
  if (!Number.isSafeInteger(value)) throw new StoreError("InvalidArgument", `the ${name} ${value} is not an integer`);
}

export function validateLeaseId(id: LeaseId): void {
  if (BigInt.asIntN(64, id) !== id) throw new StoreError("InvalidArgument", `the lease ID ${id} exceeds 64 bits`);
}

/** A request may name any revision from the compacted one to the current. */
export function validateRevision(revision: number, kept: { revision: number; compactedRevision: number }): void {
  if (revision < kept.compactedRevision) throw compactedError(revision, kept.compactedRevision);
  if (revision > kept.revision) {
    throw new StoreError("FutureRevision", `revision ${revision} is ahead of the store, which is at ${kept.revision}`);
  }
}

export function compactedError(revision: number, compactedRevision: number): StoreError {
  const message = `revision ${revision} has been compacted: history starts at ${compactedRevision}`;
  return new StoreError("Compacted", message, { compactedRevision });
}

function validateBranch(operations: Operation[]): Writes {
  const all: Writes = { puts: new Set(), deletes: [] };
  for (const { puts, deletes } of operations.map(validateOperation)) {
    if (!puts.isDisjointFrom(all.puts) || anyDeleted(puts, all.deletes) || anyDeleted(all.puts, deletes)) {
      throw new StoreError("DuplicateKey", "a transaction must not write a key twice");
    }
    for (const key of puts) all.puts.add(key);
    all.deletes.push(...deletes);
  }
  return all;
}

function anyDeleted(keys: Set<Key>, deletes: KeyRange[]): boolean {
  return deletes.some((range) => keys.values().some((key) => rangeContains(range, key)));
}

function validateOperation(operation: Operation): Writes {
  switch (operation.kind) {
    case "put":
      validateKeys(operation);
      if (typeof operation.lease === "bigint") validateLeaseId(operation.lease);
      return { puts: new Set([operation.key]), deletes: [] };
    case "delete":
      validateKeys(operation);
      return { puts: new Set(), deletes: [operation] };
    case "range":
      validateRange(operation);
      return { puts: new Set(), deletes: [] };
    case "transaction":
      return validateTransaction(operation);
  }
}
