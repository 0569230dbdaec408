import { GrpcError } from "../../grpc/error.ts";
import type { StoreErrorCode } from "../store.ts";

/** etcd's refusals. Its clients know each by its text. */
const REFUSALS = {
  Compacted: ["OutOfRange", "mvcc: required revision has been compacted"],
  FutureRevision: ["OutOfRange", "mvcc: required revision is a future revision"],
  EmptyKey: ["InvalidArgument", "key is not provided"],
  DuplicateKey: ["InvalidArgument", "duplicate key given in txn request"],
  KeyNotFound: ["InvalidArgument", "key not found"],
  LeaseNotFound: ["NotFound", "requested lease not found"],
  LeaseExists: ["FailedPrecondition", "lease already exists"],
  LeaseTtlTooLarge: ["OutOfRange", "too large lease TTL"],
  NoSpace: ["ResourceExhausted", "mvcc: database space exceeded"],
  ValueProvided: ["InvalidArgument", "value is provided"],
  LeaseProvided: ["InvalidArgument", "lease is provided"],
  TooManyOperations: ["InvalidArgument", "too many operations in txn request"],
  InvalidSort: ["InvalidArgument", "invalid sort option"],
  RequestTooLarge: ["InvalidArgument", "request is too large"],
  TooManyRequests: ["ResourceExhausted", "too many requests"],
  NoLeader: ["Unavailable", "no leader"],
} as const;

export type EtcdRefusal = keyof typeof REFUSALS;

export const SHARED_REFUSALS = [
  ...["Compacted", "FutureRevision", "EmptyKey", "DuplicateKey", "KeyNotFound"],
  ...["LeaseNotFound", "LeaseExists", "LeaseTtlTooLarge", "NoSpace"],
] as (EtcdRefusal & StoreErrorCode)[];

export function etcdError(refusal: EtcdRefusal): GrpcError {
  const [code, text] = REFUSALS[refusal];
  return new GrpcError(code, `etcdserver: ${text}`);
}

export function isEtcdError(error: unknown, refusal: EtcdRefusal): boolean {
  return error instanceof GrpcError && error.details === `etcdserver: ${REFUSALS[refusal][1]}`;
}
