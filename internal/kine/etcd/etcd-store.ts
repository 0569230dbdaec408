import { setMaxListeners } from "node:events";
import type { Clock } from "../../clock/clock.ts";
import { GrpcError } from "../../grpc/error.ts";
import type { Logger } from "../../log/logger.ts";
import type { Backend, Maintenance } from "../backend.ts";
import { UNBOUNDED } from "../keys.ts";
import { leaseFor } from "../lease-request.ts";
import { readOnlyError } from "../remote/errors.ts";
import { closedError } from "../sqlite/failure.ts";
import { leaseNotFoundError } from "../sqlite/leases.ts";
import {
  isStoreError,
  type Lease,
  type LeaseId,
  type LeaseRequest,
  type LeaseStatus,
  type RangeRequest,
  type RangeResult,
  StoreError,
  type Transaction,
  type TransactionResult,
  type WatchBatch,
  type WatchRequest,
} from "../store.ts";
import { validateInteger, validateKeys, validateLeaseId, validateRange, validateTransaction } from "../validate.ts";
import { type Call, type Endpoint, Endpoints } from "./endpoints.ts";
import { maintenanceOf } from "./maintenance.ts";
import { rangeMessage, revisionOf, toBranchResult, toRangeResult, transactionMessage } from "./messages.ts";
import { EtcdWatch, type WatchContext } from "./watch.ts";
import { WriteOrder } from "./write-order.ts";

export interface EtcdParts {
  /** The store closes them. It starts with the first. */
  members: Endpoint[];
  readOnly: boolean;
  clock: Clock;
  log: Logger;
}

/** The Store as a client of etcd, which keeps the leases' time itself. */
export class EtcdStore implements Backend {
  readonly maintenance: Maintenance;
  readonly #context: WatchContext;
  readonly #readOnly: boolean;
  readonly #order = new WriteOrder();
  readonly #closing = new AbortController();
  #closed: Promise<void> | undefined;

  constructor({ members, readOnly, clock, log }: EtcdParts) {
    const context = { clock, log, closing: this.#closing.signal };
    setMaxListeners(0, context.closing);
    this.#context = { ...context, endpoints: new Endpoints(members, context) };
    this.#readOnly = readOnly;
    this.maintenance = maintenanceOf(this.#context.endpoints, (call) => this.#write(call));
  }

  async currentRevision(): Promise<number> {
    return (await this.range({ key: UNBOUNDED, countOnly: true })).revision;
  }

  async range(request: RangeRequest): Promise<RangeResult> {
    validateRange(request);
    return toRangeResult(request, await this.#read(({ kv }, options) => kv.range(rangeMessage(request), options)));
  }

  async transact(transaction: Transaction): Promise<TransactionResult> {
    const { puts, deletes } = validateTransaction(transaction);
    const call = ({ kv }: Endpoint, options: object) => kv.txn(transactionMessage(transaction), options);
    const response = await (puts.size + deletes.length === 0 ? this.#read(call) : this.#write(call));
    return { ...toBranchResult(transaction, response), revision: revisionOf(response) };
  }

  watch(request: WatchRequest, signal: AbortSignal): AsyncIterable<WatchBatch> {
    validateKeys(request);
    validateInteger("revision", request.fromRevision ?? 0);
    const watch = new EtcdWatch(this.#context, request, signal);
    this.#order.holdFor(watch.begun);
    return watch;
  }

  async compact(revision: number): Promise<void> {
    validateInteger("revision", revision);
    await this.#write(({ kv }, options) => kv.compact({ revision }, options));
  }

  async grantLease(request: LeaseRequest): Promise<Lease> {
    const { id, ttlSeconds } = leaseFor(request);
    const { ttl } = await this.#write(({ lease }, options) => lease.leaseGrant({ id, ttl: ttlSeconds }, options));
    return { id, ttlSeconds: Number(ttl) };
  }

  async revokeLease(id: LeaseId): Promise<void> {
    validateLeaseId(id);
    await this.#write(({ lease }, options) => lease.leaseRevoke({ id }, options));
  }

  async keepLeaseAlive(id: LeaseId): Promise<Lease> {
    validateLeaseId(id);
    if (this.#readOnly) throw readOnlyError();
    const ttl = await this.#read(async ({ lease }, options) => {
      for await (const answer of lease.leaseKeepAlive({ id }, options)) return answer.ttl;
      throw new GrpcError("Unavailable", "the renewal was not answered");
    });
    if (ttl <= 0n) throw leaseNotFoundError(id);
    return { id, ttlSeconds: Number(ttl) };
  }

  async leaseTimeToLive(id: LeaseId, { keys = false } = {}): Promise<LeaseStatus | undefined> {
    validateLeaseId(id);
    const answer = await this.#read(({ lease }, options) => lease.leaseTimeToLive({ id, keys }, options));
    if (answer.grantedTTL === 0n) return undefined;
    const status = { id, ttlSeconds: Number(answer.grantedTTL), remainingSeconds: Math.max(0, Number(answer.ttl)) };
    return keys ? { ...status, keys: answer.keys.map((key) => key.toString("latin1")).sort() } : status;
  }

  async listLeases(): Promise<LeaseId[]> {
    // The list is the member's own. After a read, that member has applied all that was acknowledged.
    await this.currentRevision();
    const { leases } = await this.#read(({ lease }, options) => lease.leaseLeases({}, options));
    return leases.map(({ id }) => id).sort((left, right) => (left < right ? -1 : 1));
  }

  /** Finishes the writes that were already submitted. */
  [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort(closedError());
    this.#closed ??= this.#order.drained().then(() => {
      for (const endpoint of this.#context.endpoints.all) endpoint[Symbol.dispose]();
    });
    return this.#closed;
  }

  #read<Result>(call: Call<Result>): Promise<Result> {
    this.#closing.signal.throwIfAborted();
    return this.#context.endpoints.read(call).catch((error: unknown) => this.#explain(error));
  }

  async #write<Result>(call: Call<Result>): Promise<Result> {
    this.#closing.signal.throwIfAborted();
    if (this.#readOnly) throw readOnlyError();
    return this.#order
      .submit(() => this.#context.endpoints.write(call))
      .catch((error: unknown) => this.#explain(error));
  }

  /** Only to a watch does etcd say where its history starts. */
  async #explain(error: unknown): Promise<never> {
    if (!isStoreError(error, "Compacted")) throw error;
    const compactedRevision = await this.#context.endpoints
      .read(async ({ watch }, options) => {
        const createRequest = { key: Buffer.of(0), rangeEnd: Buffer.of(0), startRevision: 1 };
        for await (const answer of watch.watch({ createRequest }, { ...options, timeoutMs: 1000 })) {
          if (!answer.created) return Math.max(1, Number(answer.compactRevision));
        }
        return undefined;
      })
      .catch(() => undefined);
    throw new StoreError("Compacted", error.message, { compactedRevision, cause: error.cause });
  }
}
