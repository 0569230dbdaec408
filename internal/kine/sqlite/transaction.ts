import {
  type BranchResult,
  type Compare,
  type DeleteRequest,
  type KeyValue,
  NO_LEASE,
  type Operation,
  type OperationResult,
  type PutRequest,
  type RangeRequest,
  StoreError,
  type Transaction,
  type TransactionResult,
} from "../store.ts";
import { validateRevision } from "../validate.ts";
import type { Connection } from "./connection.ts";
import type { Position } from "./format.ts";
import { appendEntry, DELETED, type Overlay, readEntry, readRangeAtOnce } from "./history.ts";
import { moveLeaseKey, requireLease } from "./leases.ts";

interface Run {
  connection: Connection;
  before: Position;
  /** What operations see: the revision before until the first change, and the next one from then on. */
  revision: number;
  overlay: Overlay | undefined;
}

const ABSENT = { value: new Uint8Array(), createRevision: 0, modRevision: 0, version: DELETED, lease: NO_LEASE };

/** Runs a valid transaction. If it throws, the caller must roll back what it wrote. Only one that reads has an overlay. */
export function runTransaction(
  connection: Connection,
  before: Position,
  transaction: Transaction,
  overlay?: Overlay,
): TransactionResult {
  const run = { connection, before, revision: before.revision, overlay };
  const result = runBranch(run, transaction);
  return { ...result, revision: run.revision };
}

function runBranch(run: Run, { compare = [], success = [], failure = [] }: Transaction): BranchResult {
  const succeeded = compare.every((condition) => holds(run, condition));
  return { succeeded, results: (succeeded ? success : failure).map((operation) => runOperation(run, operation)) };
}

function holds({ connection, before, overlay }: Run, compare: Compare): boolean {
  const { key, end, target } = compare;
  const { entries } = readRangeAtOnce(connection, { key, end, keysOnly: target !== "value" }, before.revision, overlay);
  if (entries.length === 0) return target !== "value" && holdsFor(ABSENT, compare);
  return entries.every((entry) => holdsFor(entry, compare));
}

function holdsFor(entry: Omit<KeyValue, "key">, compare: Compare): boolean {
  const [left, right] =
    compare.target === "value"
      ? [Buffer.compare(entry.value, compare.operand), 0]
      : [entry[compare.target], compare.operand];
  if (compare.operator === "<") return left < right;
  if (compare.operator === ">") return left > right;
  return (left === right) === (compare.operator === "=");
}

function runOperation(run: Run, operation: Operation): OperationResult {
  switch (operation.kind) {
    case "put":
      return put(run, operation);
    case "delete":
      return deleteRange(run, operation);
    case "range":
      return range(run, operation);
    case "transaction":
      return { kind: "transaction", ...runBranch(run, operation) };
  }
}

function put(run: Run, { key, value, lease = NO_LEASE, previous = false }: PutRequest): OperationResult {
  const old = readEntry(run.connection, key, { revision: run.revision, values: previous || value === "keep" });
  if (old === undefined && (value === "keep" || lease === "keep")) {
    throw new StoreError("KeyNotFound", "cannot keep the value or lease of a key that does not exist");
  }
  if (lease !== "keep" && lease !== NO_LEASE) requireLease(run.connection, lease);
  const base = old ?? { ...ABSENT, createRevision: run.before.revision + 1 };
  write(run, base, {
    key,
    value: value === "keep" ? base.value : value,
    lease: lease === "keep" ? base.lease : lease,
    createRevision: base.createRevision,
    version: base.version + 1,
  });
  return { kind: "put", ...(previous && old && { previous: old }) };
}

function deleteRange(run: Run, { key, end, previous = false }: DeleteRequest): OperationResult {
  const { entries } = readRangeAtOnce(run.connection, { key, end, keysOnly: !previous }, run.revision);
  for (const old of entries) write(run, old, { ...ABSENT, key: old.key });
  return { kind: "delete", deleted: entries.length, ...(previous && { previous: entries }) };
}

function range({ connection, before, revision, overlay }: Run, request: RangeRequest): OperationResult {
  const { revision: asked = 0 } = request;
  if (asked > 0) validateRevision(asked, before);
  return { kind: "range", revision, ...readRangeAtOnce(connection, request, asked > 0 ? asked : revision, overlay) };
}

function write(run: Run, old: Pick<KeyValue, "lease">, change: Omit<KeyValue, "modRevision">): void {
  run.revision = run.before.revision + 1;
  const entry = { ...change, modRevision: run.revision };
  appendEntry(run.connection, entry);
  moveLeaseKey(run.connection, old.lease, entry);
}
