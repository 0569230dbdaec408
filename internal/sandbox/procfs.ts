import { readFileSync } from "node:fs";
import { hasCode } from "../errors/inspect.ts";

export interface ProcessStatus {
  parentPid: number;
  /** With the pid, this tells a process from a later one that got the same number. */
  startTicks: string;
}

/** Nothing for a process that has ended, whether or not its parent has noticed. */
export function readProcessStatus(pid: number): ProcessStatus | undefined {
  const text = readIfPresent(`/proc/${pid}/stat`);
  if (text === undefined) return undefined;
  // The name before these fields may hold spaces and brackets.
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  return fields[0] === "Z" ? undefined : { parentPid: Number(fields[1]), startTicks: fields[19] ?? "" };
}

/** Reads a file of a process or cgroup that may go at any moment. */
export function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH", "ENODEV")) return undefined;
    throw error;
  }
}

export function signalIfPresent(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (!hasCode(error, "ESRCH")) throw error;
  }
}

export interface Mount {
  path: string;
  type: string;
  superOptions: string[];
}

export function readMounts(pid: number | "self"): Mount[] {
  return parseMounts(readFileSync(`/proc/${pid}/mountinfo`, "utf8"));
}

export function parseMounts(mountinfo: string): Mount[] {
  return mountinfo
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const fields = line.split(" ");
      const [type = "", , superOptions = ""] = fields.slice(fields.indexOf("-") + 1);
      const path = (fields[4] ?? "").replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(parseInt(octal, 8)));
      return { path, type, superOptions: superOptions.split(",") };
    });
}

export function isBelow(path: string, folder: string): boolean {
  return path.startsWith(`${folder}/`);
}

export function outermost(paths: string[]): string[] {
  return [...new Set(paths)].filter((path) => !paths.some((other) => isBelow(path, other)));
}
