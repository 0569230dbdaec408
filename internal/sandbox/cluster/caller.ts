import { OperatorError } from "../../errors/operator-error.ts";
import { run } from "../../process/run.ts";

/** The user behind sudo. */
export interface Caller {
  uid: number;
  gid: number;
  /** Unset for a user whom the system does not list. */
  account?: { name: string; home: string };
}

export function requireRoot(): void {
  if (process.getuid?.() !== 0) throw new OperatorError("a sandbox needs root", { fix: "run this with sudo" });
}

/** Nobody where root itself is the caller. */
export async function findCaller(): Promise<Caller | undefined> {
  const [uid, gid] = [process.env.SUDO_UID, process.env.SUDO_GID].map((text) =>
    /^\d+$/.test(text ?? "") ? Number(text) : undefined,
  );
  if (!uid || gid === undefined) return undefined;
  const { stdout } = await run("getent", ["passwd", String(uid)], { allowFailure: true });
  const [name, , , , , home] = stdout.trim().split(":");
  return { uid, gid, account: name && home ? { name, home } : undefined };
}

/** Does work on files with the caller's rights, so that what it makes is theirs. It must not be asynchronous. */
export function asCaller(caller: Caller | undefined, work: () => void): void {
  if (caller === undefined) return void work();
  process.setegid?.(caller.gid);
  process.seteuid?.(caller.uid);
  try {
    work();
  } finally {
    process.seteuid?.(0);
    process.setegid?.(0);
  }
}
