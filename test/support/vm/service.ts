import { readFileSync, watch, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Exit, StartedProgram, StartOptions, TestHost } from "../../../internal/sandbox/test-host.ts";
import { GUEST_EXCHANGE } from "./exchange.ts";

// As in the unit that scripts/install.sh writes.
const PROPERTIES = ["Delegate=yes", "KillMode=process", "TasksMax=infinity", "LimitNOFILE=1048576"];

export interface ServiceContext {
  host: TestHost;
  /** The machine's path of the exchange folder. */
  exchange: string;
  /** Tells this unit from earlier ones of its name, which systemd keeps while a container of theirs lives. */
  serial: number;
  poweredOff: Promise<unknown>;
}

/** A program in the virtual machine, as a transient systemd service. Its log and its end reach us as files. */
export class Service implements StartedProgram {
  readonly unit: string;
  readonly exited: Promise<Exit>;
  readonly #host: TestHost;
  readonly #logPath: string;
  #isRunning = true;
  #signalled: Promise<unknown> = Promise.resolve();

  private constructor({ host, exchange, serial, poweredOff }: ServiceContext, logName: string) {
    this.unit = `${logName.replaceAll(/[^\w-]/g, "_")}-${serial}.service`;
    this.#host = host;
    this.#logPath = join(exchange, "logs", `${logName}.log`);
    this.exited = watchForExit(join(exchange, "exits", this.unit), poweredOff).finally(() => {
      this.#isRunning = false;
    });
  }

  static async start(context: ServiceContext, command: readonly string[], options: StartOptions): Promise<Service> {
    const { env = {}, cwd = "/" } = options;
    const logName = basename(options.logName ?? command[0] ?? "");
    const service = new Service(context, logName);
    const log = `${GUEST_EXCHANGE}/logs/${logName}.log`;
    const properties = [
      ...PROPERTIES,
      `StandardOutput=append:${log}`,
      `ExecStopPost=/bin/sh -c 'echo $$EXIT_CODE $$EXIT_STATUS >${GUEST_EXCHANGE}/exits/${service.unit}'`,
    ];
    const flags = [
      ...["--quiet", "--collect", `--unit=${service.unit}`, `--working-directory=${cwd}`],
      ...properties.map((property) => `--property=${property}`),
      ...Object.entries(env).map(([key, value]) => `--setenv=${key}=${value}`),
    ];
    // systemd would take a lone $ for one of its variables.
    const words = command.map((word, index) => (index === 0 ? word : word.replaceAll("$", "$$$$")));
    await context.host.run("ln", ["-sf", log, "/var/log/"]);
    await context.host.run("systemd-run", [...flags, "--", ...words], { env });
    return service;
  }

  get isRunning(): boolean {
    return this.#isRunning;
  }

  log(): string {
    return readFileSync(this.#logPath, "utf8");
  }

  signal(signal: NodeJS.Signals): void {
    const args = ["kill", "--kill-whom=main", `--signal=${signal}`, this.unit];
    // This fails only where the program or its host has ended meanwhile.
    this.#signalled = this.#signalled.then(() => this.#host.run("systemctl", args)).catch(() => {});
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<Exit> {
    if (this.#isRunning) this.signal(signal);
    return this.exited;
  }
}

function watchForExit(path: string, poweredOff: Promise<unknown>): Promise<Exit> {
  const { promise, resolve } = Promise.withResolvers<Exit>();
  writeFileSync(path, "");
  const watcher = watch(path, () => {
    const [, how, status] = /^(\w+) (\S+)\n$/.exec(readFileSync(path, "utf8")) ?? [];
    if (how === "exited") resolve({ exitCode: Number(status), signal: null });
    else if (how !== undefined) resolve({ exitCode: null, signal: `SIG${status}` as NodeJS.Signals });
  });
  void poweredOff.then(() => resolve({ exitCode: null, signal: "SIGKILL" }));
  return promise.finally(() => watcher.close());
}
