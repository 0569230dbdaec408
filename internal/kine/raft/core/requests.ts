import { type RaftLog, sizeOf } from "./log.ts";
import type { Body, Entry, Limits, Point } from "./types.ts";

// A request that a quorum has settled waits only for this member's database, which a defragment can hold up.
const SETTLED_PATIENCE = 6;

interface Proposal {
  id: number;
  command: Uint8Array;
  ticks: number;
  /** Only the leader of this term can log it. */
  sentInTerm: number | undefined;
  onlyInTerm: number | undefined;
}

interface Read {
  id: number;
  ticks: number;
  index: number | undefined;
}

/** This member's own writes and reads. It sends each until it is answered, and no write can take effect twice. */
export class Requests {
  readonly #session: string;
  readonly #log: RaftLog;
  readonly #limits: Limits;
  readonly #proposals = new Map<number, Proposal>();
  #unsent: Proposal[] = [];
  #reads: Read[] = [];
  #lastId = 0;
  #asked = { id: 0, term: 0 };
  #applied: Point;
  #failed: number[] = [];

  constructor(session: string, log: RaftLog, limits: Limits) {
    this.#session = session;
    this.#log = log;
    this.#limits = limits;
    this.#applied = log.pointAt(log.commit);
  }

  get isIdle(): boolean {
    return this.#proposals.size === 0 && this.#reads.length === 0;
  }

  /** Returns the `request` that its entry will have. With `onlyInTerm`, it is passed on to no later leader. */
  propose(command: Uint8Array, onlyInTerm?: number): number {
    const proposal = { id: ++this.#lastId, command, ticks: 0, sentInTerm: undefined, onlyInTerm };
    this.#proposals.set(proposal.id, proposal);
    this.#unsent.push(proposal);
    return proposal.id;
  }

  read(): number {
    this.#reads.push({ id: ++this.#lastId, ticks: 0, index: undefined });
    return this.#lastId;
  }

  tick(): void {
    if (this.isIdle) return;
    const { commit, lastIndex } = this.#log;
    const { requestTicks, electionTicks } = this.#limits;
    const isLate = (ticks: number, index = Infinity): boolean =>
      ticks > (index <= commit ? SETTLED_PATIENCE * requestTicks : requestTicks);
    const logged = new Map<number | undefined, number>();
    for (const { session, request, index } of this.#log.between(this.#applied.index, lastIndex)) {
      if (session === this.#session) logged.set(request, index);
    }
    for (const proposal of this.#proposals.values()) {
      if (isLate(++proposal.ticks, logged.get(proposal.id))) this.#fail(proposal.id);
    }
    this.#resend(({ id, ticks }) => ticks % electionTicks === 0 && !logged.has(id));
    for (const read of this.#reads) if (isLate(++read.ticks, read.index)) this.#failed.push(read.id);
    this.#reads = this.#reads.filter(({ ticks, index }) => !isLate(ticks, index));
    if (this.#reads.some(({ ticks, index }) => ticks > 1 && index === undefined)) this.#asked.id = 0;
  }

  /** What to send to the leader of this term. */
  takeMessages(term: number): Body[] {
    const session = this.#session;
    const messages: Body[] = [];
    const newest = this.#reads.at(-1);
    if (newest !== undefined && newest.index === undefined && (newest.id > this.#asked.id || term > this.#asked.term)) {
      this.#asked = { id: newest.id, term };
      messages.push({ kind: "read", session, id: newest.id });
    }
    let requests: Extract<Body, { kind: "propose" }>["requests"] = [];
    let bytes = Infinity;
    for (const proposal of this.#unsent.splice(0)) {
      const { id, command, sentInTerm = term, onlyInTerm = term } = proposal;
      if (onlyInTerm !== term) this.#fail(id);
      // One that an earlier leader may have logged waits until that is known.
      if (!this.#proposals.has(id) || sentInTerm !== term) continue;
      proposal.sentInTerm = term;
      bytes += sizeOf(proposal);
      if (bytes > this.#limits.batchBytes) {
        [requests, bytes] = [[], sizeOf(proposal)];
        messages.push({ kind: "propose", session, floor: this.#proposals.keys().next().value ?? id, requests });
      }
      requests.push({ id, command });
    }
    return messages;
  }

  /** The answer holds for every read that had begun when the question was sent. */
  answered({ session, id, index }: Extract<Body, { kind: "readReply" }>): void {
    if (session !== this.#session) return;
    for (const read of this.#reads) if (read.id <= id) read.index ??= index;
  }

  applied(entries: Entry[]): void {
    for (const { session, request = 0 } of entries) if (session === this.#session) this.#proposals.delete(request);
    this.#advance(entries.at(-1) ?? this.#applied);
  }

  /** A snapshot does not tell which proposals it holds. */
  installed(point: Point): void {
    for (const { id, sentInTerm = Infinity } of this.#proposals.values()) if (sentInTerm <= point.term) this.#fail(id);
    this.#advance(point);
  }

  /** The reads that the state machine can now serve. */
  takeReadable(): number[] {
    const isReadable = ({ index = Infinity }: Read): boolean => index <= this.#applied.index;
    if (!this.#reads.some(isReadable)) return [];
    const ids = this.#reads.filter(isReadable).map(({ id }) => id);
    this.#reads = this.#reads.filter((read) => !isReadable(read));
    return ids;
  }

  /** A write among them may or may not take effect. */
  takeFailed(): number[] {
    return this.#failed.splice(0);
  }

  /** No entry of an earlier term can follow one of this term, so what has not come by now was lost. */
  #advance({ index, term }: Point): void {
    const isNewTerm = term > this.#applied.term;
    this.#applied = { index, term };
    if (!isNewTerm) return;
    for (const proposal of this.#proposals.values()) {
      if ((proposal.sentInTerm ?? term) < term) proposal.sentInTerm = undefined;
    }
    this.#resend(() => false);
  }

  #resend(isDue: (proposal: Proposal) => boolean): void {
    this.#unsent = [...this.#proposals.values()].filter((each) => each.sentInTerm === undefined || isDue(each));
  }

  #fail(id: number): void {
    if (this.#proposals.delete(id)) this.#failed.push(id);
  }
}
