import { setImmediate } from "node:timers/promises";
import { type Clock, sleep } from "../../clock/clock.ts";
import { retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import type { Connection } from "./connection.ts";
import { closedError } from "./failure.ts";
import { type Position, readCounter } from "./format.ts";
import type { HeldRows } from "./held-rows.ts";
import type { PurgeStep } from "./purge.ts";
import { DEFAULT_QUOTA_BYTES, Quota, type Usage } from "./quota.ts";
import { Reader } from "./reader.ts";
import { covered, type DiskReserve } from "./reserve.ts";
import type { Writer } from "./writer.ts";

/** How long reads and watches that are under way have to get past a revision once it is compacted. */
export const PURGE_DELAY_MS = 1000;
// A defragment does not wait that long. A watch reads a page in each turn of the event loop, and gets this many.
const GRACE_TURNS = 100;
/** A store that keeps heartbeats off the disk does not wake it to purge the few rows of fewer commits than this. */
export const COMMITS_WORTH_A_PURGE = 24;

export interface DatabaseParts {
  /** Only read from. */
  connection: Connection;
  writer: Writer;
  clock: Clock;
  log: Logger;
  quotaBytes?: number | undefined;
  reserve?: DiskReserve | undefined;
  held?: HeldRows | undefined;
}

/** One server's database, with the housekeeping that is the same whoever orders the commands. */
export class Database {
  readonly reader: Reader;
  readonly quota: Quota;
  readonly #parts: DatabaseParts;
  readonly #closing = new AbortController();
  #purgedRevision: number;
  #purgingSinceMs: number | undefined;
  #commitsSincePurge = Number.POSITIVE_INFINITY;

  constructor(parts: DatabaseParts) {
    this.#parts = parts;
    this.reader = new Reader(parts.connection, parts.held);
    this.quota = new Quota(parts.connection, parts.quotaBytes ?? DEFAULT_QUOTA_BYTES, parts.log);
    this.#purgedRevision = readCounter(parts.connection, "purged_revision");
    this.#purgeIfDue();
  }

  get status() {
    const { clock, reserve } = this.#parts;
    const purgeLagMs = this.#purgingSinceMs === undefined ? 0 : clock.monotonicMs() - this.#purgingSinceMs;
    return { ...this.quota.status, isDiskFull: reserve?.isShort ?? false, purgeLagMs };
  }

  /** Shows a commit to reads and watches. */
  advance(position: Position, usage?: Usage): void {
    if (position.appliedIndex !== this.reader.position.appliedIndex) this.#commitsSincePurge++;
    this.reader.advance(position);
    this.#measure(usage);
    this.#purgeIfDue();
  }

  /** The content is now a snapshot's, whose purge may be less far along. */
  replaced(position: Position): void {
    this.#purgedRevision = readCounter(this.#parts.connection, "purged_revision");
    this.advance(position);
  }

  /** Leaves no byte of a compacted value in the database's files. */
  async defragment(): Promise<void> {
    const { compactedRevision } = this.reader.position;
    for (let turn = 0; turn < GRACE_TURNS; turn++) await setImmediate();
    await this.#purge(compactedRevision);
    await this.#parts.writer.rewrite();
    this.#measure();
  }

  close(): void {
    this.#closing.abort(closedError());
    this.reader.close();
  }

  /** A purge that gave up would let the database grow for ever, so only closing ends it. */
  #purgeIfDue(): void {
    const { clock, log } = this.#parts;
    const { signal } = this.#closing;
    const isDue = (): boolean => this.#purgedRevision < this.reader.position.compactedRevision;
    if (this.#purgingSinceMs !== undefined || !isDue()) return;
    this.#purgingSinceMs = clock.monotonicMs();
    const purgeAll = async (): Promise<void> => {
      while (isDue()) {
        const { compactedRevision } = this.reader.position;
        const startedMs = clock.monotonicMs();
        await sleep(clock, PURGE_DELAY_MS, signal);
        if (this.#isQuiet) this.#putOffPurge(compactedRevision);
        else await this.#purge(compactedRevision);
        this.#purgingSinceMs = startedMs;
      }
      this.#purgingSinceMs = undefined;
    };
    retry(purgeAll, { failure: "cannot remove compacted history", clock, log, signal }).catch(() => {});
  }

  get #isQuiet(): boolean {
    const { isDiskFull, quotaAlarm } = this.status;
    const isHolding = (this.#parts.held?.size ?? 0) > 0;
    return isHolding && this.#commitsSincePurge < COMMITS_WORTH_A_PURGE && !isDiskFull && !quotaAlarm;
  }

  /** Treats it as done. The next purge takes up from what the database records. */
  #putOffPurge(compactedRevision: number): void {
    this.reader.abandonBefore(compactedRevision);
    this.#purgedRevision = Math.max(this.#purgedRevision, compactedRevision);
  }

  async #purge(compactedRevision: number): Promise<void> {
    this.reader.abandonBefore(compactedRevision);
    for (let step: PurgeStep | undefined = { compactedRevision }; step !== undefined; ) {
      this.#closing.signal.throwIfAborted();
      const next: PurgeStep = step;
      step = await covered(this.#parts.reserve, "free", () => this.#parts.writer.purge(next));
    }
    this.#purgedRevision = Math.max(this.#purgedRevision, compactedRevision);
    this.#commitsSincePurge = 0;
    this.#measure();
  }

  #measure(usage?: Usage): void {
    if (!this.#closing.signal.aborted) this.quota.measure(usage);
  }
}
