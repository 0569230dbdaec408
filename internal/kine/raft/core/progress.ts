import type { RaftLog } from "./log.ts";
import type { Append, Body, Entry, Limits } from "./types.ts";

/** What the leader knows of one follower's log, and so what to send it next. */
export class Progress {
  /** On the follower's disk, and equal to our log. */
  match = 0;
  /** The latest round that it has answered. */
  round = 0;
  silentTicks = 0;
  readonly #log: RaftLog;
  readonly #limits: Limits;
  /** A stream sends without waiting for answers. A probe looks for the place where the logs part. */
  #mode: "stream" | "probe" | "snapshot" = "stream";
  #sentIndex: number;
  #streamStart: number;
  #sentCommit = 0;
  #sentRound = 0;
  #isProbeDue = false;

  constructor(log: RaftLog, limits: Limits) {
    this.#log = log;
    this.#limits = limits;
    this.#sentIndex = log.lastIndex;
    this.#streamStart = log.lastIndex;
  }

  get isActive(): boolean {
    return this.round > 0 && this.silentTicks < this.#limits.electionTicks;
  }

  /** If more entries are about to follow, news of a commit waits to go with them. */
  takeAppends(round: number, isMoreComing: boolean): Append[] {
    const log = this.#log;
    if (this.#sentIndex < log.base.index) {
      this.#sentIndex = log.base.index;
      if (this.#mode === "stream") this.#probeAt(log.base.index);
    }
    const appends: Append[] = [];
    while (this.#mode === "stream" && this.#sentIndex < log.lastIndex && this.#hasRoom()) {
      appends.push(this.#append(log.between(this.#sentIndex, log.lastIndex, this.#limits.batchBytes), round));
    }
    const hasNews = this.#mode === "stream" && this.#sentCommit < Math.min(log.commit, this.#sentIndex);
    if ((hasNews && !isMoreComing) || this.#isProbeDue || this.#sentRound < round)
      appends.push(this.#append([], round));
    return appends;
  }

  accepted({ round, verified, durable }: Extract<Body, { kind: "accept" }>): void {
    this.#heard(round);
    this.match = Math.max(this.match, durable);
    if (this.#mode === "stream" || verified < this.#log.base.index) return;
    this.#mode = "stream";
    this.#sentIndex = Math.max(verified, this.match);
    this.#streamStart = this.#sentIndex;
  }

  /** Returns whether only a snapshot can help. */
  rejected({ round, index, hint }: Extract<Body, { kind: "reject" }>): boolean {
    this.#heard(round);
    const isStale = index <= this.match || (this.#mode === "probe" && index !== this.#sentIndex);
    if (isStale || this.#mode === "snapshot") return false;
    const start = Math.max(this.match, this.#log.lastPossibleMatch(hint));
    if (start >= this.#log.base.index) {
      this.#probeAt(start);
      return false;
    }
    this.#mode = "snapshot";
    return true;
  }

  snapshotEnded(): void {
    if (this.#mode === "snapshot") this.#probeAt(this.#log.base.index);
  }

  #heard(round: number): void {
    this.silentTicks = 0;
    this.round = Math.max(this.round, round);
  }

  #probeAt(index: number): void {
    this.#mode = "probe";
    this.#sentIndex = index;
    this.#isProbeDue = true;
  }

  #hasRoom(): boolean {
    return this.#log.bytesBetween(Math.max(this.match, this.#streamStart), this.#sentIndex) < this.#limits.windowBytes;
  }

  /** Each names the entry sent last, so the next heartbeat finds out if one was lost. */
  #append(entries: Entry[], round: number): Append {
    const { commit } = this.#log;
    const previous = this.#log.pointAt(this.#sentIndex);
    this.#sentIndex += entries.length;
    this.#sentCommit = Math.min(commit, this.#sentIndex);
    this.#sentRound = round;
    this.#isProbeDue = false;
    return { kind: "append", previous, entries, commit, match: this.match, round, isProbe: this.#mode === "probe" };
  }
}
