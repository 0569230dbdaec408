import { GrpcError } from "../../grpc/error.ts";
import type * as etcd from "../../grpc/generated/etcd.ts";
import type { Init } from "../../grpc/schema.ts";
import type { Handlers } from "../../grpc/server.ts";
import { etcdError } from "../remote/etcd-errors.ts";
import type { BranchResult, Compare, Operation, OperationResult, Transaction } from "../store.ts";
import { type Context, toNumber } from "./context.ts";
import { entryMessage, planRange, rangeResponse, toKeyRange } from "./range.ts";

/** etcd's default. A nested transaction has what those around it leave. */
const MAX_OPERATIONS = 128;

const OPERATORS = { EQUAL: "=", NOT_EQUAL: "!=", LESS: "<", GREATER: ">" } as const;

export function kvHandlers(context: Context): Handlers<etcd.KV> {
  const { backend } = context;
  const transact = async (request: etcd.TxnRequest): Promise<Init<etcd.TxnResponse>> => {
    const result = await backend.transact(toTransaction(request, MAX_OPERATIONS));
    const progress = { revision: result.revision - (changesAny(result) ? 1 : 0), last: result.revision };
    return { ...branchResponse(request, result, progress), header: context.header(result.revision) };
  };
  const alone = async (operation: etcd.RequestOp) => {
    const { header, responses } = await transact({ compare: [], success: [operation], failure: [] });
    return { header, ...responses?.[0] };
  };
  return {
    range: context.handler(async (request) => {
      const result = await backend.range(planRange(request));
      return { ...rangeResponse(request, result), header: context.header(result.revision) };
    }),
    put: context.handler(async (requestPut) => {
      const { header, responsePut } = await alone({ requestPut });
      return { ...responsePut, header };
    }),
    deleteRange: context.handler(async (requestDeleteRange) => {
      const { header, responseDeleteRange } = await alone({ requestDeleteRange });
      return { ...responseDeleteRange, header };
    }),
    txn: context.handler(transact),
    compact: context.handler(async ({ revision }) => {
      await backend.compact(toNumber(revision));
      return { header: await context.currentHeader() };
    }),
  };
}

function toTransaction({ compare, success, failure }: etcd.TxnRequest, allowance: number): Transaction {
  const left = allowance - Math.max(compare.length, success.length, failure.length);
  if (left < 0) throw etcdError("TooManyOperations");
  return {
    compare: compare.map(toCompare),
    success: success.map((operation) => toOperation(operation, left)),
    failure: failure.map((operation) => toOperation(operation, left)),
  };
}

function toCompare(compare: etcd.Compare): Compare {
  if (compare.key.length === 0) throw etcdError("EmptyKey");
  const common = { ...toKeyRange(compare), operator: OPERATORS[compare.result] };
  const { version = 0n, createRevision = 0n, modRevision = 0n, value = Buffer.alloc(0), lease = 0n } = compare;
  switch (common.operator && compare.target) {
    case "VERSION":
      return { ...common, target: "version", operand: toNumber(version) };
    case "CREATE":
      return { ...common, target: "createRevision", operand: toNumber(createRevision) };
    case "MOD":
      return { ...common, target: "modRevision", operand: toNumber(modRevision) };
    case "VALUE":
      return { ...common, target: "value", operand: value };
    case "LEASE":
      return { ...common, target: "lease", operand: lease };
    default:
      throw new GrpcError("InvalidArgument", "etcdserver: a compare has an unknown target or result");
  }
}

function toOperation(operation: etcd.RequestOp, allowance: number): Operation {
  const { requestRange: range, requestPut: put, requestDeleteRange: removal, requestTxn: nested } = operation;
  if (range) return { kind: "range", ...planRange(range) };
  if (nested) return { kind: "transaction", ...toTransaction(nested, allowance) };
  if ((removal ?? put)?.key.length === 0) throw etcdError("EmptyKey");
  if (removal) return { kind: "delete", ...toKeyRange(removal), previous: removal.prevKv };
  // That is etcd's answer to an operation of no kind.
  if (put === undefined) throw etcdError("KeyNotFound");
  if (put.ignoreValue && put.value.length > 0) throw etcdError("ValueProvided");
  if (put.ignoreLease && put.lease !== 0n) throw etcdError("LeaseProvided");
  return {
    kind: "put",
    key: put.key.toString("latin1"),
    // A copy, since a view would take the whole buffer that it was read into to the writer's thread.
    value: put.ignoreValue ? "keep" : new Uint8Array(put.value),
    lease: put.ignoreLease ? "keep" : put.lease,
    previous: put.prevKv,
  };
}

/** Each operation is answered with the revision before the transaction, until one has changed a key. */
interface Progress {
  revision: number;
  last: number;
}

function changesAny({ results }: BranchResult): boolean {
  return results.some((result) => (result.kind === "transaction" ? changesAny(result) : isChange(result)));
}

function isChange(result: OperationResult): boolean {
  return result.kind === "put" || (result.kind === "delete" && result.deleted > 0);
}

function branchResponse(request: etcd.TxnRequest, branch: BranchResult, progress: Progress): Init<etcd.TxnResponse> {
  const operations = branch.succeeded ? request.success : request.failure;
  const responses = branch.results.map((result, index) => operationResponse(operations[index] ?? {}, result, progress));
  return { header: {}, succeeded: branch.succeeded, responses };
}

function operationResponse(
  operation: etcd.RequestOp,
  result: OperationResult,
  progress: Progress,
): Init<etcd.ResponseOp> {
  if (isChange(result)) progress.revision = progress.last;
  const header = { revision: progress.revision };
  switch (result.kind) {
    case "put":
      return { responsePut: { header, prevKv: result.previous && entryMessage(result.previous) } };
    case "delete":
      return { responseDeleteRange: { header, deleted: result.deleted, prevKvs: result.previous?.map(entryMessage) } };
    case "range":
      return { responseRange: operation.requestRange && { header, ...rangeResponse(operation.requestRange, result) } };
    case "transaction":
      return { responseTxn: operation.requestTxn && branchResponse(operation.requestTxn, result, progress) };
  }
}
