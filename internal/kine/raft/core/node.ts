import assert from "node:assert";
import { type Campaign, grantsVote, planTimeoutTicks, type VoteRequest } from "./election.ts";
import { Follower } from "./follower.ts";
import { Journal } from "./journal.ts";
import { Leader, type RoleParts } from "./leader.ts";
import { RaftLog } from "./log.ts";
import { hasQuorum, isVoter } from "./membership.ts";
import { Requests } from "./requests.ts";
import type { Append, Ballot, Body, Checkpoint, Entry, Limits, LogWrite, MemberId, Message, Point } from "./types.ts";

export interface NodeOptions {
  id: MemberId;
  /** Differs at each start. */
  session: string;
  limits: Limits;
  /** From 0 up to 1. */
  random: () => number;
  /** What the state machine and the log hold. Both must be on disk. */
  applied: Checkpoint;
  stored: { ballot: Ballot; base: Point; entries: Entry[] };
}

export type Application = { kind: "entries"; entries: Entry[] } | { kind: "snapshot"; checkpoint: Checkpoint };

/** The work that a node hands to its caller. */
export interface Output {
  /** Send them at once. They may be lost, repeated or reordered. */
  messages: Message[];
  /** Call `wrote` once it is on disk. */
  write: LogWrite | undefined;
  /** Call `applied` once it is done. A snapshot must be on disk by then; entries need not be. */
  apply: Application | undefined;
  /** Send each a snapshot, and call `leader.snapshotEnded` however that goes. */
  snapshotsWanted: MemberId[];
  readable: number[];
  failed: number[];
}

/** One member's Raft, with no clock, disk or socket. Call `takeOutput` some time after any other call. */
export class RaftNode {
  readonly log: RaftLog;
  readonly requests: Requests;
  /** Set when the leader knows of entries on our disk that are not there. Such a member must stop. */
  hasLostEntries = false;
  readonly #options: Pick<NodeOptions, "id" | "limits" | "random">;
  readonly #journal: Journal;
  readonly #parts: RoleParts;
  #ballot: Ballot;
  #role: Leader | Follower | Campaign | undefined;
  #ticksToCampaign = 0;
  #candidacies = 0;
  #appliedIndex: number;
  #applying: Application | undefined;
  #offered: Checkpoint | undefined;
  #messages: Message[] = [];
  /** Votes and requests for them. One that left before the ballot was on disk could elect two leaders. */
  #held: Message[] = [];

  constructor({ id, session, limits, random, applied, stored }: NodeOptions) {
    this.#options = { id, limits, random };
    this.#ballot = stored.ballot.term >= applied.term ? stored.ballot : { term: applied.term };
    this.#appliedIndex = applied.index;
    this.log = new RaftLog(applied, stored.base, stored.entries);
    // The state machine can be ahead: it takes snapshots, and entries that a quorum without us has on disk.
    const isOutrun = this.log.termAt(applied.index) !== applied.term;
    if (isOutrun) this.log.restartAt(applied);
    this.#journal = new Journal(this.log, stored.ballot);
    if (isOutrun) this.#journal.rebase(applied);
    this.requests = new Requests(session, this.log, limits);
    this.#parts = { id, limits, log: this.log, journal: this.#journal, send: (to, body) => this.#send(to, body) };
    this.#restartTimer();
    if (hasQuorum(this.log.membership, (each) => each === id)) this.#campaign("trial");
  }

  get term(): number {
    return this.#ballot.term;
  }

  /** Present while this member leads. */
  get leader(): Leader | undefined {
    return this.#role instanceof Leader ? this.#role : undefined;
  }

