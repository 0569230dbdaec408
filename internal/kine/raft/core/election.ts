import type { Ballot, Body, MemberId, Point } from "./types.ts";

// Slow disks can make votes take longer than the time-out, so elections that keep failing get more time.
const FAILURES_BEFORE_BACKOFF = 2;
const MAX_BACKOFF_FACTOR = 8;

/** A trial asks who would vote, and changes no term: a member that cannot win disturbs nobody. */
export interface Campaign {
  isTrial: boolean;
  votes: Set<MemberId>;
}

export type VoteRequest = Extract<Body, { kind: "voteRequest" }> & { from: MemberId; term: number };

export function grantsVote(ballot: Ballot, ours: Point, { from, term, last }: VoteRequest): boolean {
  const mayVote = term > ballot.term || (term === ballot.term && (ballot.votedFor ?? from) === from);
  // A candidate whose log is behind ours may lack committed entries (Raft paper, 5.4.1).
  const isCaughtUp = last.term === ours.term ? last.index >= ours.index : last.term > ours.term;
  return mayVote && isCaughtUp;
}

export function planTimeoutTicks(electionTicks: number, candidacies: number, chance: number): number {
  const factor = Math.min(MAX_BACKOFF_FACTOR, 2 ** Math.max(0, candidacies - FAILURES_BEFORE_BACKOFF));
  return Math.floor(electionTicks * factor * (1 + chance));
}
