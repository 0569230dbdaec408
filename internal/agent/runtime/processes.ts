import { readdirSync, readFileSync, statSync } from "node:fs";
import { hasCode } from "../../errors/inspect.ts";
import { CONTAINERD_STATE } from "./paths.ts";

export function listProcesses(): number[] {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
}

/** Empty once the process has ended. */
export function commandLineOf(pid: number): string[] {
  return readAbout(pid, "cmdline").split("\0").slice(0, -1);
}

/** A proa inside a container starts the same command lines, but has a /run of its own. */
export function sharesOurState(pid: number): boolean {
  try {
    const [theirs, ours] = [statSync(`/proc/${pid}/root${CONTAINERD_STATE}`), statSync(CONTAINERD_STATE)];
    return theirs.dev === ours.dev && theirs.ino === ours.ino;
  } catch {
    return false;
  }
}

/** These processes and all below them. */
export function withDescendants(pids: readonly number[]): Set<number> {
  // The name before the parent's ID may hold any character.
  const children = Map.groupBy(listProcesses(), (pid) => Number(/.*\) \S (\d+)/s.exec(readAbout(pid, "stat"))?.[1]));
  const family = new Set(pids);
  for (const pid of family) for (const child of children.get(pid) ?? []) family.add(child);
  return family;
}

export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (!hasCode(error, "ESRCH")) throw error;
  }
}

function readAbout(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}
