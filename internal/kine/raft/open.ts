import type { Clock } from "../../clock/clock.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { abortable } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { openStoreDirectory } from "../sqlite/directory.ts";
import { DiskReserve } from "../sqlite/reserve.ts";
import { Member } from "./member.ts";
import type { PeerTls } from "./network.ts";
import { prepareMember, type Start } from "./prepare.ts";
import { type RaftBackend, RaftStore } from "./raft-store.ts";
import { takeSeat } from "./seat.ts";

export type { PeerTls, RaftBackend, Start };

export interface RaftStoreOptions {
  /** `server/db` in the data directory. It is made if need be. */
  directory: string;
  clock: Clock;
  /** For heartbeats and time-outs, where a test moves `clock` in leaps. */
  peerClock?: Clock;
  log: Logger;
  quotaBytes?: number | undefined;
  /** Sets room aside for a full disk. */
  keepsReserve?: boolean;
  /** Unique among the members. A change of this or of the URLs is published at the next start. */
  name: string;
  /** Where peers reach this member: `https://HOST:PORT`. */
  peerUrl: string;
  /** The default is the host in `peerUrl`. */
  listenAddress?: string | undefined;
  /** Only shown in the member list. */
  clientUrls?: string[];
  tls: PeerTls;
  /** How a directory becomes a member's. One that is already takes the URLs of a "join" as places to look for others. */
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
    const reserve = options.keepsReserve ? files.resources.use(new DiskReserve(files.directory, options)) : undefined;
    const member = new Member({ ...options, ...description, files, logFile, reserve, peerClock }, stored);
    return { member, store: new RaftStore(member, files), identity: stored.identity };
  });
  try {
    await member.network.listen(options.listenAddress);
    member.replica.wake();
    const urls = [...givenUrls, ...(identity.joinUrls ?? [])];
    await abortable(takeSeat({ member, clock: peerClock, log }, urls), signal);
    return store;
  } catch (error) {
    await store[Symbol.asyncDispose]();
    throw member.failure ?? error;
  }
}

function validatePeerUrl(url: string): void {
  const parsed = URL.parse(url);
  if (parsed?.protocol === "https:" && parsed.href === `${parsed.origin}/`) return;
  throw new OperatorError(`${JSON.stringify(url)} is not the URL of a member of the store`, {
    fix: "give https://HOST:PORT, with an IPv6 address in brackets",
  });
}
