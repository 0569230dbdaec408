import type { Connection } from "../sqlite/connection.ts";
import { readCounter, readMemberState } from "../sqlite/format.ts";
import type { Command } from "../sqlite/state-machine.ts";
import { decode } from "./codec.ts";
import type { Checkpoint, Entry, Membership } from "./core/types.ts";

/** What a joiner knows until its first snapshot. */
export const NO_MEMBERSHIP: Membership = { clusterId: "", members: [], removed: [] };

export function readCheckpoint(connection: Connection): Checkpoint {
  return connection.atomically(() => {
    const membership = readMemberState(connection, "membership");
    return {
      index: readCounter(connection, "applied_index"),
      term: Number(readMemberState(connection, "applied_term") ?? 0),
      membership: membership === undefined ? NO_MEMBERSHIP : JSON.parse(membership),
    };
  });
}

export function commandOf({ command, membership }: Pick<Entry, "command" | "membership">): Command {
  if (membership !== undefined) return { kind: "members", membership: JSON.stringify(membership) };
  return command === undefined ? { kind: "pass" } : decode<Command>(command);
}
