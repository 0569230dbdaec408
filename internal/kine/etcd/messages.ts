import type * as etcd from "../../grpc/generated/etcd.ts";
import type { Init } from "../../grpc/schema.ts";
import { type KeyRange, keyToBytes } from "../keys.ts";
import {
  type BranchResult,
  type Compare,
  type KeyValue,
  type Operation,
  type OperationResult,
  type RangeRequest,
  type RangeResult,
  StoreError,
  type Transaction,
  type WatchEvent,
} from "../store.ts";

/** The Store's requests as etcd's, and etcd's answers as the Store's. */

const RESULTS = { "=": "EQUAL", "!=": "NOT_EQUAL", "<": "LESS", ">": "GREATER" } as const;
const TARGETS = {
  version: "VERSION",
  createRevision: "CREATE",
  modRevision: "MOD",
  value: "VALUE",
  lease: "LEASE",
} as const;

export function keysMessage({ key, end = "" }: KeyRange): { key: Buffer; rangeEnd: Buffer } {
  return { key: keyToBytes(key), rangeEnd: keyToBytes(end) };
}

export function rangeMessage(request: RangeRequest): Init<etcd.RangeRequest> {
  const { revision = 0, limit, keysOnly, countOnly } = request;
  return { ...keysMessage(request), revision: Math.max(0, revision), limit, keysOnly, countOnly };
}

export function transactionMessage({ compare = [], success = [], failure = [] }: Transaction): Init<etcd.TxnRequest> {
  return {
    compare: compare.map(compareMessage),
    success: success.map(operationMessage),
    failure: failure.map(operationMessage),
  };
}

function compareMessage(compare: Compare): Init<etcd.Compare> {
  const { operator, target, operand } = compare;
  return { ...keysMessage(compare), result: RESULTS[operator], target: TARGETS[target], [target]: operand };
}

function operationMessage(operation: Operation): Init<etcd.RequestOp> {
  switch (operation.kind) {
    case "put": {
      const { key, value, lease, previous } = operation;
      const kept = {
        ...(value === "keep" ? { ignoreValue: true } : { value }),
        ...(lease === "keep" ? { ignoreLease: true } : { lease }),
      };
      return { requestPut: { key: keyToBytes(key), prevKv: previous, ...kept } };
    }
    case "delete":
      return { requestDeleteRange: { ...keysMessage(operation), prevKv: operation.previous } };
    case "range":
      return { requestRange: rangeMessage(operation) };
    case "transaction":
      return { requestTxn: transactionMessage(operation) };
  }
}

export function revisionOf({ header }: { header?: etcd.ResponseHeader }): number {
  return Number(header?.revision ?? 0);
}

export function toRangeResult(request: RangeRequest, response: etcd.RangeResponse): RangeResult {
  const count = request.count || request.countOnly ? { count: Number(response.count) } : {};
  return { revision: revisionOf(response), entries: response.kvs.map(toEntry), more: response.more, ...count };
}

export function toBranchResult({ success = [], failure = [] }: Transaction, response: etcd.TxnResponse): BranchResult {
  const { succeeded, responses } = response;
  return { succeeded, results: (succeeded ? success : failure).map((each, index) => toResult(each, responses[index])) };
}

function toResult(operation: Operation, response: etcd.ResponseOp = {}): OperationResult {
  const { responsePut: put, responseDeleteRange: removal, responseRange: range, responseTxn: nested } = response;
  if (operation.kind === "put" && put) return { kind: "put", ...(put.prevKv && { previous: toEntry(put.prevKv) }) };
  if (operation.kind === "range" && range) return { kind: "range", ...toRangeResult(operation, range) };
  if (operation.kind === "transaction" && nested) return { kind: "transaction", ...toBranchResult(operation, nested) };
  if (operation.kind === "delete" && removal) {
    const previous = operation.previous && { previous: removal.prevKvs.map(toEntry) };
    return { kind: "delete", deleted: Number(removal.deleted), ...previous };
  }
  throw new StoreError("Unavailable", `the datastore gave no answer to a ${operation.kind}, as etcd would`);
}

export function toEvents({ events }: etcd.WatchResponse): WatchEvent[] {
  return events.flatMap(({ type, kv, prevKv }) =>
    kv
      ? [{ kind: type === "PUT" ? "put" : "delete", entry: toEntry(kv), ...(prevKv && { previous: toEntry(prevKv) }) }]
      : [],
  );
}

function toEntry({ key, value, createRevision, modRevision, version, lease }: etcd.KeyValue): KeyValue {
  return {
    key: key.toString("latin1"),
    // A copy, or one entry that is kept would keep the whole answer.
    value: Buffer.from(new Uint8Array(value).buffer),
    createRevision: Number(createRevision),
    modRevision: Number(modRevision),
    version: Number(version),
    lease,
  };
}
