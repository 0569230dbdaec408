import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { readProcessStatus, signalIfPresent } from "./procfs.ts";
import type { Exit, StartedProgram } from "./test-host.ts";
import { waitFor } from "./wait.ts";

export class BackgroundProcess implements StartedProgram {
  readonly exited: Promise<Exit>;
  /** Stays outside the host's pid namespace, and ends as its child does. */
  readonly #wrapper: ChildProcess;
  readonly #logPath: string;
  #pid: number | undefined;

  private constructor(wrapper: ChildProcess, logPath: string) {
    this.#wrapper = wrapper;
    this.#logPath = logPath;
    this.exited = new Promise((resolve) => {
      wrapper.on("exit", (exitCode, signal) => resolve({ exitCode, signal }));
      wrapper.on("error", () => resolve({ exitCode: wrapper.exitCode, signal: null }));
    });
  }

  static async start(
    command: [string, string[]],
    options: { env: NodeJS.ProcessEnv; logPath: string; listPids: () => number[] },
  ): Promise<BackgroundProcess> {
    const log = openSync(options.logPath, "a");
    const wrapper = spawn(...command, { env: options.env, stdio: ["ignore", log, log], detached: true });
    closeSync(log);
    const started = new BackgroundProcess(wrapper, options.logPath);
    const hasForked = (): boolean => {
      started.#pid = options.listPids().find((pid) => readProcessStatus(pid)?.parentPid === wrapper.pid);
      return started.#pid !== undefined || !started.isRunning;
    };
    await waitFor("a program to start", hasForked, { intervalMs: 5 });
    return started;
  }

  get isRunning(): boolean {
    return this.#wrapper.exitCode === null && this.#wrapper.signalCode === null;
  }

  /** Its number on the machine, not on the host. */
  get pid(): number | undefined {
    return this.isRunning ? this.#pid : undefined;
  }

  log(): string {
    return readFileSync(this.#logPath, "utf8");
  }

  signal(signal: NodeJS.Signals): void {
    if (this.pid === undefined) return;
    signalIfPresent(this.pid, signal);
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<Exit> {
    this.signal(signal);
    return this.exited;
  }
}
