import { basename, join } from "node:path";
import { type RunResult, run } from "../process/run.ts";
import { BackgroundProcess } from "./background.ts";
import { type HostCgroups, inCgroups } from "./cgroups.ts";
import { type Disk, HOME } from "./disk.ts";
import { type Endpoint, Forwarder, type Publication } from "./forwarder.ts";
import { mountHost } from "./mounts.ts";
import { Namespaces, SYSTEM_PATH } from "./namespaces.ts";
import { mountOwnRoot, type SharedPath } from "./own-root.ts";
import type { Port, Switch } from "./switch.ts";
import { type CommandOptions, type HostRunOptions, type StartOptions, TestHost } from "./test-host.ts";

export interface HostParts {
  name: string;
  disk: Disk;
  cgroups: HostCgroups;
  networkSwitch: Switch;
  port: Port;
  path: readonly string[];
  shareOnly: readonly SharedPath[] | undefined;
}

// No namespace covers the clock, raw hardware or kexec.
const DROPPED_CAPABILITIES = "-sys_time,-sys_rawio,-sys_boot";

/** A host made of namespaces, by `Network.addHost`. A cut spares the page cache, so it loses no write. */
export class Host extends TestHost {
  readonly name: string;
  readonly address: string;
  readonly isEmulated = false;
  readonly #parts: HostParts;
  readonly #forwarder = new Forwarder();
  #namespaces: Namespaces | undefined;

  constructor(parts: HostParts) {
    super();
    this.name = parts.name;
    this.address = parts.port.address;
    this.#parts = parts;
  }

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

  forward(port: number): Promise<number> {
    return this.#forwarder.forward(port);
  }

  /** Makes an address of the machine lead to one that the host can reach. */
  publish(from: Endpoint, to: Endpoint): Promise<Publication> {
    return this.#forwarder.publish(from, to);
  }

  /** A process in its namespaces, by which another program can enter them. */
  get holderPid(): number | undefined {
    return this.#namespaces?.pid;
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

  /** Cuts the power and closes the forwarded ports. The disk goes with the network. */
  async retire(): Promise<void> {
    await this.#forwarder.close();
    await this.cut();
  }

  protected get isOn(): boolean {
    return this.#namespaces !== undefined;
  }

  protected async powerOn(): Promise<void> {
    const { cgroups, disk, networkSwitch, port, shareOnly } = this.#parts;
    cgroups.create();
    const namespaces = await Namespaces.open(["net", "mount", "uts", "ipc", "cgroup", "pid"], cgroups.roots);
    this.#namespaces = namespaces;
    cgroups.vacateRoots();
    await namespaces.run(["hostname", this.name]);
    await networkSwitch.connect(port, namespaces);
    if (shareOnly === undefined) await mountHost(namespaces, disk, cgroups.hierarchies);
    else await mountOwnRoot(namespaces, { disk, hierarchies: cgroups.hierarchies, shared: shareOnly });
    this.#forwarder.attach(namespaces);
  }

  // The cable goes first, so that no peer hears a dying socket's goodbye and no packet arrives during the rest.
  protected async powerOff(): Promise<void> {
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