  get leaderId(): MemberId | undefined {
    if (this.#role instanceof Follower) return this.#role.leader;
    return this.leader && this.#options.id;
  }

  /** A member that is alone and idle has nothing to time. */
  get needsTicks(): boolean {
    return this.leader === undefined || this.log.membership.members.length > 1 || !this.requests.isIdle;
  }

  tick(): void {
    this.requests.tick();
    const role = this.#role;
    if (role instanceof Leader) {
      // A leader cannot refuse entries as a follower can, so its backlog would have no bound.
      if (this.#isBacklogged) role.handOver();
      if (!role.tick()) this.#standDown();
      return;
    }
    if (role instanceof Follower) role.silentTicks++;
    if (this.#journal.hasSaved(this.#ballot) && --this.#ticksToCampaign <= 0) this.#campaign("trial");
  }

  receive(message: Message): void {
    if (message.kind === "voteRequest") this.#vote(message);
    else if (message.kind === "voteReply" && message.isTrial && message.granted) this.#count(message, this.term + 1);
    else if (message.term >= this.term) this.#receiveCurrent(message);
    // Tells a leader that it has been deposed.
    else if (message.kind === "append") this.#send(message.from, { kind: "voteReply", isTrial: true, granted: false });
  }

  /** Returns whether the snapshot is needed. If so, keep it until an output has had it applied. */
  offerSnapshot(term: number, checkpoint: Checkpoint): boolean {
    const { log } = this;
    if (term !== this.term || !(this.#role instanceof Follower) || this.#offered !== undefined) return false;
    if (checkpoint.index <= log.commit || log.termAt(checkpoint.index) === checkpoint.term) return false;
    this.#offered = checkpoint;
    return true;
  }

  wrote(): void {
    this.#journal.wrote();
    this.#tally();
  }

  applied(): void {
    const done = this.#applying;
    assert(done !== undefined, "nothing is being applied");
    this.#applying = undefined;
    if (done.kind === "entries") {
      this.#appliedIndex += done.entries.length;
      this.requests.applied(done.entries);
      return;
    }
    const { checkpoint } = done;
    this.#offered = undefined;
    this.#appliedIndex = checkpoint.index;
    this.log.restartAt(checkpoint);
    this.#journal.forgetAfter(0);
    this.#journal.rebase(checkpoint);
    this.requests.installed(checkpoint);
  }

  /** The state machine is on disk up to this index, so the log need no longer be. */
  truncate(index: number, { keepsTail }: { keepsTail: boolean }): void {
    const { log } = this;
    const { tailBytes, backlogBytes } = this.#options.limits;
    if (index < log.base.index) return;
    this.#journal.rebase(log.pointAt(index));
    const needed = Math.max(this.leader?.neededAfter ?? index, log.startOfTail(index, backlogBytes));
    const hasPeers = log.membership.members.length > 1;
    log.dropThrough(keepsTail && hasPeers ? Math.min(needed, log.startOfTail(index, tailBytes)) : index);
  }

  takeOutput(): Output {
    const { leaderId, leader, requests } = this;
    if (leaderId !== undefined) for (const body of requests.takeMessages(this.term)) this.#send(leaderId, body);
    if (this.#role instanceof Follower) this.#role.flush();
    leader?.flush(this.#appliedIndex);
    const messages = this.#messages;
    this.#messages = [];
    if (this.#held.length > 0 && this.#journal.hasSaved(this.#ballot)) messages.push(...this.#held.splice(0));
    return {
      messages,
      write: this.#journal.takeWrite(this.#ballot),
      apply: this.#takeApplication(),
      snapshotsWanted: leader?.takeSnapshotsWanted() ?? [],
      readable: this.#offered === undefined ? requests.takeReadable() : [],
      failed: requests.takeFailed(),
    };
  }

  get #isBacklogged(): boolean {
    return this.log.bytesBetween(this.#appliedIndex, this.log.commit) > this.#options.limits.backlogBytes;
  }

  #receiveCurrent(message: Message): void {
    if (message.term > this.term) this.#enterTerm(message.term);
    if (message.kind === "append") this.#follow(message);
    else if (message.kind === "readReply") this.requests.answered(message);
    else if (message.kind === "handover") this.#campaign("handover");
    else if (message.kind !== "voteReply") this.leader?.receive(message);
    else if (message.granted) this.#count(message, this.term);
  }

  #follow(append: Append & { from: MemberId }): void {
    const { log } = this;
    assert(this.leader === undefined, "a term must have one leader");
    this.hasLostEntries ||= append.match > log.lastIndex;
    if (this.hasLostEntries) return;
    const follower = this.#role instanceof Follower ? this.#role : new Follower(this.#parts, append.from);
    this.#role = follower;
    this.#candidacies = 0;
    this.#restartTimer();
    follower.receive(append, this.#isBacklogged || this.#offered !== undefined);
  }

  #vote(request: VoteRequest): void {
    const { from, term, isTrial, isHandover } = request;
    const role = this.#role;
    // The margin is for members whose ticks lag the candidate's.
    const hearsLeader = role instanceof Follower && role.silentTicks < this.#options.limits.electionTicks - 2;
    if ((hearsLeader || role instanceof Leader) && !isHandover) return;
    if (!isTrial && term > this.term) this.#enterTerm(term);
    const granted = grantsVote(this.#ballot, this.log.pointAt(this.log.lastIndex), request);
    const reply: Message = { kind: "voteReply", isTrial, granted, from: this.#options.id, to: from, term };
    if (!granted) this.#messages.push({ ...reply, term: this.term });
    else if (isTrial) this.#messages.push(reply);
    else {
      this.#ballot = { term, votedFor: from };
      this.#standDown();
      this.#held.push(reply);
    }
  }

  #campaign(kind: "trial" | "election" | "handover"): void {
    const { id } = this.#options;
    const { membership, lastIndex } = this.log;
    this.#standDown();
    if (!isVoter(membership, id) || this.#offered !== undefined) return;
    const [isTrial, term] = [kind === "trial", this.term + 1];
    if (!isTrial) {
      this.#candidacies++;
      this.#enterTerm(term);
      this.#ballot = { term, votedFor: id };
    }
    this.#role = { isTrial, votes: new Set([id]) };
    const request = { last: this.log.pointAt(lastIndex), isTrial, isHandover: kind === "handover", from: id, term };
    for (const { id: to, isLearner } of membership.members) {
      if (to === id || isLearner) continue;
      (isTrial ? this.#messages : this.#held).push({ kind: "voteRequest", ...request, to });
    }
    this.#tally();
  }

  #count({ from, term, isTrial }: Extract<Message, { kind: "voteReply" }>, campaignTerm: number): void {
    const campaign = this.#runningCampaign();
    if (campaign?.isTrial !== isTrial || term !== campaignTerm) return;
    campaign.votes.add(from);
    this.#tally();
  }

  #tally(): void {
    const campaign = this.#runningCampaign();
    if (campaign === undefined || !hasQuorum(this.log.membership, (id) => campaign.votes.has(id))) return;
    if (campaign.isTrial) this.#campaign("election");
    else if (this.#journal.hasSaved(this.#ballot)) {
      this.#candidacies = 0;
      this.#role = new Leader(this.#parts, this.term);
    }
  }

  #runningCampaign(): Campaign | undefined {
    return this.#role instanceof Leader || this.#role instanceof Follower ? undefined : this.#role;
  }

  #enterTerm(term: number): void {
    if (this.leader !== undefined) this.#restartTimer();
    this.#role = undefined;
    this.#ballot = { term };
    this.#held = [];
  }

  #standDown(): void {
    this.#role = undefined;
    this.#restartTimer();
  }

  #restartTimer(): void {
    const { limits, random } = this.#options;
    this.#ticksToCampaign = planTimeoutTicks(limits.electionTicks, this.#candidacies, random());
  }

  #takeApplication(): Application | undefined {
    const { log } = this;
    // After a crash, the state machine must not know of a term that the ballot has forgotten.
    if (this.#applying !== undefined || this.#journal.savedTerm < this.term) return undefined;
    if (this.#offered !== undefined) this.#applying = { kind: "snapshot", checkpoint: this.#offered };
    else if (this.#appliedIndex < log.commit) {
      const entries = log.between(this.#appliedIndex, log.commit, this.#options.limits.batchBytes);
      this.#applying = { kind: "entries", entries };
    }
    return this.#applying;
  }

  #send(to: MemberId, body: Body): void {
    const message = { ...body, from: this.#options.id, to, term: this.term };
    if (to === message.from) this.receive(message);
    else this.#messages.push(message);
  }
}
