import { randomBytes } from "node:crypto";
import { type Lease, type LeaseRequest, NO_LEASE, StoreError } from "./store.ts";
import { validateInteger, validateLeaseId } from "./validate.ts";

// etcd's bounds, at its default election time-out.
const MIN_TTL_SECONDS = 2;
const MAX_TTL_SECONDS = 9_000_000_000;

/** The lease that a request asks for, with an ID chosen if it names none. */
export function leaseFor(request: LeaseRequest): Lease {
  if (request.ttlSeconds > MAX_TTL_SECONDS) {
    throw new StoreError("LeaseTtlTooLarge", `a lease lasts at most ${MAX_TTL_SECONDS} seconds`);
  }
  const { id: asked = NO_LEASE } = request;
  const id = asked === NO_LEASE ? (randomBytes(8).readBigUInt64BE() >> 1n) | 1n : asked;
  const ttlSeconds = Math.max(MIN_TTL_SECONDS, request.ttlSeconds);
  validateLeaseId(id);
  validateInteger("time to live", ttlSeconds);
  return { id, ttlSeconds };
}
