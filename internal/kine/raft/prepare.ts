import { randomBytes } from "node:crypto";
import { OperatorError } from "../../errors/operator-error.ts";
import { Connection } from "../sqlite/connection.ts";
import type { StoreFiles } from "../sqlite/directory.ts";
import { isMemberFormat, MEMBER_FORMAT_VERSION, readPosition, writeCounter } from "../sqlite/format.ts";
import { DamagedDatabaseError, MemberDirectoryError } from "../sqlite/refusals.ts";
import { type Command, StateMachine } from "../sqlite/state-machine.ts";
import type { Applicant } from "./core/membership.ts";
import { isRaftMember, raftLogPath } from "./is-member.ts";
import { LogFile, type StoredLog } from "./log-file.ts";
import { commandOf, readCheckpoint } from "./state.ts";

// The lost members may have been ahead by any number of writes, and no client may take a new revision for one it saw.
const RESET_REVISIONS = 1_000_000_000;

export type Start = { kind: "init" } | { kind: "join"; peerUrls: string[] } | { kind: "reset" };
export type Description = Omit<Applicant, "id">;

/**
 * Makes the directory a member's, if it is not yet, and opens its log. The log comes first and says what is meant;
 * one commit then changes the database. So a start after a crash between the two finishes the job.
 */
export async function prepareMember(
  files: StoreFiles,
  description: Description,
  start: Start | undefined,
): Promise<{ file: LogFile; stored: StoredLog }> {
  const { directory, connection } = files;
  if (!isRaftMember(directory)) await createLog(files, start);
  const opened = await LogFile.open(raftLogPath(directory));
  const { stored } = opened;
  const isMismatched = isMemberFormat(connection)
    ? stored.base.index > readCheckpoint(connection).index
    : stored.ballot.term > 0;
  if (isMismatched) throw new DamagedDatabaseError(connection.path, "it is older than the raft.log beside it");

  if (start?.kind === "reset") reset(files, stored, description);
  else if (isMemberFormat(connection)) return opened;
  else if (stored.identity.joinUrls === undefined) found(files, stored, description, []);
  else {
    requireEmpty(files);
    convert(files, (writable) => writeCounter(writable, "applied_index", 0));
  }
  return opened;
}

async function createLog(files: StoreFiles, start: Start | undefined): Promise<void> {
  const { directory, connection } = files;
  if (isMemberFormat(connection) && start?.kind !== "reset") throw new MemberDirectoryError(directory);
  if (start === undefined) {
    throw new OperatorError(`${directory} is not a member of a cluster of servers`, {
      fix: "give --cluster-init to begin one, or --server and the token to join one",
    });
  }
  if (start.kind === "join") requireEmpty(files);
  const identity = { id: randomId(), joinUrls: start.kind === "join" ? start.peerUrls : undefined };
  await using file = new LogFile(raftLogPath(directory), identity);
  await file.write({ ballot: { term: 0 }, base: { index: 0, term: 0 }, entries: [] });
}

function requireEmpty({ directory, connection }: StoreFiles): void {
  if (readPosition(connection).revision === 1) return;
  throw new OperatorError(`${directory} holds a cluster of its own, which joining another would replace`, {
    fix: "move it aside to join; or keep it, and give --cluster-init in place of --server",
  });
}

function reset(files: StoreFiles, stored: StoredLog, description: Description): void {
  const { directory, connection } = files;
  const applied = readCheckpoint(connection);
  if (stored.identity.joinUrls !== undefined && applied.membership.members.length === 0) {
    throw new OperatorError(`${directory} never finished joining, and has none of the cluster's data`, {
      fix: "reset on another server, or restore a snapshot",
    });
  }
  // Entries that this member has not seen committed may have been acknowledged all the same.
  const follows = [stored.base, ...stored.entries].some((at) => at.index === applied.index && at.term === applied.term);
  const rest = follows ? stored.entries.filter(({ index }) => index > applied.index) : [];
  const { members, removed } = rest.findLast(({ membership }) => membership)?.membership ?? applied.membership;
  const others = [...removed, ...members.map(({ id }) => id)].filter((id) => id !== stored.identity.id);
  const skip: Command[] = isMemberFormat(connection) ? [{ kind: "skip", revisions: RESET_REVISIONS }] : [];
  found(files, stored, description, [...rest.map(commandOf), ...skip], others);
}

/** Begins a new cluster of one. Its term is past any in the log, so the next start discards that log. */
function found(
  files: StoreFiles,
  { identity, ballot }: StoredLog,
  description: Description,
  commands: Command[],
  removed: string[] = [],
): void {
  const members = [{ ...description, id: identity.id, isLearner: false }];
  const membership = { clusterId: randomId(), members, removed };
  const term = Math.max(ballot.term, readCheckpoint(files.connection).term) + 1;
  convert(files, (writable) => new StateMachine(writable).apply([...commands, commandOf({ membership })], term));
}

function convert({ connection, addon }: StoreFiles, change: (writable: Connection) => void): void {
  using writable = new Connection({ path: connection.path, addon });
  writable.execute("PRAGMA synchronous = FULL");
  writable.atomically(() => {
    writable.execute(`PRAGMA user_version = ${MEMBER_FORMAT_VERSION}`);
    change(writable);
  });
}

export function randomId(): string {
  return randomBytes(8).toString("hex");
}
