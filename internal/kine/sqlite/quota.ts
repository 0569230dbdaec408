import type { Logger } from "../../log/logger.ts";
import type { Key } from "../keys.ts";
import { StoreError } from "../store.ts";
import type { Connection } from "./connection.ts";
import { PAGE_SIZE_BYTES } from "./format.ts";

export const DEFAULT_QUOTA_BYTES = 2 * 1024 ** 3;

// Upstream's API server compacts only after it has put this key, and compaction is the way out of the alarm.
const COMPACTION_KEY: Key = "compact_rev_key";

export interface Usage {
  sizeBytes: number;
  /** The size less the free pages, which later writes fill first. */
  usedBytes: number;
}

export function readUsage(connection: Connection): Usage {
  const pages = connection.number("PRAGMA page_count") ?? 0;
  const free = connection.number("PRAGMA freelist_count") ?? 0;
  return { sizeBytes: pages * PAGE_SIZE_BYTES, usedBytes: (pages - free) * PAGE_SIZE_BYTES };
}

/** Refuses growth while the database is over its quota. It judges before a command is ordered, never while applying. */
export class Quota {
  readonly #connection: Connection;
  readonly #limitBytes: number;
  readonly #log: Logger;
  #usage: Usage = { sizeBytes: 0, usedBytes: 0 };
  #isAlarmed = false;

  constructor(connection: Connection, limitBytes: number, log: Logger) {
    this.#connection = connection;
    this.#limitBytes = limitBytes;
    this.#log = log;
    this.measure();
  }

  get status(): Usage & { quotaAlarm: boolean } {
    return { ...this.#usage, quotaAlarm: this.#isAlarmed };
  }

  /** Call after each change to the database, with the writer's reading if it has one. */
  measure(usage = readUsage(this.#connection)): void {
    this.#usage = usage;
    this.#judge();
  }

  disarm(): void {
    this.#isAlarmed = false;
  }

  admitPuts(keys: ReadonlySet<Key>): void {
    if (keys.size > (keys.has(COMPACTION_KEY) ? 1 : 0)) this.admitGrowth();
  }

  admitGrowth(): void {
    this.#judge();
    if (!this.#isAlarmed) return;
    const problem = `the database holds ${this.#usage.usedBytes} bytes, over its quota of ${this.#limitBytes}`;
    throw new StoreError("NoSpace", `${problem}: delete objects and wait for a compaction, or raise the quota`);
  }

  #judge(): void {
    const isOver = this.#usage.usedBytes > this.#limitBytes;
    if (isOver === this.#isAlarmed) return;
    this.#isAlarmed = isOver;
    const fields = { usedBytes: this.#usage.usedBytes, quotaBytes: this.#limitBytes };
    if (isOver) this.#log.error("the database is over its quota, and takes only deletes", fields);
    else this.#log.info("the database is under its quota again", fields);
  }
}
