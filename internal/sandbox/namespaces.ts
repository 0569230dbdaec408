import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { OperatorError } from "../errors/operator-error.ts";
import { type RunOptions, type RunResult, run } from "../process/run.ts";
import { inCgroups } from "./cgroups.ts";

export const SYSTEM_PATH = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

const FILES = { net: "net", mount: "mnt", uts: "uts", ipc: "ipc", cgroup: "cgroup", pid: "pid_for_children" };
export type NamespaceKind = keyof typeof FILES;

/**
 * Namespaces that last as long as one `cat`, which reads a pipe from us: however we die, it ends, and with a
 * pid namespace takes all the rest along. It ignores SIGCHLD, so the kernel reaps the orphans that it inherits.
 */
export class Namespaces {
  readonly #holder: ChildProcessWithoutNullStreams;
  readonly #kinds: readonly NamespaceKind[];
  readonly #ended: Promise<void>;

  private constructor(kinds: readonly NamespaceKind[], cgroups: readonly string[]) {
    const flags = [...kinds.map((kind) => `--${kind}`), ...(kinds.includes("pid") ? ["--fork", "--mount-proc"] : [])];
    const command = inCgroups(cgroups, ["unshare", ...flags, "env", "--ignore-signal=CHLD", "cat"]);
    this.#kinds = kinds;
    this.#holder = spawn(...command, { detached: true, cwd: "/", env: { PATH: SYSTEM_PATH.join(":") } });
    this.#ended = new Promise((resolve) => this.#holder.on("close", () => resolve()).on("error", () => resolve()));
  }

  static async open(kinds: readonly NamespaceKind[], cgroups: readonly string[] = []): Promise<Namespaces> {
    const namespaces = new Namespaces(kinds, cgroups);
    await namespaces.#untilEchoed();
    return namespaces;
  }

  /** The holder is our child, so no other process can get its number while we take it to be alive. */
  get pid(): number {
    const { pid, exitCode, signalCode } = this.#holder;
    if (pid === undefined || exitCode !== null || signalCode !== null) throw new Error("the namespaces have ended");
    return pid;
  }

  /** The start of a command line that runs the rest of it inside. */
  enter(kinds = this.#kinds): string[] {
    return ["nsenter", ...kinds.map((kind) => `--${kind}=/proc/${this.pid}/ns/${FILES[kind]}`)];
  }

  /** Runs a step of setting up. */
  run(command: readonly string[], options: RunOptions = {}): Promise<RunResult> {
    const defaults = { name: command.join(" "), env: { PATH: SYSTEM_PATH.join(":") } };
    return run("env", [...this.enter(), ...command], { ...defaults, ...options });
  }

  /** Runs `ip` commands. Their words must be ours, or checked. */
  async ip(...lines: string[]): Promise<void> {
    await this.run(["ip", "-batch", "-"], { stdin: `${lines.join("\n")}\n` });
  }

  close(): Promise<void> {
    this.#holder.stdin.destroy();
    return this.#ended;
  }

  // Before the echo the holder may still be in the machine's namespaces, where a mount would do harm.
  async #untilEchoed(): Promise<void> {
    const { stdin, stdout, stderr } = this.#holder;
    let said = "";
    stderr.on("data", (chunk) => {
      said += chunk;
    });
    stdin.on("error", () => {}).write("\n");
    const echoed = new Promise((resolve) => stdout.on("data", () => resolve(true)));
    if (await Promise.race([echoed, this.#ended])) return;
    throw new OperatorError(`cannot make namespaces: ${said.trim()}`, {
      fix: "run as root on Linux with util-linux and coreutils; a container must be privileged",
    });
  }
}
