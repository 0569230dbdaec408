import type { RoleParts } from "./leader.ts";
import type { Append, MemberId } from "./types.ts";

/** Follows one leader through one term. */
export class Follower {
  readonly leader: MemberId;
  silentTicks = 0;
  readonly #parts: RoleParts;
  #verifiedIndex = 0;
  #round = 0;
  #reportedIndex = 0;
  #owesAnswer = false;

  constructor(parts: RoleParts, leader: MemberId) {
    this.#parts = parts;
    this.leader = leader;
  }

  /** A member that is busy takes no entries, but still answers, since the leader's quorum may depend on it. */
  receive(append: Append, isBusy: boolean): void {
    const { log, journal, send } = this.#parts;
    const { previous, entries, round } = append;
    this.silentTicks = 0;
    this.#owesAnswer ||= append.isProbe || round > this.#round;
    this.#round = Math.max(this.#round, round);
    if (isBusy) return;
    if (previous.index > log.commit && log.termAt(previous.index) !== previous.term) {
      const start = Math.max(log.commit, log.lastPossibleMatch({ index: previous.index - 1, term: previous.term }));
      this.#owesAnswer = false;
      send(this.leader, { kind: "reject", round: this.#round, index: previous.index, hint: log.pointAt(start) });
      return;
    }
    for (const entry of entries) {
      if (entry.index <= log.commit || log.termAt(entry.index) === entry.term) continue;
      if (entry.index <= log.lastIndex) {
        log.truncateAfter(entry.index - 1);
        journal.forgetAfter(entry.index - 1);
      }
      log.append(entry);
    }
    this.#verifiedIndex = Math.max(this.#verifiedIndex, previous.index + entries.length);
    log.commit = Math.max(log.commit, Math.min(append.commit, this.#verifiedIndex));
  }

  flush(): void {
    const { log, journal, send } = this.#parts;
    const verified = Math.max(this.#verifiedIndex, log.commit);
    const durable = Math.min(verified, journal.durableIndex);
    if (!this.#owesAnswer && durable <= this.#reportedIndex) return;
    this.#owesAnswer = false;
    this.#reportedIndex = durable;
    send(this.leader, { kind: "accept", round: this.#round, verified, durable });
  }
}
