import assert from "node:assert";
import { leaseFor } from "../lease-request.ts";
import type {
  Lease,
  LeaseId,
  LeaseRequest,
  LeaseStatus,
  RangeRequest,
  RangeResult,
  Store,
  Transaction,
  TransactionResult,
  WatchBatch,
  WatchRequest,
} from "../store.ts";
import { validateInteger, validateKeys, validateLeaseId, validateRange, validateTransaction } from "../validate.ts";
import type { Database } from "./database.ts";
import type { Command, Outcome } from "./state-machine.ts";

/** A Store that reads from a database and turns each write into a command. A subclass orders them, and times leases. */
export abstract class CommandStore implements Store {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Resolves once the database shows the command. One that is refused rejects. */
  protected abstract submit(command: Command): Promise<Outcome>;
  /** Resolves once the database shows every write that was acknowledged before the call. */
  protected abstract catchUp(): Promise<void>;
  protected abstract leaseStatus(id: LeaseId): Promise<LeaseStatus | undefined>;
  abstract keepLeaseAlive(id: LeaseId): Promise<Lease>;
  abstract listLeases(): Promise<LeaseId[]>;

  async currentRevision(): Promise<number> {
    await this.catchUp();
    return this.#database.reader.position.revision;
  }

  async range(request: RangeRequest): Promise<RangeResult> {
    validateRange(request);
    await this.catchUp();
    return this.#database.reader.range(request);
  }

  async transact(transaction: Transaction): Promise<TransactionResult> {
    const { puts, deletes } = validateTransaction(transaction);
    if (puts.size === 0 && deletes.length === 0) {
      await this.catchUp();
      return this.#database.reader.transact(transaction);
    }
    this.#database.quota.admitPuts(puts);
    const outcome = await this.submit({ kind: "transact", transaction });
    assert(outcome.kind === "transacted");
    return outcome.result;
  }

  watch(request: WatchRequest, signal: AbortSignal): AsyncIterable<WatchBatch> {
    validateKeys(request);
    validateInteger("revision", request.fromRevision ?? 0);
    return this.#database.reader.watch(request, signal);
  }

  async compact(revision: number): Promise<void> {
    validateInteger("revision", revision);
    await this.submit({ kind: "compact", revision });
  }

  async grantLease(request: LeaseRequest): Promise<Lease> {
    const { id, ttlSeconds } = leaseFor(request);
    this.#database.quota.admitGrowth();
    await this.submit({ kind: "grant", id, ttlSeconds });
    return { id, ttlSeconds };
  }

  async revokeLease(id: LeaseId): Promise<void> {
    validateLeaseId(id);
    await this.submit({ kind: "revoke", id });
  }

  async leaseTimeToLive(id: LeaseId, { keys = false } = {}): Promise<LeaseStatus | undefined> {
    const status = await this.leaseStatus(id);
    if (status === undefined || !keys) return status;
    await this.catchUp();
    return { ...status, keys: this.#database.reader.leaseKeys(id) };
  }
}
