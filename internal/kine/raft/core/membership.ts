import type { MemberId, Membership, Peer } from "./types.ts";

export function isVoter({ members }: Membership, id: MemberId): boolean {
  return members.some((member) => member.id === id && !member.isLearner);
}

export function hasQuorum(membership: Membership, counts: (id: MemberId) => boolean): boolean {
  return reachedByQuorum(membership, (id) => Number(counts(id))) === 1;
}

/** The highest value that a majority of the voters has reached. */
export function reachedByQuorum({ members }: Membership, progressOf: (id: MemberId) => number): number {
  const values: number[] = [];
  for (const { id, isLearner } of members) if (!isLearner) values.push(progressOf(id));
  return values.sort((left, right) => right - left)[Math.floor(values.length / 2)] ?? 0;
}

/** What the leader has just seen of the members, itself included. */
export interface Survey {
  leader: MemberId;
  answered: ReadonlySet<MemberId>;
  caughtUp: ReadonlySet<MemberId>;
  /** Silent for so long that it is not merely busy. */
  gone: ReadonlySet<MemberId>;
}

/** A change adds or removes one voter at most, so that any old majority overlaps any new one. */
export type Plan =
  | { kind: "done" }
  | { kind: "change"; membership: Membership }
  | { kind: "wait"; reason: string }
  /** A leader never removes itself: its successor does. */
  | { kind: "handOver" }
  | { kind: "refuse"; problem: string; fix: string };

export type Applicant = Omit<Peer, "isLearner">;

/** The next step towards this member being a voter, under its present name and addresses. */
export function planJoin(membership: Membership, applicant: Applicant, survey: Survey): Plan {
  const { members, removed } = membership;
  const { id, name, peerUrl } = applicant;
  if (removed.includes(id)) return REMOVED;
  const known = members.find((member) => member.id === id);
  // A member may be given the address that another had, as when two swap theirs.
  const clashes = (member: Peer): boolean => member.name === name || (member.peerUrl === peerUrl && !known);
  const rival = members.find((member) => member.id !== id && clashes(member));
  if (rival !== undefined && (known !== undefined || survey.answered.has(rival.id))) {
    const problem = `the member ${rival.name} at ${rival.peerUrl} already has this server's name or address`;
    return { kind: "refuse", problem, fix: "give each server its own --node-name and address" };
  }
  if (rival !== undefined) {
    if (!survey.gone.has(rival.id)) return { kind: "wait", reason: `${rival.name} was a live member a moment ago` };
    const plan = planRemoval(membership, rival.name, survey);
    return plan.kind === "refuse" ? { kind: "wait", reason: plan.problem } : plan;
  }
  const changeTo = (peer: Peer): Membership => ({
    ...membership,
    members: known === undefined ? [...members, peer] : members.map((member) => (member === known ? peer : member)),
  });
  if (known === undefined || !isDescribedBy(known, applicant)) {
    return { kind: "change", membership: changeTo({ ...applicant, isLearner: known?.isLearner ?? true }) };
  }
  if (!known.isLearner) return { kind: "done" };
  const promoted = changeTo({ ...known, isLearner: false });
  const isSafe = survey.caughtUp.has(id) && hasQuorum(promoted, (each) => survey.answered.has(each));
  if (isSafe) return { kind: "change", membership: promoted };
  const reason = survey.answered.has(id) ? "it is still catching up" : `the leader has no answer from ${peerUrl}`;
  return { kind: "wait", reason };
}

export function planRemoval(membership: Membership, name: string, survey: Survey): Plan {
  const leaving = membership.members.find((member) => member.name === name);
  if (leaving === undefined) return { kind: "done" };
  const members = membership.members.filter((member) => member !== leaving);
  const next = { ...membership, members, removed: [...membership.removed, leaving.id] };
  if (members.every(({ isLearner }) => isLearner)) {
    return { kind: "refuse", problem: `${name} is the store's last voting member`, fix: "join another server first" };
  }
  if (!hasQuorum(next, (id) => survey.answered.has(id))) {
    const silent = members.filter(({ id, isLearner }) => !isLearner && !survey.answered.has(id));
    const problem = `without ${name} the store would have no quorum`;
    return { kind: "refuse", problem, fix: `first start or remove ${silent.map((each) => each.name).join(", ")}` };
  }
  return leaving.id === survey.leader ? { kind: "handOver" } : { kind: "change", membership: next };
}

export function isDescribedBy(peer: Peer, { name, peerUrl, clientUrls }: Applicant): boolean {
  return peer.name === name && peer.peerUrl === peerUrl && peer.clientUrls.join(" ") === clientUrls.join(" ");
}

export const REMOVED = {
  kind: "refuse",
  problem: "this server has been removed from the cluster's store, or the cluster was reset without it",
  fix: "to join again, move server/db in the data directory aside, and start with --server and the token",
} as const;
