import { type KeyValue, type LeaseId, StoreError, type Transaction, type TransactionResult } from "../store.ts";
import { compactedError, validateRevision } from "../validate.ts";
import type { Connection } from "./connection.ts";
import { type Failure, toFailure } from "./failure.ts";
import { type Position, readPosition, writeMemberState, writePosition } from "./format.ts";
import { appendHeld } from "./history.ts";
import {
  deleteLease,
  insertLease,
  leaseNotFoundError,
  readLeaseKeys,
  requireLease,
  type StoredLease,
} from "./leases.ts";
import type { Usage } from "./quota.ts";
import { runTransaction } from "./transaction.ts";

/** Whatever depends on a clock or on chance is decided before it becomes a command. */
export type Command =
  | { kind: "transact"; transaction: Transaction }
  | { kind: "compact"; revision: number }
  | { kind: "grant"; id: LeaseId; ttlSeconds: number }
  | { kind: "revoke"; id: LeaseId }
  | { kind: "expire"; id: LeaseId; grantedIndex: number }
  /** The rest are Raft's. This one only takes up an index. */
  | { kind: "pass" }
  | { kind: "members"; membership: string }
  /** Moves the revision on, and forgets all history. */
  | { kind: "skip"; revisions: number };

export type Outcome =
  | { kind: "transacted"; result: TransactionResult }
  | { kind: "done" }
  | { kind: "granted"; lease: StoredLease }
  | { kind: "revoked"; id: LeaseId }
  | { kind: "failed"; failure: Failure };

export interface Applied {
  position: Position;
  /** One for each command. */
  outcomes: Outcome[];
  /** The revision that is on disk, where that is a reserved one. */
  reserved?: number | undefined;
  /** The writer has the file's first page at hand, which a reader would have to load again. */
  usage?: Usage;
}

/** How far a lone store has come in memory. */
export interface Ahead {
  position: Position;
  /** Held rows that the commands need in the database. */
  rows: KeyValue[];
  /** Whether to leave room for more that is held. */
  reserves: boolean;
}

/** A day of heartbeats for ten nodes, if nothing else is written. */
export const RESERVED_REVISIONS = 100_000;

/** The same commands in the same order give the same outcomes and contents, however they are grouped. */
export class StateMachine {
  readonly #connection: Connection;
  #position: Position;
  #ahead: Omit<Ahead, "position"> | undefined;
  #reserved: number | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#position = readPosition(connection);
  }

  get position(): Position {
    return this.#position;
  }

  get reserved(): number | undefined {
    return this.#reserved;
  }

  /** Goes on from there, in place of where the last commit ended. */
  resume({ position, ...ahead }: Ahead): void {
    this.#position = position;
    this.#ahead = ahead;
  }

  /**
   * Applies the commands that follow the applied index, in one commit. A refused command has a failed outcome, and
   * still counts as applied. A fault of the disk is thrown, and then none has been applied.
   * Under Raft, `term` is that of the last command.
   */
  apply(commands: readonly Command[], term?: number): Applied {
    const applied = this.#connection.atomically((): Applied => {
      const { rows = [], reserves = false } = this.#ahead ?? {};
      appendHeld(this.#connection, rows);
      const position = { ...this.#position };
      const outcomes = commands.map((command) => this.#applyAlone(command, position));
      // Commands that changed nothing are harmless to replay, so their index can wait for a commit that is needed.
      const changed = term !== undefined || outcomes.some(({ kind }) => kind !== "transacted" && kind !== "failed");
      if (!changed && position.revision === this.#position.revision) {
        return { position, outcomes, reserved: this.#reserved };
      }
      const reserved = reserves ? position.revision + RESERVED_REVISIONS : undefined;
      const afterCrash = reserved === undefined ? {} : { revision: reserved, compactedRevision: reserved };
      writePosition(this.#connection, { ...position, ...afterCrash });
      if (term !== undefined) writeMemberState(this.#connection, "applied_term", BigInt(term));
      return { position, outcomes, reserved };
    });
    this.#reserved = applied.reserved;
    this.#position = applied.position;
    return applied;
  }

  #applyAlone(command: Command, position: Position): Outcome {
    position.appliedIndex++;
    try {
      return this.#connection.atomically(() => applyCommand(this.#connection, command, position));
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      return { kind: "failed", failure: toFailure(error) };
    }
  }
}

/** Moves the position only once nothing can be refused any more. */
function applyCommand(connection: Connection, command: Command, position: Position): Outcome {
  switch (command.kind) {
    case "transact": {
      const result = runTransaction(connection, position, command.transaction);
      position.revision = result.revision;
      return { kind: "transacted", result };
    }
    case "compact":
      if (command.revision === position.compactedRevision) throw compactedError(command.revision, command.revision);
      validateRevision(command.revision, position);
      position.compactedRevision = command.revision;
      return { kind: "done" };
    case "grant": {
      const lease = { id: command.id, ttlSeconds: command.ttlSeconds, grantedIndex: position.appliedIndex };
      insertLease(connection, lease);
      return { kind: "granted", lease };
    }
    case "expire":
      if (requireLease(connection, command.id) !== command.grantedIndex) throw leaseNotFoundError(command.id);
      return revoke(connection, command.id, position);
    case "revoke":
      requireLease(connection, command.id);
      return revoke(connection, command.id, position);
    case "pass":
      return { kind: "done" };
    case "members":
      writeMemberState(connection, "membership", command.membership);
      return { kind: "done" };
    case "skip":
      position.revision += command.revisions;
      position.compactedRevision = position.revision;
      return { kind: "done" };
  }
}

function revoke(connection: Connection, id: LeaseId, position: Position): Outcome {
  const success = readLeaseKeys(connection, id).map((key) => ({ kind: "delete" as const, key }));
  position.revision = runTransaction(connection, position, { success }).revision;
  deleteLease(connection, id);
  return { kind: "revoked", id };
}
