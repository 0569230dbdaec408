import assert from "node:assert";
import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { type Clock, sleep } from "../../clock/clock.ts";
import { retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import type { Backend, Maintenance } from "../backend.ts";
import {
  isStoreError,
  type Lease,
  type LeaseId,
  type LeaseRequest,
  type LeaseStatus,
  NO_LEASE,
  type RangeRequest,
  type RangeResult,
  StoreError,
  type Transaction,
  type TransactionResult,
  type WatchBatch,
  type WatchRequest,
} from "../store.ts";
import { validateInteger, validateKeys, validateLeaseId, validateRange, validateTransaction } from "../validate.ts";
import type { Connection } from "./connection.ts";
import { closedError, toFailure } from "./failure.ts";
import { APPLICATION_ID, readCounter, readPosition } from "./format.ts";
import { GroupCommit } from "./group-commit.ts";
import { hashHistory } from "./hash.ts";
import { LeaseTimers } from "./lease-timers.ts";
import { readLeases, type StoredLease } from "./leases.ts";
import type { PurgeStep } from "./purge.ts";
import { DEFAULT_QUOTA_BYTES, Quota } from "./quota.ts";
import { Reader } from "./reader.ts";
import type { Command, Outcome } from "./state-machine.ts";
import type { Writer } from "./writer.ts";

// etcd's bounds, at its default election time-out.
const MIN_TTL_SECONDS = 2;
const MAX_TTL_SECONDS = 9_000_000_000;

/** How long reads and watches that are under way have to get past a revision once it is compacted. */
export const PURGE_DELAY_MS = 1000;

export interface SqliteStoreParts {
  /** Only read from. */
  connection: Connection;
  writer: Writer;
  /** What the store closes once its last write is done. */
  resources: AsyncDisposable;
  clock: Clock;
  log: Logger;
  quotaBytes?: number | undefined;
  /** What the member list shows of this server. */
  member?: { name: string; clientUrls: string[] } | undefined;
}

// A lone store is its own cluster, and has no peer to be told from.
const LONE_ID = BigInt(APPLICATION_ID);

/** The Store of one server: it orders commands itself, and decides when leases end. */
export class SqliteStore implements Backend {
  readonly #parts: SqliteStoreParts;
  readonly #reader: Reader;
  readonly #leases: LeaseTimers;
  readonly #quota: Quota;
  readonly #commits = new GroupCommit((commands) => this.#commit(commands));
  readonly #closing = new AbortController();
  #purgedRevision: number;
  #purging = false;
  #closed: Promise<void> | undefined;

  constructor(parts: SqliteStoreParts) {
    this.#parts = parts;
    // Every lease that waits to expire again listens to this one signal.
    setMaxListeners(0, this.#closing.signal);
    this.#reader = new Reader(parts.connection);
    this.#quota = new Quota(parts.connection, parts.quotaBytes ?? DEFAULT_QUOTA_BYTES, parts.log);
    this.#purgedRevision = readCounter(parts.connection, "purged_revision");
    this.#leases = new LeaseTimers(parts.clock, (lease) => this.#expire(lease));
    this.#leases.reset(readLeases(parts.connection));
    this.#purgeIfDue();
  }

  readonly maintenance: Maintenance = {
    status: async () => {
      this.#closing.signal.throwIfAborted();
      const { revision, appliedIndex } = this.#reader.position;
      const ids = { clusterId: LONE_ID, memberId: LONE_ID, leaderId: LONE_ID };
      const progress = { revision, term: 1, commitIndex: appliedIndex, appliedIndex };
      return { ...ids, ...progress, ...this.#quota.status, isLearner: false };
    },
    members: async () => [
      { id: LONE_ID, name: "default", clientUrls: [], ...this.#parts.member, peerUrls: [], isLearner: false },
    ],
    defragment: async () => {
      await this.#purge(this.#reader.position.compactedRevision);
      await this.#parts.writer.rewrite();
      this.#measure();
    },
    disarmAlarm: async () => this.#quota.disarm(),
    hash: (revision) => hashHistory(this.#reader, revision),
  };

  async currentRevision(): Promise<number> {
    this.#closing.signal.throwIfAborted();
    return this.#reader.position.revision;
  }

  async range(request: RangeRequest): Promise<RangeResult> {
    validateRange(request);
    return this.#reader.range(request);
  }

  async transact(transaction: Transaction): Promise<TransactionResult> {
    const { puts, deletes } = validateTransaction(transaction);
    if (puts.size === 0 && deletes.length === 0) return this.#reader.transact(transaction);
    this.#quota.admitPuts(puts);
    const outcome = await this.#submit({ kind: "transact", transaction });
    assert(outcome.kind === "transacted");
    return outcome.result;
  }

  watch(request: WatchRequest, signal: AbortSignal): AsyncIterable<WatchBatch> {
    validateKeys(request);
    validateInteger("revision", request.fromRevision ?? 0);
    return this.#reader.watch(request, signal);
  }

  async compact(revision: number): Promise<void> {
    validateInteger("revision", revision);
    await this.#submit({ kind: "compact", revision });
  }

  async grantLease(request: LeaseRequest): Promise<Lease> {
    if (request.ttlSeconds > MAX_TTL_SECONDS) {
      throw new StoreError("LeaseTtlTooLarge", `a lease lasts at most ${MAX_TTL_SECONDS} seconds`);
    }
    const id = request.id === undefined || request.id === NO_LEASE ? randomLeaseId() : request.id;
    const ttlSeconds = Math.max(MIN_TTL_SECONDS, request.ttlSeconds);
    validateLeaseId(id);
    validateInteger("time to live", ttlSeconds);
    this.#quota.admitGrowth();
    await this.#submit({ kind: "grant", id, ttlSeconds });
    return { id, ttlSeconds };
  }

  async revokeLease(id: LeaseId): Promise<void> {
    validateLeaseId(id);
    await this.#submit({ kind: "revoke", id });
  }

  async keepLeaseAlive(id: LeaseId): Promise<Lease> {
    this.#closing.signal.throwIfAborted();
    return this.#leases.renew(id);
  }

  async leaseTimeToLive(id: LeaseId, { keys = false } = {}): Promise<LeaseStatus | undefined> {
    this.#closing.signal.throwIfAborted();
    const status = this.#leases.status(id);
    return status && keys ? { ...status, keys: this.#reader.leaseKeys(id) } : status;
  }

  async listLeases(): Promise<LeaseId[]> {
    this.#closing.signal.throwIfAborted();
    return this.#leases.ids();
  }

  /** Finishes the writes that were already submitted. */
  [Symbol.asyncDispose](): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    this.#closing.abort(closedError());
    await this.#commits.drained();
    this.#leases.reset([]);
    this.#reader.close();
    await this.#parts.resources[Symbol.asyncDispose]();
  }

  #submit(command: Command): Promise<Outcome> {
    this.#closing.signal.throwIfAborted();
    return this.#commits.submit(command);
  }

  async #commit(commands: Command[]): Promise<Outcome[]> {
    try {
      const { position, outcomes } = await this.#parts.writer.apply(commands);
      for (const outcome of outcomes) {
        if (outcome.kind === "granted") this.#leases.start(outcome.lease);
        if (outcome.kind === "revoked") this.#leases.stop(outcome.id);
      }
      this.#reader.advance(position);
      this.#quota.measure();
      this.#purgeIfDue();
      return outcomes;
    } catch (error) {
      this.#parts.log.error("the store's writer failed", { error });
      this.#reload();
      return commands.map(() => ({ kind: "failed", failure: toFailure(error) }));
    }
  }

  /** A writer can fail between its commit and its answer. */
  #reload(): void {
    const { connection, log } = this.#parts;
    try {
      this.#reader.advance(readPosition(connection));
      this.#leases.reset(readLeases(connection));
    } catch (error) {
      log.error("cannot read the store's database", { error });
    }
  }

  #expire({ id, grantedIndex }: StoredLease): void {
    void this.#keepTrying("cannot end an expired lease", async () => {
      try {
        await this.#submit({ kind: "expire", id, grantedIndex });
      } catch (error) {
        if (!isStoreError(error, "LeaseNotFound")) throw error;
      }
    });
  }

  #purgeIfDue(): void {
    if (this.#purging || this.#purgedRevision >= this.#reader.position.compactedRevision) return;
    this.#purging = true;
    void this.#keepTrying("cannot remove compacted history", async () => {
      while (this.#purgedRevision < this.#reader.position.compactedRevision) {
        const { compactedRevision } = this.#reader.position;
        await sleep(this.#parts.clock, PURGE_DELAY_MS, this.#closing.signal);
        await this.#purge(compactedRevision);
      }
      this.#purging = false;
    });
  }

  async #purge(compactedRevision: number): Promise<void> {
    this.#reader.abandonBefore(compactedRevision);
    for (let step: PurgeStep | undefined = { compactedRevision }; step !== undefined; ) {
      this.#closing.signal.throwIfAborted();
      step = await this.#parts.writer.purge(step);
    }
    this.#purgedRevision = Math.max(this.#purgedRevision, compactedRevision);
    this.#measure();
  }

  #measure(): void {
    if (!this.#closing.signal.aborted) this.#quota.measure();
  }

  /** Housekeeping that gave up would let the database grow for ever, so only closing ends it. */
  async #keepTrying(failure: string, attempt: () => Promise<void>): Promise<void> {
    const { clock, log } = this.#parts;
    await retry(attempt, { failure, clock, log, signal: this.#closing.signal }).catch(() => {});
  }
}

/** Positive, and never NO_LEASE. */
function randomLeaseId(): LeaseId {
  return (randomBytes(8).readBigUInt64BE() >> 1n) | 1n;
}
