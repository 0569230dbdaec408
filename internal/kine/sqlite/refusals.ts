import { dirname } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import { isRaftMember } from "../raft/is-member.ts";

/** The files cannot be read as a store. Of the refusals, only this one is mended by restoring a backup. */
export class DamagedDatabaseError extends OperatorError {
  constructor(path: string, reason: string) {
    const directory = dirname(path);
    const remedy = isRaftMember(directory)
      ? `move ${directory} aside and join again with --server and the token; restore a backup only if no other server is left`
      : `restore it from a backup with "proa etcd-snapshot restore"; or, to begin an empty cluster, move ${directory} aside`;
    super(`the database ${path} is damaged: ${reason}`, { fix: remedy });
  }
}

export class NewerFormatError extends OperatorError {
  constructor(path: string, format: number, newestKnown: number) {
    super(`${path} is in format ${format}, and this proa reads none after format ${newestKnown}`, {
      fix: "run the newer proa that wrote it, or restore a backup from before the upgrade",
    });
  }
}

/** A member that wrote on its own would part from its cluster unnoticed. */
export class MemberDirectoryError extends OperatorError {
  constructor(directory: string) {
    const isWhole = isRaftMember(directory);
    super(`${directory} belongs to a member of a cluster of servers${isWhole ? "" : ", but its raft.log is missing"}`, {
      fix: isWhole
        ? 'start it with "proa server", which takes its place in that cluster'
        : "move it aside and join again with --server; or, if no other server is left, run with --cluster-reset",
    });
  }
}

export class DirectoryLockedError extends OperatorError {
  constructor(directory: string, cause: unknown) {
    super(`another proa is already using ${directory}`, {
      fix: 'stop it first ("lslocks" shows its process), or give this one its own --data-dir',
      cause,
    });
  }
}
