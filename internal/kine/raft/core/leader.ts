import type { Journal } from "./journal.ts";
import type { RaftLog } from "./log.ts";
import { hasQuorum, isVoter, reachedByQuorum, type Survey } from "./membership.ts";
import { Progress } from "./progress.ts";
import type { Body, Entry, Limits, MemberId, Membership, Message, Send } from "./types.ts";

const GONE_AFTER_ELECTIONS = 3;

export interface RoleParts {
  id: MemberId;
  log: RaftLog;
  journal: Journal;
  limits: Limits;
  send: Send;
}

interface Read {
  from: MemberId;
  session: string;
  id: number;
}

type Content = Omit<Entry, "index" | "term">;

/** One term of leadership. */
export class Leader {
  readonly term: number;
  readonly #parts: RoleParts;
  readonly #followers = new Map<MemberId, Progress>();
  /** The requests that each session has had accepted, so that one sent twice is logged once. */
  readonly #sessions = new Map<string, { floor: number; accepted: Set<number> }>();
  /** Accepted, and waiting for the entries before them to be applied, so that many share each message and sync. */
  #gathered: { contents: Content[]; bytes: number; isDue: boolean } = { contents: [], bytes: 0, isDue: false };
  #snapshotsWanted: MemberId[] = [];
  #round = 1;
  #newReads: Read[] = [];
  readonly #confirming: { round: number; index: number; reads: Read[] }[] = [];
  #handover: { to: MemberId; ticks: number; isSent: boolean } | undefined;

  constructor(parts: RoleParts, term: number) {
    this.#parts = parts;
    this.term = term;
    this.#trackMembers();
    this.#append({});
  }

  /** Until an entry of its own term is committed, a leader does not know how far the commit index has come. */
  get isEstablished(): boolean {
    const { log } = this.#parts;
    return log.termAt(log.commit) === this.term;
  }

  get mayChangeMembers(): boolean {
    return this.isEstablished && this.#parts.log.isMembershipCommitted && this.#handover === undefined;
  }

