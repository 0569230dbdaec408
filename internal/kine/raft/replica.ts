import { setMaxListeners } from "node:events";
import type { Clock } from "../../clock/clock.ts";
import { retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import type { Database } from "../sqlite/database.ts";
import { syncLog } from "../sqlite/database-file.ts";
import type { StoreFiles } from "../sqlite/directory.ts";
import { fromFailure, toStoreError } from "../sqlite/failure.ts";
import { readPosition } from "../sqlite/format.ts";
import { covered, type DiskReserve } from "../sqlite/reserve.ts";
import type { Outcome } from "../sqlite/state-machine.ts";
import { StoreError } from "../store.ts";
import { sizeOf } from "./core/log.ts";
import { type Application, RaftNode } from "./core/node.ts";
import type { Checkpoint, Entry, LogWrite, MemberId, Message } from "./core/types.ts";
import { LIMITS, TICK_MS, TRUNCATION_BYTES } from "./limits.ts";
import type { LogFile, StoredLog } from "./log-file.ts";
import { randomId } from "./prepare.ts";
import { commandsOf, readCheckpoint } from "./state.ts";

export interface ReplicaParts {
  files: StoreFiles;
  database: Database;
  logFile: LogFile;
  reserve: DiskReserve | undefined;
  clock: Clock;
  log: Logger;
  send: (message: Message) => void;
  sendSnapshot: (to: MemberId) => void;
  /** After each step of the node, with the outcomes of what was applied in it. */
  onStep: (outcomes: Outcome[]) => void;
  /** The member cannot go on. */
  onFailure: (error: unknown) => void;
}

export interface Snapshot {
  path: string;
  checkpoint: Checkpoint;
  compactedRevision: number;
}

/** Does the work that a RaftNode hands out. The log, the database and the heartbeats never wait for each other. */
export class Replica {
  readonly id: MemberId;
  readonly node: RaftNode;
  readonly #parts: ReplicaParts;
  readonly #session = randomId();
  readonly #stopping = new AbortController();
  readonly #requests = new Map<number, PromiseWithResolvers<Outcome>>();
  readonly #waits = new Set<() => void>();
  readonly #work = new Set<Promise<void>>();
  /** Why each disk operation that is now being retried has failed. */
  readonly #faults = new Map<string, StoreError>();
  #applied: Checkpoint;
  #snapshot: Snapshot | undefined;
  #untruncatedBytes: number;
  #writes = { started: 0, done: 0 };
  #isStepDue = false;
  #cancelTick: (() => void) | undefined;

  constructor(parts: ReplicaParts, stored: StoredLog) {
    this.#parts = parts;
    this.id = stored.identity.id;
    this.#applied = readCheckpoint(parts.files.connection);
    this.#untruncatedBytes = stored.entries.reduce((total, entry) => total + sizeOf(entry), 0);
    const options = { id: this.id, session: this.#session, limits: LIMITS, random: Math.random };
    this.node = new RaftNode({ ...options, applied: this.#applied, stored });
    setMaxListeners(0, this.signal);
  }

  /** Aborts, with a StoreError, when the replica stops. */
  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  get applied(): Checkpoint {
    return this.#applied;
  }

  get diskFault(): StoreError | undefined {
    return this.#faults.values().next().value;
  }

  /** Call after anything is done to the node. All that happens in one turn of the event loop shares a step. */
  wake(): void {
    if (this.#isStepDue) return;
    this.#isStepDue = true;
    setImmediate(() => {
      this.#isStepDue = false;
      this.#guard(() => this.#step());
    });
  }

  receive(message: Message): void {
    this.#guard(() => this.node.receive(message));
    this.wake();
  }

  async submit(command: Uint8Array, onlyInTerm?: number): Promise<Outcome> {
    const outcome = await this.#await(() => this.node.requests.propose(command, onlyInTerm));
    if (outcome.kind === "failed") throw fromFailure(outcome.failure);
    return outcome;
  }

  async catchUp(): Promise<void> {
    await this.#await(() => this.node.requests.read());
  }

  /** Resolves to whether the condition came to hold in time. It is looked at after each step. */
  until(condition: () => boolean, timeoutMs = Number.POSITIVE_INFINITY): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const end = (): void => {
        cancel?.();
        this.#waits.delete(check);
        if (this.signal.aborted) reject(this.signal.reason);
        else resolve(condition());
      };
      const check = (): void => {
        if (this.signal.aborted || condition()) end();
      };
      const cancel = Number.isFinite(timeoutMs) ? this.#parts.clock.after(timeoutMs, end) : undefined;
      this.#waits.add(check);
      check();
    });
  }

  /** Resolves once the snapshot's file is no longer needed. */
  async install(snapshot: Snapshot, term: number): Promise<void> {
    if (!this.node.offerSnapshot(term, snapshot.checkpoint)) return;
    this.#snapshot = snapshot;
    this.wake();
    await this.until(() => this.#snapshot !== snapshot);
  }

  /** Drops every applied entry, from the disk and from what could still be sent to a peer. */
  async forgetApplied(): Promise<void> {
    while (!(await this.#truncate({ keepsTail: false }))) this.signal.throwIfAborted();
    const write = this.#writes.started + 1;
    await this.until(() => this.#writes.done >= write || this.diskFault !== undefined);
    if (this.#writes.done < write) throw this.diskFault;
  }

  /** Fails every request, and resolves once the disk is left alone. */
  async stop(reason: StoreError): Promise<void> {
    this.#stopping.abort(reason);
    this.#cancelTick?.();
    for (const id of this.#requests.keys()) this.#take(id)?.reject(this.signal.reason);
    for (const check of this.#waits) check();
    await Promise.all(this.#work);
  }

  #await(request: () => number): Promise<Outcome> {
    this.signal.throwIfAborted();
    const answer = Promise.withResolvers<Outcome>();
    this.#requests.set(request(), answer);
    this.wake();
    return answer.promise;
  }

  #take(id: number): PromiseWithResolvers<Outcome> | undefined {
    const answer = this.#requests.get(id);
    this.#requests.delete(id);
    return answer;
  }

  #step(): void {
    const { send, sendSnapshot, onStep, clock } = this.#parts;
    const { messages, write, apply, snapshotsWanted, readable, failed } = this.node.takeOutput();
    if (write !== undefined) this.#start(this.#write(write));
    for (const message of messages) send(message);
    if (apply !== undefined) this.#start(this.#apply(apply));
    for (const to of snapshotsWanted) sendSnapshot(to);
    for (const id of readable) this.#take(id)?.resolve({ kind: "done" });
    for (const id of failed) this.#take(id)?.reject(noQuorumError(this.diskFault));
    if (this.node.needsTicks) this.#cancelTick ??= clock.after(TICK_MS, () => this.#tick());
    onStep([]);
    for (const check of this.#waits) check();
  }

  /** Ticks are counted, not measured: a process that was paused hears its peers before it gives up on them. */
  #tick(): void {
    this.#cancelTick = undefined;
    this.#guard(() => this.node.tick());
    this.wake();
  }

  async #write(write: LogWrite): Promise<void> {
    this.#writes.started++;
    await this.#insist("cannot write the Raft log", () => this.#parts.logFile.write(write));
    this.#writes.done++;
    this.node.wrote();
  }

  async #apply(application: Application): Promise<void> {
    if (application.kind === "entries") await this.#replay(application.entries);
    else if (this.#snapshot !== undefined) await this.#install(this.#snapshot);
    this.node.applied();
    if (this.#untruncatedBytes < TRUNCATION_BYTES) return;
    this.#untruncatedBytes = 0;
    this.#start(this.#insist("cannot sync the database", () => this.#truncate({ keepsTail: true })));
  }

  async #replay(entries: Entry[]): Promise<void> {
    const { files, database, onStep } = this.#parts;
    const { index, term } = entries.at(-1) ?? this.#applied;
    const replay = { afterIndex: this.#applied.index, term, commands: commandsOf(entries) };
    const { position, outcomes, usage } = await this.#insist("cannot apply the Raft log", () =>
      files.writer.replay(replay),
    );
    const { membership = this.#applied.membership } = entries.findLast((entry) => entry.membership) ?? {};
    this.#applied = { index, term, membership };
    database.advance(position, usage);
    onStep(outcomes);
    for (const [place, entry] of entries.entries()) {
      this.#untruncatedBytes += sizeOf(entry);
      const outcome = outcomes[place];
      if (entry.session === this.#session && outcome !== undefined) this.#take(entry.request ?? 0)?.resolve(outcome);
    }
  }

  async #install({ path, checkpoint, compactedRevision }: Snapshot): Promise<void> {
    const { files, database, log } = this.#parts;
    // A watch that needs what the snapshot has purged must fail, not skip it.
    database.reader.abandonBefore(compactedRevision);
    await this.#insist("cannot install a snapshot", async () => {
      await files.writer.install(path);
      await syncLog(files.connection.path);
    });
    this.#applied = checkpoint;
    this.#snapshot = undefined;
    database.replaced(readPosition(files.connection));
    log.info("installed the leader's snapshot", { revision: database.reader.position.revision });
  }

  /** Resolves to false if a snapshot overtook it. */
  async #truncate(options: { keepsTail: boolean }): Promise<boolean> {
    const { index } = this.#applied;
    await syncLog(this.#parts.files.connection.path);
    const isCurrent = index >= this.node.log.base.index;
    this.node.truncate(index, options);
    this.wake();
    return isCurrent;
  }

  /** Nothing in the log may be skipped, so a fault of the disk is waited out. Meanwhile another member should lead. */
  async #insist<Result>(failure: string, operation: () => Promise<Result>): Promise<Result> {
    const { clock, log, reserve } = this.#parts;
    const once = (): Promise<Result> => operation().catch((error: unknown) => Promise.reject(toStoreError(error)));
    const attempt = (): Promise<Result> =>
      covered(reserve, "free", once).catch((error: unknown) => {
        this.#faults.set(failure, toStoreError(error));
        this.node.leader?.handOver();
        this.wake();
        throw error;
      });
    const backoff = { initialMs: TICK_MS, maxMs: 20 * TICK_MS };
    const result = await retry(attempt, { failure, clock, log, signal: this.signal, backoff });
    this.#faults.delete(failure);
    this.signal.throwIfAborted();
    return result;
  }

  #start(work: Promise<unknown>): void {
    const ended = work
      .then(
        () => this.wake(),
        (error: unknown) => this.#fail(error),
      )
      .finally(() => this.#work.delete(ended));
    this.#work.add(ended);
  }

  #guard(work: () => void): void {
    try {
      if (!this.signal.aborted) work();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    if (!this.signal.aborted) this.#parts.onFailure(error);
  }
}

export function noQuorumError(fault?: StoreError): StoreError {
  const reason = fault?.message ?? "a majority of the servers must be up and in reach";
  return new StoreError("Unavailable", `the store's members did not agree in time: ${reason}`);
}
