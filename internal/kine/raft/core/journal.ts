import assert from "node:assert";
import type { RaftLog } from "./log.ts";
import type { Ballot, LogWrite, Point } from "./types.ts";

/** Knows how much of the log is on disk. One write is under way at a time, and what comes meanwhile forms the next. */
export class Journal {
  readonly #log: RaftLog;
  #savedBallot: Ballot;
  #durableIndex: number;
  #writing: { ballot: Ballot; index: number } | undefined;
  #newBase: Point | undefined;

  constructor(log: RaftLog, savedBallot: Ballot) {
    this.#log = log;
    this.#savedBallot = savedBallot;
    this.#durableIndex = log.lastIndex;
  }

  get durableIndex(): number {
    return this.#durableIndex;
  }

  get savedTerm(): number {
    return this.#savedBallot.term;
  }

  hasSaved({ term, votedFor }: Ballot): boolean {
    return term === this.#savedBallot.term && votedFor === this.#savedBallot.votedFor;
  }

  takeWrite(ballot: Ballot): LogWrite | undefined {
    const [base, index] = [this.#newBase, this.#log.lastIndex];
    if (this.#writing !== undefined) return undefined;
    if (base === undefined && index === this.#durableIndex && this.hasSaved(ballot)) return undefined;
    this.#writing = { ballot, index };
    this.#newBase = undefined;
    return { ballot, base, entries: this.#log.between(base?.index ?? this.#durableIndex, index) };
  }

  wrote(): void {
    assert(this.#writing !== undefined, "no write is under way");
    this.#savedBallot = this.#writing.ballot;
    this.#durableIndex = Math.max(this.#durableIndex, this.#writing.index);
    this.#writing = undefined;
  }

  /** What the disk has after this index, or is getting, is no longer the log. */
  forgetAfter(index: number): void {
    this.#durableIndex = Math.min(this.#durableIndex, index);
    if (this.#writing !== undefined) this.#writing.index = Math.min(this.#writing.index, index);
  }

  /** The state machine is on disk up to this point, so the next write can discard the log before it. */
  rebase({ index, term }: Point): void {
    this.#newBase = { index, term };
    this.#durableIndex = Math.max(this.#durableIndex, index);
  }
}
