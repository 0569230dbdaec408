import type { Clock } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Logger } from "../../log/logger.ts";
import { Database } from "../sqlite/database.ts";
import type { StoreFiles } from "../sqlite/directory.ts";
import { closedError, toFailure } from "../sqlite/failure.ts";
import type { DiskReserve } from "../sqlite/reserve.ts";
import type { Outcome } from "../sqlite/state-machine.ts";
import { StoreError } from "../store.ts";
import { type Answer, type CallFrame, Calls, type LeaderCall } from "./calls.ts";
import type { Channel } from "./channel.ts";
import { type Applicant, REMOVED } from "./core/membership.ts";
import type { MemberId, Message } from "./core/types.ts";
import { LeaderDuties } from "./leader-duties.ts";
import { ELECTION_MS } from "./limits.ts";
import { Links } from "./links.ts";
import type { LogFile, StoredLog } from "./log-file.ts";
import { type Hello, Network, type PeerTls } from "./network.ts";
import { Replica } from "./replica.ts";
import { takeSeat } from "./seat.ts";
import { Snapshots } from "./snapshots.ts";

export interface MemberParts {
  files: StoreFiles;
  logFile: LogFile;
  reserve: DiskReserve | undefined;
  name: string;
  peerUrl: string;
  clientUrls: string[];
  tls: PeerTls;
  clock: Clock;
  peerClock: Clock;
  log: Logger;
  quotaBytes?: number | undefined;
}

/** Asked on a connection of its own: a joiner has no link yet, and a defragment takes long. */
export type DirectCall = Extract<LeaderCall, { kind: "join" }> | { kind: "defragment" };

export class RemovedError extends OperatorError {
  constructor() {
    super(REMOVED.problem, { fix: REMOVED.fix });
  }
}

/** Joins the parts of one running member, and ends them together. */
export class Member {
  readonly database: Database;
  readonly replica: Replica;
  readonly network: Network;
  readonly calls: Calls;
  readonly reserve: DiskReserve | undefined;
  readonly #parts: MemberParts;
  readonly #links: Links<Message | CallFrame>;
  readonly #snapshots: Snapshots;
  readonly #duties: LeaderDuties;
  #failure: unknown;
  #reportedLeader: MemberId | undefined;
  #isLeaving = false;
  #stopped: Promise<void> | undefined;

