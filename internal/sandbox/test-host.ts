import { dirname } from "node:path";
import type { RunOptions, RunResult } from "../process/run.ts";

export interface CommandOptions {
  /** Added to PATH and HOME. Nothing of our own environment reaches a host. */
  env?: Record<string, string>;
  /** A folder of the host. The default is `/`. */
  cwd?: string;
}

export type HostRunOptions = CommandOptions & Pick<RunOptions, "stdin" | "timeoutMs" | "signal" | "allowFailure">;

export interface StartOptions extends CommandOptions {
  /** Output is appended to the host's /var/log/NAME.log. The default is the program's name. */
  logName?: string;
}

export interface Exit {
  exitCode: number | null;
  signal: NodeJS.Signals | null;
}

/** A program that runs on a host until it ends, is stopped, or the power is cut. */
export interface StartedProgram {
  readonly exited: Promise<Exit>;
  readonly isRunning: boolean;
  /** Its stdout and stderr, after those of earlier programs with the same log name. */
  log(): string;
  /** Signals the program alone, not its children. */
  signal(signal: NodeJS.Signals): void;
  /** Signals it, by default with SIGTERM, and waits for its end. */
  stop(signal?: NodeJS.Signals): Promise<Exit>;
}

/** A Linux host that a test drives from outside, be it made of namespaces or a virtual machine. */
export abstract class TestHost {
  abstract readonly name: string;
  /** The address of its eth0, which the machine cannot reach. */
  abstract readonly address: string;
  /** Whether programs are so slow on it that a client had better run outside. */
  abstract readonly isEmulated: boolean;
  #powerChange: Promise<unknown> = Promise.resolve();

  /** Runs a program to its end. Rejects with a `ProgramError`. */
  abstract run(program: string, args?: readonly string[], options?: HostRunOptions): Promise<RunResult>;

  abstract start(program: string, args?: readonly string[], options?: StartOptions): Promise<StartedProgram>;

  /** A port on the machine's 127.0.0.1 that leads to this one on the host's. It stays the same across boots. */
  abstract forward(port: number): Promise<number>;

  async readFile(path: string): Promise<string> {
    return (await this.run("cat", ["--", path])).stdout;
  }

  /** Makes the folders above it too. */
  async writeFile(path: string, content: string | Uint8Array, mode = 0o644): Promise<void> {
    const script = 'mkdir -p -- "$1" && cat >"$2" && chmod "$3" -- "$2"';
    await this.run("sh", ["-c", script, "sh", dirname(path), path, mode.toString(8)], { stdin: content });
  }

  /** Powers the host on, with its disk as it was. */
  boot(): Promise<void> {
    return this.#changePower(async () => {
      if (this.isOn) return;
      try {
        await this.powerOn();
      } catch (error) {
        await this.powerOff();
        throw error;
      }
    });
  }

  /** A power cut: everything dies with no warning, and the disk stays. */
  cut(): Promise<void> {
    return this.#changePower(() => this.powerOff());
  }

  protected abstract get isOn(): boolean;

  protected abstract powerOn(): Promise<void>;

  /** Also called on a host that is off, or half on. */
  protected abstract powerOff(): Promise<void>;

  #changePower(change: () => Promise<void>): Promise<void> {
    const changed = this.#powerChange.then(change);
    this.#powerChange = changed.catch(() => {});
    return changed;
  }
}
