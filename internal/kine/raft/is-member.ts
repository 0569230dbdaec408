import { existsSync } from "node:fs";
import { join } from "node:path";

export function raftLogPath(directory: string): string {
  return join(directory, "raft.log");
}

/** Whether the store in this directory is a member of a cluster, or has begun to become one. */
export function isRaftMember(directory: string): boolean {
  return existsSync(raftLogPath(directory));
}
