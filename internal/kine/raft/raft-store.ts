import { type StatsFs, statfsSync } from "node:fs";
import { messageOf } from "../../errors/inspect.ts";
import { untilAborted } from "../../lifecycle/run.ts";
import type { Backend, Maintenance } from "../backend.ts";
import { CommandStore } from "../sqlite/command-store.ts";
import type { StoreFiles } from "../sqlite/directory.ts";
import { closedError, diskFullError } from "../sqlite/failure.ts";
import { hashHistory } from "../sqlite/hash.ts";
import { type Need, needOf } from "../sqlite/reserve.ts";
import type { Command, Outcome } from "../sqlite/state-machine.ts";
import { type Lease, type LeaseId, type LeaseStatus, StoreError } from "../store.ts";
import { type LeaderCall, resultOf } from "./calls.ts";
import { encode } from "./codec.ts";
import { isVoter } from "./core/membership.ts";
import { LIMITS, MAX_COMMAND_BYTES, RESERVED_DISK_BYTES } from "./limits.ts";
import { type Member, RemovedError } from "./member.ts";
import type { PeerTls } from "./network.ts";

export interface RaftBackend extends Backend {
  /** A hint, for chores that one server should do. Two members can believe it for a moment. */
  readonly isLeader: boolean;
  /** Resolves after an abort, and rejects when this member has been removed or cannot go on. */
  run(signal: AbortSignal): Promise<void>;
  /** Does nothing if there is no such member. It refuses, with an OperatorError, to cost the cluster its quorum. */
  removeMember(name: string): Promise<void>;
  /** Listens at another address, and tells the others as soon as it reaches them. Its certificate must name the host. */
  move(peerUrl: string, listenAddress: string): Promise<void>;
  /** For connections made from now on. */
  replaceTls(tls: PeerTls): void;
}

/** The Store of a member: the cluster orders the commands, and its leader times the leases. */
export class RaftStore extends CommandStore implements RaftBackend {
  readonly #member: Member;
  readonly #files: StoreFiles;
  #pendingBytes = 0;
  #disk: StatsFs | undefined;
  #closed: Promise<void> | undefined;

  constructor(member: Member, files: StoreFiles) {
    super(member.database);
    this.#member = member;
    this.#files = files;
  }

  readonly maintenance: Maintenance = {
    status: async () => {
      this.#requireOpen();
      const { replica, database } = this.#member;
      const { leaderId, term, log } = replica.node;
      const { revision, appliedIndex } = database.reader.position;
      const ids = { clusterId: toId(log.membership.clusterId), memberId: toId(replica.id), leaderId: toId(leaderId) };
      const progress = { revision, term, commitIndex: log.commit, appliedIndex };
      return { ...ids, ...progress, ...database.status, isLearner: !isVoter(log.membership, replica.id) };
    },
    members: async () =>
      this.#member.replica.node.log.membership.members.map(({ id, peerUrl, ...rest }) => ({
        ...rest,
        id: toId(id),
        peerUrls: [peerUrl],
      })),
    defragment: () => this.#defragmentAll(),
    disarmAlarm: async () => this.#member.database.quota.disarm(),
    hash: async (revision) => {
      await this.catchUp();
      return hashHistory(this.#member.database.reader, revision);
    },
  };

  get isLeader(): boolean {
    return this.#member.replica.node.leader !== undefined && !this.#member.replica.signal.aborted;
  }

  async run(signal: AbortSignal): Promise<void> {
    await untilAborted(AbortSignal.any([signal, this.#member.replica.signal]));
    if (this.#member.failure !== undefined) throw this.#member.failure;
  }

  async removeMember(name: string): Promise<void> {
    const { id, node } = this.#member.replica;
    const isOwn = node.log.membership.members.some((each) => each.id === id && each.name === name);
    try {
      await this.#ask({ kind: "remove", name });
      if (!isOwn) await this.catchUp();
    } catch (error) {
      if (!isOwn || !(this.#member.failure instanceof RemovedError)) throw error;
    }
  }

  move(peerUrl: string, listenAddress: string): Promise<void> {
    this.#requireOpen();
    return this.#member.move(peerUrl, listenAddress);
  }

  replaceTls(tls: PeerTls): void {
    this.#member.network.replaceTls(tls);
  }

  keepLeaseAlive(id: LeaseId): Promise<Lease> {
    return this.#ask({ kind: "renew", id });
  }

  listLeases(): Promise<LeaseId[]> {
    return this.#ask({ kind: "leases" });
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.#closed ??= this.#member.leave().then(() => this.#files.resources.disposeAsync());
    return this.#closed;
  }

  protected leaseStatus(id: LeaseId): Promise<LeaseStatus | undefined> {
    return this.#ask({ kind: "leaseStatus", id });
  }

  protected async catchUp(): Promise<void> {
    this.#requireOpen();
    await this.#member.replica.catchUp();
  }

  protected async submit(command: Command): Promise<Outcome> {
    this.#requireOpen();
    const encoded = encode(command);
    const [need, { reserve }] = [needOf(command), this.#member];
    if (reserve?.isShort) await reserve.admit(need);
    this.#admit(encoded.length, need);
    this.#pendingBytes += encoded.length;
    try {
      return await this.#member.replica.submit(encoded);
    } finally {
      this.#pendingBytes -= encoded.length;
    }
  }

  #admit(bytes: number, need: Need): void {
    const { diskFault } = this.#member.replica;
    if (diskFault !== undefined) throw diskFault;
    if (bytes > MAX_COMMAND_BYTES) {
      throw new StoreError("InvalidArgument", `a write of ${bytes} bytes is over the limit of ${MAX_COMMAND_BYTES}`);
    }
    if (this.#pendingBytes + bytes > LIMITS.backlogBytes) {
      throw new StoreError("Unavailable", "too many writes are waiting for the store's members");
    }
    const { bavail, bsize, blocks } = this.#readDisk();
    // The log and the database each take a copy. Some file systems report no size at all.
    const neededBytes = 2 * (this.#pendingBytes + bytes);
    if (blocks === 0 || bavail * bsize >= RESERVED_DISK_BYTES + neededBytes) return;
    if (neededBytes >= (this.#member.reserve?.bytesFor(need) ?? 0)) throw diskFullError();
  }

  /** The writes of one turn of the event loop share a reading. */
  #readDisk(): StatsFs {
    if (this.#disk === undefined) {
      this.#disk = statfsSync(this.#files.directory);
      setImmediate(() => (this.#disk = undefined));
    }
    return this.#disk;
  }

  async #ask<Result>(call: LeaderCall): Promise<Result> {
    this.#requireOpen();
    return resultOf(await this.#member.calls.ask(call));
  }

  /** One member at a time, since each applies no writes meanwhile. */
  async #defragmentAll(): Promise<void> {
    this.#requireOpen();
    const member = this.#member;
    await member.defragment();
    const failures: string[] = [];
    for (const { id, name, peerUrl } of member.replica.node.log.membership.members) {
      if (id === member.replica.id) continue;
      await member
        .callDirectly(peerUrl, id, { kind: "defragment" })
        .then(resultOf)
        .catch((error: unknown) => failures.push(`${name} (${messageOf(error)})`));
    }
    if (failures.length > 0) throw new StoreError("Unavailable", `cannot defragment ${failures.join(", ")}`);
  }

  #requireOpen(): void {
    if (this.#closed !== undefined) throw closedError();
    this.#member.replica.signal.throwIfAborted();
  }
}

function toId(hexadecimal = ""): bigint {
  return BigInt(`0x0${hexadecimal}`);
}
