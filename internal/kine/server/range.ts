import type * as etcd from "../../grpc/generated/etcd.ts";
import type { Init } from "../../grpc/schema.ts";
import { type KeyRange, keyToBytes } from "../keys.ts";
import { etcdError } from "../remote/etcd-errors.ts";
import type { KeyValue, RangeRequest, RangeResult } from "../store.ts";
import { toNumber } from "./context.ts";

const ORDERS: Record<etcd.RangeRequestSortTarget, (left: KeyValue, right: KeyValue) => number> = {
  KEY: (left, right) => (left.key < right.key ? -1 : 1),
  VERSION: (left, right) => left.version - right.version,
  CREATE: (left, right) => left.createRevision - right.createRevision,
  MOD: (left, right) => left.modRevision - right.modRevision,
  VALUE: (left, right) => Buffer.compare(left.value, right.value),
};

export function toKeyRange({ key, rangeEnd }: { key: Buffer; rangeEnd: Buffer }): KeyRange {
  return { key: key.toString("latin1"), ...(rangeEnd.length > 0 && { end: rangeEnd.toString("latin1") }) };
}

/** What to read from the store, which neither sorts nor filters. */
export function planRange(request: etcd.RangeRequest): RangeRequest {
  const { sortOrder, sortTarget, countOnly } = request;
  if (request.key.length === 0) throw etcdError("EmptyKey");
  if (!Object.hasOwn(ORDERS, sortTarget) || !["NONE", "ASCEND", "DESCEND"].includes(sortOrder))
    throw etcdError("InvalidSort");
  const isFiltered =
    request.minModRevision || request.maxModRevision || request.minCreateRevision || request.maxCreateRevision;
  const needsAll = isFiltered || sortOrder === "DESCEND" || (sortOrder === "ASCEND" && sortTarget !== "KEY");
  // With a target but no order, etcd sorts only what it has read: one key more than the limit.
  const limit = needsAll || request.limit <= 0n ? 0 : toNumber(request.limit) + 1;
  const keysOnly = request.keysOnly && sortTarget !== "VALUE";
  return { ...toKeyRange(request), revision: toNumber(request.revision), limit, keysOnly, count: true, countOnly };
}

export function rangeResponse(request: etcd.RangeRequest, { entries, count }: RangeResult): Init<etcd.RangeResponse> {
  const { sortOrder, sortTarget, keysOnly } = request;
  const kept = entries.filter(
    ({ modRevision, createRevision }) =>
      isWithin(modRevision, request.minModRevision, request.maxModRevision) &&
      isWithin(createRevision, request.minCreateRevision, request.maxCreateRevision),
  );
  if (sortOrder === "DESCEND") kept.sort((left, right) => ORDERS[sortTarget](right, left));
  else if (sortTarget !== "KEY") kept.sort(ORDERS[sortTarget]);
  const more = request.limit > 0n && kept.length > request.limit;
  const shown = more ? kept.slice(0, Number(request.limit)) : kept;
  return {
    kvs: shown.map((entry) => ({ ...entryMessage(entry), ...(keysOnly && { value: undefined }) })),
    more,
    count,
  };
}

export function entryMessage(entry: KeyValue): Init<etcd.KeyValue> {
  return { ...entry, key: keyToBytes(entry.key) };
}

function isWithin(revision: number, least: bigint, most: bigint): boolean {
  return revision >= least && (most === 0n || revision <= most);
}
