import { type Clock, sleep } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { abortable } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { openStoreDirectory } from "../sqlite/directory.ts";
import { resultOf } from "./calls.ts";
import { type Applicant, isDescribedBy } from "./core/membership.ts";
import { ELECTION_MS, REQUEST_MS } from "./limits.ts";
import { Member } from "./member.ts";
import type { PeerTls } from "./network.ts";
import { prepareMember, type Start } from "./prepare.ts";
import { type RaftBackend, RaftStore } from "./raft-store.ts";

export type { PeerTls, RaftBackend, Start };

export interface RaftStoreOptions {
  /** `server/db` in the data directory. It is made if need be. */
  directory: string;
  clock: Clock;
  /** For heartbeats and time-outs, where a test moves `clock` in leaps. */
  peerClock?: Clock;
  log: Logger;
  quotaBytes?: number | undefined;
  /** Unique among the members. A change of this or of the URLs is published at the next start. */
  name: string;
  /** Where peers reach this member: `https://HOST:PORT`. */
  peerUrl: string;
  /** The default is the host in `peerUrl`. */
  listenAddress?: string | undefined;
  /** Only shown in the member list. */
  clientUrls?: string[];
  tls: PeerTls;
  /** How a directory becomes a member's. One that is already heeds only "reset". */
  start?: Start | undefined;
}

/** Resolves once this member votes and has caught up with a quorum. Until then it waits, and logs why. */
export async function openRaftStore(options: RaftStoreOptions, signal: AbortSignal): Promise<RaftBackend> {
  const { directory, clock, peerClock = clock, log, name, peerUrl, clientUrls = [], start } = options;
  const givenUrls = start?.kind === "join" ? start.peerUrls : [];
  for (const url of [peerUrl, ...givenUrls]) validatePeerUrl(url);
  if (start?.kind === "join" && givenUrls.length === 0) {
    throw new OperatorError("there is no member to join", { fix: "start the first server with --cluster-init" });
  }
  signal.throwIfAborted();
  const description = { name, peerUrl, clientUrls };
  const { member, store, identity } = await openStoreDirectory({ directory, isReplica: true }, async (files) => {
    const { file, stored } = await prepareMember(files, description, start);
    const logFile = files.resources.use(file);
    const member = new Member({ ...options, files, logFile, peerClock }, stored);
    return { member, store: new RaftStore(member, files), identity: stored.identity };
  });
  try {
    await member.network.listen(options.listenAddress);
    member.replica.wake();
    const urls = [...givenUrls, ...(identity.joinUrls ?? [])];
    await abortable(takeSeat({ member, clock: peerClock, log }, { ...description, id: identity.id }, urls), signal);
    return store;
  } catch (error) {
    await store[Symbol.asyncDispose]();
    throw member.failure ?? error;
  }
}

async function takeSeat(
  { member, clock, log }: { member: Member; clock: Clock; log: Logger },
  applicant: Applicant,
  joinUrls: string[],
): Promise<void> {
  const { replica } = member;
  const members = () => replica.node.log.membership.members;
  const isSeated = (): boolean =>
    members().some((each) => each.id === applicant.id && !each.isLearner && isDescribedBy(each, applicant));
  const apply = async (attempt: number): Promise<void> => {
    const call = { kind: "join", applicant } as const;
    const others = members().filter(({ id }) => id !== applicant.id);
    const known = new Set([...joinUrls, ...others.map(({ peerUrl }) => peerUrl)]);
    const urls = [...known].filter((each) => each !== applicant.peerUrl);
    const url = urls[attempt % urls.length];
    const isDirect = url !== undefined && replica.node.leaderId === undefined;
    resultOf(await (isDirect ? member.callDirectly(url, undefined, call, 2 * REQUEST_MS) : member.calls.ask(call)));
  };
  let reported: string | undefined;
  for (let attempt = 0; ; attempt++) {
    try {
      if (!isSeated()) await apply(attempt);
      await replica.catchUp();
      if (isSeated()) return;
    } catch (error) {
      replica.signal.throwIfAborted();
      if (error instanceof OperatorError) throw error;
      const reason = messageOf(error);
      if (reason !== reported || attempt % 10 === 0) log.warn("waiting for the store's other members", { reason });
      reported = reason;
      await sleep(clock, ELECTION_MS / 2, replica.signal);
    }
  }
}

function validatePeerUrl(url: string): void {
  const parsed = URL.parse(url);
  if (parsed?.protocol === "https:" && parsed.href === `${parsed.origin}/`) return;
  throw new OperatorError(`${JSON.stringify(url)} is not the URL of a member of the store`, {
    fix: "give https://HOST:PORT, with an IPv6 address in brackets",
  });
}
