import { setMaxListeners } from "node:events";
import { type Clock, sleep } from "../../clock/clock.ts";
import { retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import type { Backend, Maintenance } from "../backend.ts";
import type { Key } from "../keys.ts";
import { leaseFor } from "../lease-request.ts";
import { RECONNECT_BACKOFF, readOnlyError } from "../remote/errors.ts";
import { closedError } from "../sqlite/failure.ts";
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
import {
  compactedError,
  validateInteger,
  validateKeys,
  validateLeaseId,
  validateRange,
  validateRevision,
  validateTransaction,
} from "../validate.ts";
import type { Database } from "./database.ts";
import { Draft } from "./draft.ts";
import { MAX_KEY_BYTES, type Position, readPosition } from "./format.ts";
import { Head } from "./head.ts";
import { readLeaseKeys } from "./history.ts";
import {
  endLease,
  grantLease,
  LeaseCountdowns,
  readLease,
  readLeases,
  renewLease,
  type StampedLease,
} from "./leases.ts";
import { maintenanceOf, purgeHistory } from "./maintenance.ts";
import { keysNamedBy, runTransaction } from "./transaction.ts";
import { Watches } from "./watches.ts";
import { Writer } from "./writer.ts";

/** How long every server's watches have to get past a revision once it is compacted. */
const PURGE_DELAY_MS = 10_000;

export interface PostgresParts {
  database: Database;
  clusterId: bigint;
  position: Position;
  readOnly: boolean;
  clock: Clock;
  log: Logger;
}

/** One server's view of a store that any number of them share. */
export class PostgresStore implements Backend {
  readonly maintenance: Maintenance;
  readonly #parts: PostgresParts;
  readonly #closing = new AbortController();
  readonly #head: Head;
  readonly #writer: Writer;
  readonly #watches: Watches;
  readonly #leases: LeaseCountdowns;
  #closed: Promise<void> | undefined;

  constructor(parts: PostgresParts) {
    const { database, clusterId, position, readOnly, clock, log } = parts;
    const closing = this.#closing.signal;
    setMaxListeners(0, closing);
    this.#parts = parts;
    this.#head = new Head(clusterId, position, (error) => this.#stop(error));
    this.#writer = new Writer(database, this.#head);
    this.#watches = new Watches({ database, head: this.#head, clock, log, closing });
    this.#leases = new LeaseCountdowns(clock, (lease) => this.#expire(lease));
    this.maintenance = maintenanceOf(database, clusterId, async () => {
      if (readOnly) throw readOnlyError();
      await purgeHistory(database.query, (await this.#readPosition()).compactedRevision, closing);
    });
    this.#followOthers();
    if (readOnly) return;
    this.#keepTrying("cannot read the datastore's leases", () => this.#followLeases());
    this.#keepTrying("cannot remove compacted history", () => this.#followCompaction());
  }

  async currentRevision(): Promise<number> {
    return (await this.#readPosition()).revision;
  }

  async range(request: RangeRequest): Promise<RangeResult> {
    validateRange(request);
    return this.#read(async (draft) => {
      const { revision: asked = 0 } = request;
      if (asked > 0) validateRevision(asked, draft.position);
      return { revision: draft.position.revision, ...(await draft.range(request)) };
    });
  }

  async transact(transaction: Transaction): Promise<TransactionResult> {
    const { puts, deletes } = validateTransaction(transaction);
    if (puts.values().some((key) => key.length > MAX_KEY_BYTES)) {
      throw new StoreError("InvalidArgument", `a key in PostgreSQL has at most ${MAX_KEY_BYTES} bytes`);
    }
    const run = (draft: Draft) => runTransaction(draft, transaction);
    return puts.size + deletes.length === 0 ? this.#read(run) : this.#write(run, keysNamedBy([transaction]));
  }

  watch(request: WatchRequest, signal: AbortSignal): AsyncIterable<WatchBatch> {
    validateKeys(request);
    validateInteger("revision", request.fromRevision ?? 0);
    const started = this.#readPosition();
    this.#writer.holdFor(started);
    return this.#watches.follow(request, started, signal);
  }

  async compact(revision: number): Promise<void> {
    validateInteger("revision", revision);
    await this.#write(async ({ position }) => {
      if (revision === position.compactedRevision) throw compactedError(revision, revision);
      validateRevision(revision, position);
      position.compactedRevision = revision;
    });
  }

  /** Moves on to at least this revision, and forgets all history. For a copy, which must come after its source. */
  async raiseRevision(revision: number): Promise<void> {
    validateInteger("revision", revision);
    await this.#write(async ({ position }) => {
      position.revision = Math.max(position.revision, revision);
      position.compactedRevision = position.revision;
    });
  }

  async grantLease(request: LeaseRequest): Promise<Lease> {
    const lease = leaseFor(request);
    this.#leases.note(await this.#write((draft) => grantLease(draft, lease)));
    return lease;
  }

  async revokeLease(id: LeaseId): Promise<void> {
    validateLeaseId(id);
    const stamp = await this.#write((draft) => endLease(draft, id).then(() => draft.position.leaseStamp));
    this.#leases.forget(id, stamp);
  }

  async keepLeaseAlive(id: LeaseId): Promise<Lease> {
    validateLeaseId(id);
    const lease = await this.#write((draft) => renewLease(draft, id));
    this.#leases.note(lease);
    return { id, ttlSeconds: lease.ttlSeconds };
  }

  async leaseTimeToLive(id: LeaseId, { keys = false } = {}): Promise<LeaseStatus | undefined> {
    validateLeaseId(id);
    return this.#read(async ({ query }) => {
      const lease = await readLease(query, id);
      if (lease === undefined) return undefined;
      const status = { id, ttlSeconds: lease.ttlSeconds, remainingSeconds: this.#leases.remainingSeconds(lease) };
      return keys ? { ...status, keys: await readLeaseKeys(query, id) } : status;
    });
  }

  async listLeases(): Promise<LeaseId[]> {
    this.#closing.signal.throwIfAborted();
    return (await readLeases(this.#parts.database.query)).map(({ id }) => id);
  }

  /** Finishes the writes that were already submitted. */
  [Symbol.asyncDispose](): Promise<void> {
    this.#stop(closedError());
    this.#closed ??= this.#writer.drained().then(() => this.#parts.database[Symbol.asyncDispose]());
    return this.#closed;
  }

  #stop(reason: Error): void {
    this.#closing.abort(reason);
    this.#leases.close();
    this.#head.wake();
  }

  async #readPosition(): Promise<Position> {
    this.#closing.signal.throwIfAborted();
    return this.#head.checked(() => readPosition(this.#parts.database.query));
  }

  async #read<Result>(work: (draft: Draft) => Promise<Result>): Promise<Result> {
    this.#closing.signal.throwIfAborted();
    const answer = await this.#parts.database.read(async (query): Promise<() => Result> => {
      const draft = new Draft(query, await this.#head.checked(() => readPosition(query)));
      try {
        const result = await work(draft);
        return () => result;
      } catch (error) {
        if (!(error instanceof StoreError)) throw error;
        // Thrown only after the transaction, a refusal costs no connection.
        return () => {
          throw error;
        };
      }
    });
    return answer();
  }

  #write<Result>(apply: (draft: Draft) => Promise<Result>, keys?: Map<Key, boolean>): Promise<Result> {
    this.#closing.signal.throwIfAborted();
    if (this.#parts.readOnly) throw readOnlyError();
    return this.#writer.submit(apply, keys);
  }

  /** A notification is only a reason to look, so one that is lost while reconnecting loses nothing. */
  #followOthers(): void {
    let isDue = false;
    let isLooking = false;
    const look = async (): Promise<void> => {
      do {
        isDue = false;
        await this.#readPosition();
      } while (isDue);
      isLooking = false;
    };
    const onNews = (notification: string): void => {
      isDue ||= this.#head.isNews(notification);
      if (!isDue || isLooking) return;
      isLooking = true;
      this.#keepTrying("cannot read the datastore's revision", look);
    };
    this.#keepTrying("lost the connection to the datastore", () =>
      this.#parts.database.listen(this.#head.channel, onNews, this.#closing.signal),
    );
  }

  async #followLeases(): Promise<void> {
    for (const { signal } = this.#closing; !signal.aborted; ) {
      if (this.#leases.readStamp >= this.#head.position.leaseStamp) await this.#head.nextMove(signal);
      else await this.#read(({ query, position }) => this.#leases.catchUp(query, position.leaseStamp));
    }
  }

  async #followCompaction(): Promise<void> {
    const { database, clock } = this.#parts;
    let purged = this.#head.position.purgedRevision;
    for (const { signal } = this.#closing; !signal.aborted; ) {
      const { compactedRevision } = this.#head.position;
      if (compactedRevision <= purged) {
        await this.#head.nextMove(signal);
        continue;
      }
      await sleep(clock, PURGE_DELAY_MS, signal);
      await purgeHistory(database.query, compactedRevision, signal);
      purged = compactedRevision;
    }
  }

  #expire({ id, stamp }: StampedLease): void {
    this.#keepTrying("cannot end an expired lease", async () => {
      await this.#write((draft) => endLease(draft, id, stamp)).catch((error: unknown) => {
        if (!isStoreError(error, "LeaseNotFound")) throw error;
      });
      this.#leases.forget(id, stamp);
    });
  }

  /** Only closing ends it. */
  #keepTrying(failure: string, attempt: () => Promise<void>): void {
    const { clock, log } = this.#parts;
    retry(attempt, { failure, clock, log, signal: this.#closing.signal, backoff: RECONNECT_BACKOFF }).catch(() => {});
  }
}
