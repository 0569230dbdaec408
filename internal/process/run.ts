import { spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { Readable } from "node:stream";
import { type Clock, systemClock } from "../clock/clock.ts";
import { hasCode } from "../errors/inspect.ts";

export interface RunOptions {
  /** A stream that fails kills the program, and the call rejects with its error. */
  stdin?: string | Uint8Array | Readable;
  /** The program's whole environment. By default it gets ours. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Past this the program is killed. By default there is no limit. */
  timeoutMs?: number;
  /** Kills the program, and the call rejects with the signal's reason. */
  signal?: AbortSignal;
  /** A program that prints more is killed, since a cut answer could pass for a whole one. */
  maxStdoutBytes?: number;
  /** Returns the exit code, whatever it is, instead of throwing. */
  allowFailure?: boolean;
  /** What errors call the program, where a wrapper such as nsenter hides it. */
  name?: string;
  clock?: Clock;
}

export interface RunResult {
  exitCode: number;
  stdout: string;
  /** The end of it, where there was much. */
  stderr: string;
}

const DEFAULT_MAX_STDOUT_BYTES = 64 * 1024 * 1024;
const MAX_STDERR_BYTES = 64 * 1024;
// A user's PATH, and sudo's on some systems, lacks these.
const SYSTEM_FOLDERS = ["/usr/local/sbin", "/usr/sbin", "/sbin"];

/** Runs a host program to its end, with no shell in between. Rejects with a `ProgramError`. */
export function run(program: string, args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const { stdin, env, cwd, signal, timeoutMs, name = program, clock = systemClock } = options;
  const { maxStdoutBytes = DEFAULT_MAX_STDOUT_BYTES } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const child = spawn(findProgram(program, env?.PATH) ?? program, args, { env, cwd });
    const stdout: Buffer[] = [];
    let stdoutBytes = 0;
    let stderr = Buffer.alloc(0);

    const failure = (problem: string, details: Details): ProgramError =>
      new ProgramError(`${name} ${problem}`, { stderr: stderr.toString(), ...details });
    const release = (): void => {
      cancelTimer?.();
      signal?.removeEventListener("abort", onAbort);
    };
    // Does not wait for the end: a program stuck on a dead mount outlasts even SIGKILL.
    const giveUp = (reason: unknown): void => {
      release();
      child.kill("SIGKILL");
      for (const stream of child.stdio ?? []) stream?.destroy();
      child.unref();
      reject(reason);
    };
    const onAbort = (): void => giveUp(signal?.reason);
    const onTimeout = (): void => giveUp(failure(`did not end within ${timeoutMs} ms`, { kind: "timeout" }));
    const cancelTimer = timeoutMs === undefined ? undefined : clock.after(timeoutMs, onTimeout);
    signal?.addEventListener("abort", onAbort, { once: true });

    child.on("error", (cause) => {
      const isMissing = hasCode(cause, "ENOENT") && (cwd === undefined || isDirectory(cwd));
      if (isMissing) giveUp(failure("is not installed", { kind: "missing", cause }));
      else giveUp(failure(`cannot start: ${cause.message}`, { kind: "start", cause }));
    });
    if (child.pid === undefined) return;

    child.stdout.on("data", (chunk: Buffer) => {
      stdoutBytes += chunk.length;
      if (stdoutBytes <= maxStdoutBytes) stdout.push(chunk);
      else giveUp(failure(`printed more than ${maxStdoutBytes} bytes`, { kind: "overflow" }));
    });
    child.stderr.on("data", (chunk: Buffer) => {
      stderr = Buffer.concat([stderr, chunk]).subarray(-MAX_STDERR_BYTES);
    });
    child.on("close", (exitCode, killedBy) => {
      release();
      if (exitCode === null) reject(failure(`was ended by ${killedBy}`, { kind: "killed" }));
      else if (exitCode !== 0 && !options.allowFailure) {
        reject(failure(`failed with exit code ${exitCode}`, { kind: "exit", exitCode }));
      } else resolve({ exitCode, stdout: Buffer.concat(stdout).toString(), stderr: stderr.toString() });
    });
    // A program may end without reading its input; its exit code then tells what went wrong.
    child.stdin.on("error", () => {});
    if (stdin instanceof Readable) stdin.on("error", giveUp).pipe(child.stdin);
    else child.stdin.end(stdin);
  });
}

interface Details {
  kind: "missing" | "start" | "exit" | "killed" | "timeout" | "overflow";
  exitCode?: number;
  cause?: unknown;
}

export class ProgramError extends Error {
  override readonly name = "ProgramError";
  readonly kind: Details["kind"];
  /** Set when `kind` is "exit". */
  readonly exitCode: number | undefined;
  readonly stderr: string;

  /** The message leaves out the arguments, which can hold secrets such as mount options. */
  constructor(problem: string, details: Details & { stderr: string }) {
    const said = details.stderr.trim();
    super(said === "" ? problem : `${problem}: ${said}`, details);
    this.kind = details.kind;
    this.exitCode = details.exitCode;
    this.stderr = details.stderr;
  }
}

/** The path of a program on PATH or in the sbin folders. A name with a slash is only checked. */
export function findProgram(name: string, searchPath = process.env.PATH ?? "/usr/bin:/bin"): string | undefined {
  if (name.includes("/")) return isExecutable(name) ? name : undefined;
  // A relative entry would let the working directory choose what root runs.
  const folders = [...searchPath.split(delimiter).filter(isAbsolute), ...SYSTEM_FOLDERS];
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return !isDirectory(path);
  } catch {
    return false;
  }
}

function isDirectory(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}
