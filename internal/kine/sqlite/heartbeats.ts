import { type KeyRange, prefixRange } from "../keys.ts";
import { type KeyValue, NO_LEASE, type Operation, type Transaction } from "../store.ts";
import type { Database } from "./database.ts";
import type { Position } from "./format.ts";
import type { HeldRows } from "./held-rows.ts";
import type { Ahead, Applied, Command, Outcome } from "./state-machine.ts";

/** Ten minutes of history for about 30 nodes. A cluster that has more writes to its disk all the time anyway. */
export const MAX_HELD_ROWS = 2000;

/**
 * Keeps heartbeats, and the compactions that they alone cause, off the disk. From the first on, each commit records a
 * revision far ahead and calls it compacted. So after a crash no revision comes twice, and every watcher lists anew.
 */
export class Heartbeats {
  readonly #database: Database;
  readonly #held: HeldRows;
  #isReserving = false;
  /** The revision that is on disk. */
  #reserved = 0;

  constructor(database: Database, held: HeldRows) {
    this.#database = database;
    this.#held = held;
  }

  get isReserving(): boolean {
    return this.#isReserving;
  }

  /** Carries out the command in memory, if it may stay there. Call it only while no commit is under way. */
  hold(command: Command): Outcome | undefined {
    const { position } = this.#database.reader;
    if (command.kind === "transact" && command.transaction.isHeartbeat) this.#isReserving = true;
    // A watch may begin at the compacted revision, so the one before that is not given out either.
    if (position.revision + 2 >= this.#reserved) return undefined;
    if (command.kind === "compact") {
      if (command.revision <= position.compactedRevision || command.revision > position.revision) return undefined;
      this.#database.advance({ ...position, compactedRevision: command.revision });
      return { kind: "done" };
    }
    const revision = position.revision + 1;
    const row = command.kind === "transact" ? this.#rowOf(command.transaction, revision) : undefined;
    if (row === undefined) return undefined;
    this.#held.add(row);
    this.#database.advance({ ...position, revision });
    return { kind: "transacted", result: { succeeded: true, results: [{ kind: "put" }], revision } };
  }

  /** What the writer must know before these commands. */
  ahead(commands: readonly Command[]): Ahead | undefined {
    if (!this.#isReserving) return undefined;
    const ranges = commands.flatMap((command) => (command.kind === "transact" ? rangesOf(command.transaction) : []));
    return { position: this.#database.reader.position, rows: this.#held.within(ranges), reserves: true };
  }

  /** For a last commit, after which the database is as if nothing had been held. */
  everything(): Ahead {
    return { position: this.#database.reader.position, rows: this.#held.within([prefixRange("")]), reserves: false };
  }

  committed({ rows }: Ahead, { outcomes, reserved }: Applied): void {
    this.#reserved = reserved ?? 0;
    if (outcomes.some(({ kind }) => kind !== "failed")) this.#held.remove(rows);
  }

  /** Where the store is after a commit that may or may not have happened. The stored revision is a reserved one. */
  recover(stored: Position, newestRow: number): Position {
    const { position } = this.#database.reader;
    return { ...position, revision: Math.max(position.revision, newestRow), appliedIndex: stored.appliedIndex };
  }

  #rowOf({ isHeartbeat, compare = [], success = [] }: Transaction, modRevision: number): KeyValue | undefined {
    const [[unchanged], [put]] = [compare, success];
    if (!isHeartbeat || compare.length !== 1 || success.length !== 1 || this.#held.size >= MAX_HELD_ROWS) return;
    if (put?.kind !== "put" || put.value === "keep" || put.lease !== undefined || put.previous) return;
    if (unchanged?.key !== put.key || unchanged.end !== undefined) return;
    if (unchanged.target !== "modRevision" || unchanged.operator !== "=") return;
    const old = this.#database.reader.entry(put.key);
    if (old?.modRevision !== unchanged.operand || old.lease !== NO_LEASE) return;
    // A copy of its own, since a slice would keep its whole pool alive.
    return { ...old, value: Buffer.from(new Uint8Array(put.value).buffer), modRevision, version: old.version + 1 };
  }
}

function rangesOf({ compare = [], success = [], failure = [] }: Transaction): KeyRange[] {
  const of = (operation: Operation) => (operation.kind === "transaction" ? rangesOf(operation) : operation);
  return [...compare, ...success.flatMap(of), ...failure.flatMap(of)];
}
