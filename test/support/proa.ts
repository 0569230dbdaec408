import { join } from "node:path";
import { buildBusyboxImage } from "../../images/busybox.ts";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { findProgram } from "../../internal/process/run.ts";
import type { Exit, TestHost } from "../../internal/sandbox/test-host.ts";
import { Cluster } from "./cluster.ts";
import { checkout } from "./tools.ts";

export interface ProaOptions {
  /** Follow `proa server`. */
  flags?: readonly string[];
  env?: Record<string, string>;
}

/** The disk is the machine's, however full that is, and a collected image cannot be pulled again. */
export const ON_A_SHARED_DISK = { "eviction-hard": "nodefs.available<100Mi", "image-gc-high-threshold": 100 };

export function kubeletArguments(settings: Record<string, string | number | boolean>): string[] {
  return Object.entries(settings).map(([name, value]) => `--kubelet-arg=${name}=${value}`);
}

/** Starts the built `proa server` on a host, with the test image in place, and waits for /readyz. */
export async function startProa(host: TestHost, options: ProaOptions = {}): Promise<Proa> {
  const proa = await prepareProa(host, options);
  await proa.start();
  return proa;
}

export async function prepareProa(host: TestHost, options: ProaOptions = {}): Promise<Proa> {
  await placeTestImage(host);
  return new Proa(host, options);
}

export async function placeTestImage(host: TestHost): Promise<void> {
  await host.writeFile("/var/lib/proa/agent/images/busybox.tar", await buildBusyboxImage());
}

/** The flags by which another host joins this server. */
export async function joining(server: TestHost): Promise<string[]> {
  const token = (await server.readFile("/var/lib/proa/server/token")).trim();
  return [`--server=https://${server.address}:6443`, `--token=${token}`];
}

export function proaPath(): string {
  const path = findProgram(process.env.PROA_TEST_EXECUTABLE || join(checkout, "dist/proa"));
  if (path === undefined) throw new OperatorError("proa has not been built", { fix: 'run "npm run build"' });
  return path;
}

export class Proa extends Cluster {
  readonly #options: ProaOptions;
  readonly #executable = proaPath();

  constructor(host: TestHost, options: ProaOptions) {
    super(host, "/etc/proa/proa.yaml");
    this.#options = options;
  }

  /** Also starts it again, after `stop`, `kill` or a power cut and a boot. */
  async start(moreFlags: readonly string[] = [], executable = this.#executable): Promise<void> {
    await this.launch(moreFlags, executable);
    await this.untilReady();
  }

  /** Starts it without waiting. */
  async launch(moreFlags: readonly string[] = [], executable = this.#executable): Promise<void> {
    if (this.programs.get("proa")?.isRunning) throw new Error(`proa is already running on ${this.host.name}`);
    const { flags = [], env } = this.#options;
    const hasAgent = !flags.some((flag) => /^--disable-(agent|apiserver)/.test(flag));
    const args = ["server", ...(hasAgent ? kubeletArguments(ON_A_SHARED_DISK) : []), ...flags, ...moreFlags];
    this.programs.set("proa", await this.host.start(executable, args, { env, logName: "proa" }));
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
