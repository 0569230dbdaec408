import { basename, dirname, join } from "node:path";
import { type RunOptions, type RunResult, run } from "../process/run.ts";
import { BackgroundProcess } from "./background.ts";
import { type HostCgroups, inCgroups } from "./cgroups.ts";
import { type Disk, HOME } from "./disk.ts";
import { Forwarder } from "./forwarder.ts";
import { mountHost } from "./mounts.ts";
import { Namespaces, SYSTEM_PATH } from "./namespaces.ts";
import type { Port, Switch } from "./switch.ts";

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

export interface HostParts {
  name: string;
  disk: Disk;
  cgroups: HostCgroups;
  networkSwitch: Switch;
  port: Port;
  path: readonly string[];
}

// No namespace covers the clock, raw hardware or kexec.
const DROPPED_CAPABILITIES = "-sys_time,-sys_rawio,-sys_boot";

/** An isolated Linux host. `Network.addHost` makes one. */
export class Host {
  readonly name: string;
  /** The address of its eth0, which only hosts of the same network can reach. */
  readonly address: string;
  readonly #parts: HostParts;
  readonly #forwarder = new Forwarder();
  #namespaces: Namespaces | undefined;
  #powerChange: Promise<unknown> = Promise.resolve();

  constructor(parts: HostParts) {
    this.name = parts.name;
    this.address = parts.port.address;
    this.#parts = parts;
  }

  /** Runs a program to its end. Rejects with a `ProgramError`. */
  async run(program: string, args: readonly string[] = [], options: HostRunOptions = {}): Promise<RunResult> {
    const name = `${basename(program)} on ${this.name}`;
    const outside = { name, env: { PATH: SYSTEM_PATH.join(":") }, cwd: "/" };
    return await run(...this.#command(program, args, options), { ...options, ...outside });
  }

  async start(program: string, args: readonly string[] = [], options: StartOptions = {}): Promise<BackgroundProcess> {
    return await BackgroundProcess.start(this.#command(program, args, options), {
      env: { PATH: SYSTEM_PATH.join(":") },
      logPath: join(this.#parts.disk.folder, "var/log", `${basename(options.logName ?? program)}.log`),
      listPids: () => this.pids(),
    });
  }

  async readFile(path: string): Promise<string> {
    return (await this.run("cat", ["--", path])).stdout;
  }

  /** Makes the folders above it too. */
  async writeFile(path: string, content: string | Uint8Array, mode = 0o644): Promise<void> {
    await this.run("mkdir", ["-p", "--", dirname(path)]);
    await this.run("dd", [`of=${path}`, "bs=1M", "status=none"], { stdin: content });
    await this.run("chmod", [mode.toString(8), "--", path]);
  }

  /** A port on the machine's 127.0.0.1 that leads to this one on the host's. It stays the same across boots. */
  forward(port: number): Promise<number> {
    return this.#forwarder.forward(port);
  }

  /** The host's processes, containers included, by the machine's numbers. */
  pids(): number[] {
    return this.#parts.cgroups.pids();
  }

  unplug(): Promise<void> {
    return this.#parts.networkSwitch.setPlugged(this.#parts.port, false);
  }

  plug(): Promise<void> {
    return this.#parts.networkSwitch.setPlugged(this.#parts.port, true);
  }

  /** Powers the host on, with its disk as it was and nothing running. */
  boot(): Promise<void> {
    return this.#changePower(async () => {
      if (this.#namespaces !== undefined) return;
      try {
        await this.#powerOn();
      } catch (error) {
        await this.#powerOff();
        throw error;
      }
    });
  }

  /** A power cut: everything dies with no warning, and the disk stays. So does the page cache: no write is lost. */
  cut(): Promise<void> {
    return this.#changePower(() => this.#powerOff());
  }

  /** Cuts the power and closes the forwarded ports. The disk goes with the network. */
  async retire(): Promise<void> {
    await this.#forwarder.close();
    await this.cut();
  }

  #changePower(change: () => Promise<void>): Promise<void> {
    const changed = this.#powerChange.then(change);
    this.#powerChange = changed.catch(() => {});
    return changed;
  }

  async #powerOn(): Promise<void> {
    const { cgroups, disk, networkSwitch, port } = this.#parts;
    cgroups.create();
    const namespaces = await Namespaces.open(["net", "mount", "uts", "ipc", "cgroup", "pid"], cgroups.roots);
    this.#namespaces = namespaces;
    cgroups.vacateRoots();
    await namespaces.run(["hostname", this.name]);
    await networkSwitch.connect(port, namespaces);
    await mountHost(namespaces, disk, cgroups.hierarchies);
    this.#forwarder.attach(namespaces);
  }

  // The cable goes first, so that no peer hears a dying socket's goodbye and no packet arrives during the rest.
  async #powerOff(): Promise<void> {
    const { cgroups, networkSwitch, port } = this.#parts;
    const namespaces = this.#namespaces;
    this.#namespaces = undefined;
    await networkSwitch.disconnect(port);
    await this.#forwarder.detach();
    await Promise.all([namespaces?.close(), cgroups.remove()]);
  }

  #command(program: string, args: readonly string[], { env, cwd = "/" }: CommandOptions): [string, string[]] {
    if (this.#namespaces === undefined) throw new Error(`${this.name} is off: boot it first`);
    const variables = { PATH: [...this.#parts.path, ...SYSTEM_PATH].join(":"), HOME, ...env };
    return inCgroups(this.#parts.cgroups.leaves, [
      ...this.#namespaces.enter(),
      // nsenter's own fork would stop when its child does; timeout, with no limit, only waits.
      ...["--no-fork", "timeout", "--foreground", "0"],
      ...["env", `--chdir=${cwd}`, "--", ...Object.entries(variables).map(([key, value]) => `${key}=${value}`)],
      // A time-out kills the waiting parent, and the program must go with it.
      ...["/usr/bin/setpriv", "--pdeathsig=KILL", `--bounding-set=${DROPPED_CAPABILITIES}`, "--", program, ...args],
    ]);
  }
}
