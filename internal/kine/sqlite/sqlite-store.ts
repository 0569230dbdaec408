import type { Backend, Maintenance } from "../backend.ts";
import type { Lease, LeaseId, LeaseStatus } from "../store.ts";
import { CommandStore } from "./command-store.ts";
import { Database, type DatabaseParts } from "./database.ts";
import { closedError, toFailure } from "./failure.ts";
import { APPLICATION_ID, readPosition } from "./format.ts";
import { GroupCommit } from "./group-commit.ts";
import { hashHistory } from "./hash.ts";
import { Heartbeats } from "./heartbeats.ts";
import { LeaseKeeper } from "./lease-keeper.ts";
import { readLeases } from "./leases.ts";
import { covered, needOf } from "./reserve.ts";
import type { Command, Outcome } from "./state-machine.ts";

export interface SqliteStoreParts extends DatabaseParts {
  /** What the store closes once its last write is done. */
  resources: AsyncDisposable;
  /** What the member list shows of this server. */
  member?: { name: string; clientUrls: string[] } | undefined;
}

// A lone store is its own cluster, and has no peer to be told from.
const LONE_ID = BigInt(APPLICATION_ID);

/** The Store of one server: it orders commands itself, and decides when leases end. */
export class SqliteStore extends CommandStore implements Backend {
  readonly #parts: SqliteStoreParts;
  readonly #database: Database;
  readonly #leases: LeaseKeeper;
  readonly #heartbeats: Heartbeats | undefined;
  readonly #commits = new GroupCommit((commands) => this.#commit(commands));
  #closed: Promise<void> | undefined;

  constructor(parts: SqliteStoreParts) {
    const database = new Database(parts);
    super(database);
    this.#parts = parts;
    this.#database = database;
    this.#heartbeats = parts.held && new Heartbeats(database, parts.held);
    const submit = (command: Command): Promise<Outcome> => this.submit(command);
    this.#leases = new LeaseKeeper({ clock: parts.clock, log: parts.log, submit }, readLeases(parts.connection));
  }

  readonly maintenance: Maintenance = {
    status: async () => {
      this.#requireOpen();
      const { revision, appliedIndex } = this.#database.reader.position;
      const ids = { clusterId: LONE_ID, memberId: LONE_ID, leaderId: LONE_ID };
      const progress = { revision, term: 1, commitIndex: appliedIndex, appliedIndex };
      return { ...ids, ...progress, ...this.#database.status, isLearner: false };
    },
    members: async () => [
      { id: LONE_ID, name: "default", clientUrls: [], ...this.#parts.member, peerUrls: [], isLearner: false },
    ],
    defragment: () => this.#database.defragment(),
    disarmAlarm: async () => this.#database.quota.disarm(),
    hash: (revision) => hashHistory(this.#database.reader, revision),
  };

  async keepLeaseAlive(id: LeaseId): Promise<Lease> {
    this.#requireOpen();
    return this.#leases.timers.renew(id);
  }

  async listLeases(): Promise<LeaseId[]> {
    this.#requireOpen();
    return this.#leases.timers.ids();
  }

  /** Finishes the writes that were already submitted. */
  [Symbol.asyncDispose](): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  protected async leaseStatus(id: LeaseId): Promise<LeaseStatus | undefined> {
    this.#requireOpen();
    return this.#leases.timers.status(id);
  }

  protected async catchUp(): Promise<void> {
    this.#requireOpen();
  }

  protected submit(command: Command): Promise<Outcome> {
    return covered(this.#parts.reserve, needOf(command), () => {
      this.#requireOpen();
      return this.#commits.submit(command);
    });
  }

  #requireOpen(): void {
    if (this.#closed !== undefined) throw closedError();
  }

  async #close(): Promise<void> {
    await this.#commits.drained();
    this.#leases.stop();
    this.#database.close();
    // If this fails, the next start is as after a crash.
    const last = this.#heartbeats?.isReserving && this.#heartbeats.everything();
    if (last) await this.#parts.writer.apply([{ kind: "pass" }], last).catch(() => {});
    await this.#parts.resources[Symbol.asyncDispose]();
  }

  async #commit(commands: Command[]): Promise<Outcome[]> {
    const held: Outcome[] = [];
    for (const command of commands) {
      const outcome = this.#hold(command);
      if (outcome === undefined) return [...held, ...(await this.#write(commands.slice(held.length)))];
      held.push(outcome);
    }
    return held;
  }

  #hold(command: Command): Outcome | undefined {
    try {
      return this.#heartbeats?.hold(command);
    } catch (error) {
      return { kind: "failed", failure: toFailure(error) };
    }
  }

  async #write(commands: Command[]): Promise<Outcome[]> {
    try {
      const ahead = this.#heartbeats?.ahead(commands);
      const applied = await this.#parts.writer.apply(commands, ahead);
      const { position, outcomes } = applied;
      if (ahead !== undefined) this.#heartbeats?.committed(ahead, applied);
      this.#leases.observe(outcomes);
      this.#database.advance(position, applied.usage);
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
      const stored = readPosition(connection);
      const newestRow = connection.number("SELECT coalesce(max(revision), 0) FROM history") ?? 0;
      this.#database.advance(this.#heartbeats?.isReserving ? this.#heartbeats.recover(stored, newestRow) : stored);
      this.#leases.timers.reset(readLeases(connection));
    } catch (error) {
      log.error("cannot read the store's database", { error });
    }
  }
}
