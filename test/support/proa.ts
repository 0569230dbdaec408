import { join } from "node:path";
import { buildBusyboxImage } from "../../images/busybox.ts";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { findProgram } from "../../internal/process/run.ts";
import type { Exit } from "../../internal/sandbox/background.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import { Cluster } from "./cluster.ts";
import { checkout } from "./tools.ts";

export interface ProaOptions {
  /** Follow `proa server`. */
  flags?: readonly string[];
  env?: Record<string, string>;
}

/** Starts the built `proa server` on a host, with the test image in place, and waits for /readyz. */
export async function startProa(host: Host, options: ProaOptions = {}): Promise<Proa> {
  const proa = await prepareProa(host, options);
  await proa.start();
  return proa;
}

export async function prepareProa(host: Host, options: ProaOptions = {}): Promise<Proa> {
  await host.writeFile("/var/lib/proa/agent/images/busybox.tar", await buildBusyboxImage());
  return new Proa(host, options);
}

export function proaPath(): string {
  const path = findProgram(process.env.PROA_TEST_EXECUTABLE || join(checkout, "dist/proa"));
  if (path === undefined) throw new OperatorError("proa has not been built", { fix: 'run "npm run build"' });
  return path;
}

export class Proa extends Cluster {
  readonly #options: ProaOptions;
  readonly #executable = proaPath();

  constructor(host: Host, options: ProaOptions) {
    super(host, "/etc/proa/proa.yaml");
    this.#options = options;
  }

  /** Also starts it again, after `stop`, `kill` or a power cut and a boot. */
  async start(): Promise<void> {
    await this.launch();
    await this.untilReady();
  }

  /** Starts it without waiting. */
  async launch(): Promise<void> {
    if (this.programs.get("proa")?.isRunning) throw new Error(`proa is already running on ${this.host.name}`);
    const { flags = [], env } = this.#options;
    this.programs.set("proa", await this.host.start(this.#executable, ["server", ...flags], { env, logName: "proa" }));
  }

  stop(): Promise<Exit | undefined> {
    return this.stopProgram("proa", "SIGTERM");
  }

  /** `kill -9` of proa alone: containerd and the containers live on. */
  kill(): Promise<Exit | undefined> {
    return this.stopProgram("proa", "SIGKILL");
  }

  /** What every start so far has printed. */
  log(): Promise<string> {
    return this.host.readFile("/var/log/proa.log");
  }
}
