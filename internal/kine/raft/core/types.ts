/** 16 hexadecimal digits, drawn anew for each disk: a member that lost its disk cannot pass for its former self. */
export type MemberId = string;

export interface Peer {
  id: MemberId;
  name: string;
  peerUrl: string;
  clientUrls: string[];
  /** Gets the log, but counts in no quorum. */
  isLearner: boolean;
}

export interface Membership {
  clusterId: string;
  members: Peer[];
  removed: MemberId[];
}

export interface Point {
  index: number;
  term: number;
}

/** A command, a new membership, or neither: the mark with which a leader begins its term. */
export interface Entry extends Point {
  command?: Uint8Array;
  /** With a command: which run of which member asked for it, and its number there. */
  session?: string;
  request?: number;
  /** In force as soon as it is in the log. */
  membership?: Membership;
}

/** What a state machine holds: every entry up to this point. */
export interface Checkpoint extends Point {
  membership: Membership;
}

export interface Ballot {
  term: number;
  votedFor?: MemberId | undefined;
}

/** One atomic write to the log on disk. Its entries replace any with the same or a higher index. */
export interface LogWrite {
  ballot: Ballot;
  /** Discards all that was written before. The entries then follow this point. */
  base?: Point | undefined;
  entries: Entry[];
}

export type Body =
  | { kind: "voteRequest"; last: Point; isTrial: boolean; isHandover: boolean }
  | { kind: "voteReply"; isTrial: boolean; granted: boolean }
  | Append
  /** The sender's log equals the leader's up to `verified`, and that much of it is on disk up to `durable`. */
  | { kind: "accept"; round: number; verified: number; durable: number }
  /** The sender has no such entry at `index`. Its log may equal the leader's up to `hint`. */
  | { kind: "reject"; round: number; index: number; hint: Point }
  | { kind: "handover" }
  /** The sender has given up, or has the answer to, every request below `floor`. */
  | { kind: "propose"; session: string; floor: number; requests: { id: number; command: Uint8Array }[] }
  | { kind: "read"; session: string; id: number }
  | { kind: "readReply"; session: string; id: number; index: number };

/** Without entries, it is a heartbeat. */
export interface Append {
  kind: "append";
  previous: Point;
  entries: Entry[];
  commit: number;
  /** How much the follower has said is on its disk. */
  match: number;
  /** Each new round is answered at once, without waiting for the disk. */
  round: number;
  /** Asks for an answer even in an old round. */
  isProbe: boolean;
}

export type Message = Body & { from: MemberId; to: MemberId; term: number };

export type Send = (to: MemberId, body: Body) => void;

export interface Limits {
  /** A follower campaigns after between one and two times this silence. A leader sends a heartbeat each tick. */
  electionTicks: number;
  /** How long a request waits for a quorum. */
  requestTicks: number;
  /** Of entries in one message, or applied in one commit. A larger entry goes alone. */
  batchBytes: number;
  /** Sent to a follower and not yet on its disk. */
  windowBytes: number;
  /** Of applied entries kept in memory, so that a short absence needs no snapshot. */
  tailBytes: number;
  /** The most that waits to be committed, or to be applied, or that is kept for a member that is catching up. */
  backlogBytes: number;
}