  /** The entries after this index are still wanted by a follower that is there to take them. */
  get neededAfter(): number {
    return Math.min(...this.#followers.values().map((each) => (each.isActive ? each.match : Infinity)));
  }

  /** Returns whether a quorum still answers. If not, the leader must step down. */
  tick(): boolean {
    const { id, log, limits } = this.#parts;
    this.#round++;
    this.#gathered.isDue = this.#gathered.contents.length > 0;
    for (const follower of this.#followers.values()) follower.silentTicks++;
    if (this.#handover !== undefined && ++this.#handover.ticks > limits.electionTicks) this.#handover = undefined;
    const silentTicks = (each: MemberId): number => this.#followers.get(each)?.silentTicks ?? Infinity;
    return hasQuorum(log.membership, (each) => each === id || silentTicks(each) < 2 * limits.electionTicks);
  }

  receive(message: Message): void {
    const { from } = message;
    if (message.kind === "accept") this.#followers.get(from)?.accepted(message);
    if (message.kind === "reject" && this.#followers.get(from)?.rejected(message)) this.#snapshotsWanted.push(from);
    if (message.kind === "read") this.#newReads.push({ from, session: message.session, id: message.id });
    if (message.kind === "propose") this.#propose(message);
  }

  /** Returns the index of the change, or undefined if the last one is not yet settled. */
  changeMembers(membership: Membership): number | undefined {
    if (!this.mayChangeMembers) return undefined;
    this.#append({ membership });
    this.#trackMembers();
    return this.#parts.log.lastIndex;
  }

  /** Asks everyone anew. The function returned says who has answered since. */
  startSurvey(): () => Survey {
    const { id, log, limits } = this.#parts;
    const [round, commit] = [++this.#round, log.commit];
    return () => {
      const those = (holds: (follower: Progress) => boolean): Set<MemberId> =>
        new Set([...this.#followers].flatMap(([each, follower]) => (holds(follower) ? [each] : [])));
      return {
        leader: id,
        answered: those((follower) => follower.round >= round).add(id),
        caughtUp: those((follower) => follower.round >= round && follower.match >= commit).add(id),
        gone: those((follower) => follower.silentTicks >= GONE_AFTER_ELECTIONS * limits.electionTicks),
      };
    };
  }

  /** Has the voter that is furthest along take over. Returns false if none is in reach. */
  handOver(): boolean {
    const [best] = [...this.#followers]
      .filter(([id, { isActive }]) => isActive && isVoter(this.#parts.log.membership, id))
      .sort(([, left], [, right]) => right.match - left.match || left.silentTicks - right.silentTicks);
    if (best === undefined) return false;
    // The successor must have the whole log, so nothing may be added to it later.
    this.#appendGathered();
    this.#handover ??= { to: best[0], ticks: 0, isSent: false };
    return true;
  }

  snapshotEnded(id: MemberId): void {
    this.#followers.get(id)?.snapshotEnded();
  }

  takeSnapshotsWanted(): MemberId[] {
    const wanted = this.#snapshotsWanted;
    this.#snapshotsWanted = [];
    return wanted;
  }

  /** Acts on all that has come in since the last call, so that it shares messages. */
  flush(appliedIndex: number): void {
    const { log, send } = this.#parts;
    this.#advanceCommit();
    if (this.#gathered.isDue || appliedIndex === log.lastIndex) this.#appendGathered();
    this.#confirmReads();
    const isMoreComing = this.#gathered.contents.length > 0;
    for (const [id, follower] of this.#followers) {
      for (const append of follower.takeAppends(this.#round, isMoreComing)) send(id, append);
    }
    const handover = this.#handover;
    if (handover?.isSent === false && this.#followers.get(handover.to)?.match === log.lastIndex) {
      handover.isSent = true;
      send(handover.to, { kind: "handover" });
    }
  }

  /** What is dropped here, its sender asks for again. */
  #propose({ session, floor, requests }: Extract<Body, { kind: "propose" }>): void {
    const { log, limits } = this.#parts;
    if (this.#handover !== undefined || log.bytesBetween(log.commit, log.lastIndex) > limits.backlogBytes) return;
    const known = this.#sessions.get(session) ?? { floor, accepted: new Set() };
    this.#sessions.set(session, known);
    known.floor = Math.max(known.floor, floor);
    for (const id of known.accepted) {
      if (id >= known.floor) break;
      known.accepted.delete(id);
    }
    for (const { id, command } of requests) {
      if (id < known.floor || known.accepted.has(id)) continue;
      known.accepted.add(id);
      this.#gathered.contents.push({ command, session, request: id });
      this.#gathered.bytes += command.length;
    }
    if (this.#gathered.bytes >= limits.batchBytes) this.#appendGathered();
  }

  #appendGathered(): void {
    const { contents } = this.#gathered;
    if (contents.length === 0) return;
    this.#gathered = { contents: [], bytes: 0, isDue: false };
    for (const content of contents) this.#append(content);
  }

  #append(content: Content): void {
    const { log } = this.#parts;
    log.append({ index: log.lastIndex + 1, term: this.term, ...content });
  }

  #advanceCommit(): void {
    const { id, log, journal } = this.#parts;
    const matchOf = (each: MemberId): number =>
      each === id ? journal.durableIndex : (this.#followers.get(each)?.match ?? 0);
    const index = reachedByQuorum(log.membership, matchOf);
    // An entry of an earlier term can still be replaced, though a majority has it (Raft paper, 5.4.2).
    if (index > log.commit && log.termAt(index) === this.term) log.commit = index;
  }

  /** A read may see the commit index once a round that began after it shows that nobody else leads. */
  #confirmReads(): void {
    const { id, log, send } = this.#parts;
    if (this.#newReads.length > 0 && this.isEstablished) {
      this.#confirming.push({ round: ++this.#round, index: log.commit, reads: this.#newReads });
      this.#newReads = [];
    }
    if (this.#confirming.length === 0) return;
    const roundOf = (each: MemberId): number => (each === id ? this.#round : (this.#followers.get(each)?.round ?? 0));
    const confirmed = reachedByQuorum(log.membership, roundOf);
    const count = this.#confirming.findLastIndex(({ round }) => round <= confirmed) + 1;
    for (const { index, reads } of this.#confirming.splice(0, count)) {
      for (const read of reads) send(read.from, { kind: "readReply", session: read.session, id: read.id, index });
    }
  }

  #trackMembers(): void {
    const { id, log, limits } = this.#parts;
    const others = log.membership.members.map((member) => member.id).filter((each) => each !== id);
    for (const each of this.#followers.keys()) if (!others.includes(each)) this.#followers.delete(each);
    for (const each of others) if (!this.#followers.has(each)) this.#followers.set(each, new Progress(log, limits));
  }
}
