import assert from "node:assert";
import { type Connection, hasSqliteCode } from "./connection.ts";
import { toFailure } from "./failure.ts";
import { type PurgeStep, purgeStep } from "./purge.ts";
import { readUsage } from "./quota.ts";
import { rewriteDatabase } from "./rewrite.ts";
import { type Ahead, type Applied, type Command, type Outcome, StateMachine } from "./state-machine.ts";

/** Committed entries of a Raft log. */
export interface Replay {
  afterIndex: number;
  term: number;
  commands: Command[];
}

/** The one place that changes the database. A call resolves once its change is on disk, unless it is Raft's. */
export interface Writer extends AsyncDisposable {
  apply(commands: Command[], ahead?: Ahead): Promise<Applied>;
  purge(step: PurgeStep): Promise<PurgeStep | undefined>;
  rewrite(): Promise<void>;
  /** Applies all or throws, since every member must come to the same outcomes. It can be repeated. */
  replay(replay: Replay): Promise<Applied>;
  /** Replaces the whole content with a snapshot's. */
  install(path: string): Promise<void>;
}

/** Writes in the calling thread, and owns the connection. */
export function directWriter(connection: Connection): Writer {
  const machine = new StateMachine(connection);

  function applyGroup(commands: Command[]): Outcome[] {
    try {
      return machine.apply(commands).outcomes;
    } catch (error) {
      if (hasSqliteCode(error, "SQLITE_FULL")) checkpoint(connection, "PASSIVE");
      // After an I/O error the commit may have reached the disk, so no command may be reported as refused.
      if (commands.length === 1 || hasSqliteCode(error, "SQLITE_IOERR")) {
        return commands.map(() => ({ kind: "failed", failure: toFailure(error) }));
      }
      // One large write that does not fit must not fail the small ones beside it.
      return commands.flatMap((command) => applyGroup([command]));
    }
  }

  return {
    async apply(commands, ahead) {
      if (ahead !== undefined) machine.resume(ahead);
      const outcomes = applyGroup(commands);
      return { outcomes, position: machine.position, reserved: machine.reserved, usage: readUsage(connection) };
    },
    purge: async (step) => purgeStep(connection, step),
    rewrite: () => rewriteDatabase(connection),
    replay: async (request) => ({ ...replay(connection, request), usage: readUsage(connection) }),
    async install(path) {
      await connection.replaceWith(path);
      checkpoint(connection, "TRUNCATE");
    },
    async [Symbol.asyncDispose]() {
      // A log that kept its content would be replayed over a database restored beside it.
      checkpoint(connection, "TRUNCATE");
      connection[Symbol.dispose]();
    },
  };
}

function replay(connection: Connection, { afterIndex, term, commands }: Replay): Applied {
  // An install, or a commit that seemed to fail, has moved the position.
  const machine = new StateMachine(connection);
  const { position } = machine;
  if (position.appliedIndex === afterIndex + commands.length) {
    const failure = toFailure("the write took effect, but its result was lost");
    return { position, outcomes: commands.map(() => ({ kind: "failed", failure })) };
  }
  assert(position.appliedIndex === afterIndex, "the database is not where the log expects it");
  try {
    return machine.apply(commands, term);
  } catch (error) {
    if (hasSqliteCode(error, "SQLITE_FULL")) checkpoint(connection, "PASSIVE");
    throw error;
  }
}

/** Copies the log into the database file, so that later writes can use the log's space again. */
function checkpoint(connection: Connection, mode: "PASSIVE" | "TRUNCATE"): void {
  try {
    connection.execute(`PRAGMA wal_checkpoint(${mode})`);
  } catch {
    // That takes room too. The log still holds every write.
  }
}
