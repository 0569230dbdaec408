import { hasCode, messageOf } from "./inspect.ts";
import { OperatorError } from "./operator-error.ts";

export interface Listener {
  /** What wanted to listen, such as "the API server". */
  name: string;
  address: string;
  port: number;
  /** The flag that moves it, where there is one. */
  portFlag?: string;
}

/** Turns a failure to listen into advice. An error that is not understood passes through. */
export function explainListenError(cause: unknown, { name, address, port, portFlag }: Listener): unknown {
  const orMoveIt = portFlag === undefined ? "" : ` or set ${portFlag}`;
  if (hasCode(cause, "EADDRINUSE")) {
    return new OperatorError(`cannot start ${name}: port ${port} is already in use`, {
      fix: `stop what holds it (see "ss -ltunp sport = :${port}")${orMoveIt}`,
      cause,
    });
  }
  if (hasCode(cause, "EACCES")) {
    return new OperatorError(`cannot start ${name}: not allowed to listen on port ${port}`, {
      fix: `run proa as root${orMoveIt}`,
      cause,
    });
  }
  if (hasCode(cause, "EADDRNOTAVAIL")) {
    return new OperatorError(`cannot start ${name}: ${address} is not an address of this host`, {
      fix: 'choose one that "ip address" shows',
      cause,
    });
  }
  return cause;
}

const WRITE_FAULTS = [
  { codes: ["EACCES", "EPERM"], reason: "permission denied", fix: "run proa as a user who may write there" },
  { codes: ["EROFS"], reason: "the file system is read-only", fix: "mount it writable" },
  { codes: ["ENOSPC", "EDQUOT"], reason: "the disk is full", fix: "free some space" },
  { codes: ["ENOTDIR", "EEXIST"], reason: "a file stands where a directory must be", fix: "move that file away" },
  { codes: ["EISDIR"], reason: "it is a directory", fix: "move that directory away" },
  { codes: ["ENOENT"], reason: "its directory cannot be made", fix: "check the path" },
];

/** Turns a failure to write `what` (such as "the data directory /x") into advice that names the flag that moves it. */
export function explainWriteError(cause: unknown, what: string, flag: string): OperatorError {
  const fault = WRITE_FAULTS.find(({ codes }) => hasCode(cause, ...codes));
  return new OperatorError(`cannot write ${what}: ${fault?.reason ?? messageOf(cause)}`, {
    fix: `${fault?.fix ?? "check the disk"}, or choose another place with ${flag}`,
    cause,
  });
}