  constructor(parts: MemberParts, stored: StoredLog) {
    const { files, logFile, reserve, peerUrl, tls, peerClock: clock, log } = parts;
    this.#parts = parts;
    this.reserve = reserve;
    this.network = new Network({
      id: stored.identity.id,
      peerUrl,
      tls,
      log,
      membership: () => this.replica.applied.membership,
      serve: (hello, channel) => this.#serve(hello, channel),
      onRemoved: () => this.#fail(new RemovedError()),
    });
    this.database = new Database({ ...files, clock: parts.clock, log, quotaBytes: parts.quotaBytes, reserve });
    const replica = new Replica(
      {
        ...{ files, database: this.database, logFile, reserve, clock, log },
        send: (message) => this.#links.send(message.to, message),
        sendSnapshot: (to) => void this.#snapshots.send(to),
        onStep: (outcomes) => this.#observe(outcomes),
        onFailure: (error) => this.#fail(error),
      },
      stored,
    );
    this.replica = replica;
    this.#links = new Links({
      ...{ network: this.network, clock, log },
      membership: () => replica.node.log.membership,
      onFrame: (from, frame) => this.#receive(from, frame),
    });
    const dial = (to: MemberId): Promise<Channel> => this.network.dial(this.#links.urlOf(to) ?? "", "snapshot", to);
    this.#snapshots = new Snapshots({ files, replica, clock, log, dial });
    this.#duties = new LeaderDuties({ replica, connection: files.connection, clock: parts.clock, log });
    this.calls = new Calls({
      ...{ replica, clock },
      send: (to, frame) => this.#links.send(to, frame),
      serve: (call) => this.#duties.serve(call),
    });
  }

  /** Why the member stopped by itself, if it has. */
  get failure(): unknown {
    return this.#failure;
  }

  get applicant(): Applicant {
    const { name, clientUrls } = this.#parts;
    return { id: this.replica.id, name, peerUrl: this.network.peerUrl, clientUrls };
  }

  async move(peerUrl: string, listenAddress: string): Promise<void> {
    const { peerClock: clock, log } = this.#parts;
    await this.network.move(peerUrl, listenAddress);
    takeSeat({ member: this, clock, log }, []).catch((error: unknown) => {
      if (!this.replica.signal.aborted) this.#fail(error);
    });
  }

  async callDirectly(url: string, to: MemberId | undefined, call: DirectCall, timeoutMs = 0): Promise<Answer> {
    using channel = await this.network.dial(url, "call", to);
    channel.socket.setTimeout(timeoutMs);
    channel.send(call);
    return await channel.receive<Answer>();
  }

  /** Leaves no byte of a value compacted by now in this member's files. */
  async defragment(): Promise<void> {
    await this.replica.catchUp();
    await this.database.defragment();
    // Only a copy begun before this can hold such a value.
    await this.#snapshots.cancelAll();
    await this.replica.forgetApplied();
  }

  /** Finishes the requests under way if it soon can, and spares the cluster an election. */
  async leave(): Promise<void> {
    const { replica } = this;
    const { node } = replica;
    this.#isLeaving = true;
    try {
      await replica.until(() => node.requests.isIdle, 2 * ELECTION_MS);
      if (node.leader?.handOver() === true) {
        replica.wake();
        await replica.until(() => node.leaderId !== undefined && node.leader === undefined, ELECTION_MS);
      }
    } catch {
      // It has stopped already.
    }
    await this.#stop(closedError());
  }

  #stop(reason: StoreError): Promise<void> {
    this.#stopped ??= (async () => {
      this.#duties.stop();
      this.database.close();
      await Promise.all([this.replica.stop(reason), this.network[Symbol.asyncDispose](), this.#snapshots.cancelAll()]);
    })();
    return this.#stopped;
  }

  #fail(error: unknown): void {
    this.#failure ??= error;
    void this.#stop(new StoreError("Unavailable", `this member has stopped: ${messageOf(error)}`, { cause: error }));
  }

  #observe(outcomes: Outcome[]): void {
    const { log, files } = this.#parts;
    const { node } = this.replica;
    this.#duties.observe(outcomes);
    if (node.hasLostEntries) {
      throw new OperatorError(`${files.directory} lacks writes that it once had, as an old copy of it would`, {
        fix: "move it aside, and join again with --server and the token",
      });
    }
    if (node.leaderId === this.#reportedLeader) return;
    this.#reportedLeader = node.leaderId;
    const leader = node.log.membership.members.find(({ id }) => id === node.leaderId)?.name ?? node.leaderId;
    if (leader === undefined) log.info("the store has no leader");
    else log.info("the store has a leader", { leader, term: node.term });
  }

  #receive(from: MemberId, frame: Message | CallFrame): void {
    if (frame.kind === "call" || frame.kind === "answer") this.calls.receive(from, frame);
    else if (frame.kind !== "handover" || !this.#isLeaving) this.replica.receive({ ...frame, from });
  }

  async #serve(hello: Hello, channel: Channel): Promise<void> {
    this.#links.noteAddress(hello);
    if (hello.purpose === "link") return this.#links.serve(hello, channel);
    if (hello.purpose === "snapshot") return this.#snapshots.receive(channel);
    const call = await channel.receive<DirectCall>();
    const answering: Promise<Answer> =
      call.kind === "join" ? this.calls.ask(call) : this.defragment().then(() => ({ kind: "done" }));
    await channel.deliver(await answering.catch((error): Answer => ({ kind: "failed", failure: toFailure(error) })));
  }
}
