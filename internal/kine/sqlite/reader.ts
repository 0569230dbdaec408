import { setImmediate } from "node:timers/promises";
import type { Key } from "../keys.ts";
import type {
  KeyValue,
  LeaseId,
  RangeRequest,
  RangeResult,
  Transaction,
  TransactionResult,
  WatchBatch,
  WatchRequest,
} from "../store.ts";
import { compactedError, validateRevision } from "../validate.ts";
import type { Connection } from "./connection.ts";
import { closedError, toStoreError } from "./failure.ts";
import { type Position, readPosition } from "./format.ts";
import type { HeldRows } from "./held-rows.ts";
import { readChanges, readEntry, readRange } from "./history.ts";
import { readLeaseKeys } from "./leases.ts";
import { runTransaction } from "./transaction.ts";

/**
 * Answers reads and watches from history, up to the position that the writer has reported as durable.
 * Lists, events and progress thus all come from one source, and cannot disagree.
 */
export class Reader {
  readonly #connection: Connection;
  readonly #held: HeldRows | undefined;
  readonly #sleepingWatches = new Set<() => void>();
  #position: Position;
  /** Rows that only earlier revisions need may be gone. It trails compaction, so reads under way can finish. */
  #horizon: number;
  #closed = false;

  constructor(connection: Connection, held?: HeldRows) {
    this.#held = held;
    this.#connection = connection;
    this.#position = readPosition(connection);
    this.#horizon = this.#position.compactedRevision;
  }

  get position(): Position {
    return this.#position;
  }

  advance(position: Position): void {
    this.#position = position;
    for (const wake of this.#sleepingWatches) wake();
  }

  /** Must come before any row is purged. */
  abandonBefore(revision: number): void {
    this.#horizon = Math.max(this.#horizon, revision);
    this.#held?.purge(revision);
  }

  close(): void {
    this.#closed = true;
    for (const wake of this.#sleepingWatches) wake();
  }

  async range(request: RangeRequest): Promise<RangeResult> {
    const { revision } = this.#position;
    const readAt = request.revision !== undefined && request.revision > 0 ? request.revision : revision;
    validateRevision(readAt, this.#position);
    const pages = readRange(this.#connection, request, readAt, this.#held?.overlay);
    for (;;) {
      if (readAt < this.#horizon) throw compactedError(readAt, this.#oldestRevision);
      const page = this.#read(() => pages.next());
      if (page.done) return { revision, ...page.value };
      await setImmediate();
    }
  }

  transact(readOnly: Transaction): TransactionResult {
    const position = { ...this.#position, compactedRevision: this.#oldestRevision };
    validateRevision(position.revision, position);
    return this.#read(() => runTransaction(this.#connection, position, readOnly, this.#held?.overlay));
  }

  /** As it is now, without its value. */
  entry(key: Key): KeyValue | undefined {
    const view = { revision: this.#position.revision, values: false, overlay: this.#held?.overlay };
    return this.#read(() => readEntry(this.#connection, key, view));
  }

  leaseKeys(id: LeaseId): Key[] {
    return this.#read(() => readLeaseKeys(this.#connection, id));
  }

  watch(request: WatchRequest, signal: AbortSignal): AsyncIterable<WatchBatch> {
    // A generator's body runs only when it is first read, and the watch must begin now.
    return this.#follow(request, this.#position, signal);
  }

  async *#follow(request: WatchRequest, start: Position, signal: AbortSignal): AsyncGenerator<WatchBatch> {
    const { key, end, previous = false, progress = false, fromRevision: asked = 0 } = request;
    let fromRevision = asked > 0 ? asked : start.revision + 1;
    while (!signal.aborted) {
      if (this.#closed) throw closedError();
      const { revision: toRevision } = this.#position;
      const oldest = Math.max(start.compactedRevision, this.#horizon);
      if (fromRevision < oldest) throw compactedError(fromRevision, this.#oldestRevision);
      if (fromRevision > toRevision) {
        await this.#nextChange(signal);
        continue;
      }
      const page = { key, end, fromRevision, toRevision, previousAfter: previous ? oldest : toRevision };
      const batch = this.#read(() => {
        const stored = readChanges(this.#connection, page);
        return this.#held?.merge(this.#connection, page, stored) ?? stored;
      });
      fromRevision = batch.revision + 1;
      if (batch.events.length > 0 || progress) yield batch;
      if (batch.revision < toRevision) await setImmediate();
    }
  }

  /** While a snapshot is being installed, the horizon is the further of the two. */
  get #oldestRevision(): number {
    return Math.max(this.#horizon, this.#position.compactedRevision);
  }

  #nextChange(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#sleepingWatches.delete(wake);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      this.#sleepingWatches.add(wake);
      signal.addEventListener("abort", wake);
    });
  }

  /** One short read lock for a page. A long one would keep the write-ahead log from being reused. */
  #read<Result>(work: () => Result): Result {
    if (this.#closed) throw closedError();
    try {
      return this.#connection.atomically(work);
    } catch (error) {
      throw toStoreError(error);
    }
  }
}
