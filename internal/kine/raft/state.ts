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

/** Their values lie in one buffer of their own. A view would take all that it was cut from to the writer's thread. */
export function commandsOf(entries: readonly Entry[]): Command[] {
  const bytes = Buffer.allocUnsafeSlow(entries.reduce((sum, { command }) => sum + (command?.length ?? 0), 0));
  let end = 0;
  return entries.map(({ command, membership }) => {
    if (command === undefined) return commandOf({ membership });
    bytes.set(command, end);
    end += command.length;
    return commandOf({ command: bytes.subarray(end - command.length, end), membership });
  });
}

export function commandOf({ command, membership }: Pick<Entry, "command" | "membership">): Command {
  if (membership !== undefined) return { kind: "members", membership: JSON.stringify(membership) };
  return command === undefined ? { kind: "pass" } : decode<Command>(command);
}
