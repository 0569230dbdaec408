import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { OperatorError } from "../errors/operator-error.ts";
import { findProgram } from "../process/run.ts";
import { HostCgroups } from "./cgroups.ts";
import { createDisk } from "./disk.ts";
import { Host } from "./host.ts";
import { folderOf, newNetworkId, removeLeftovers, removeTraces } from "./leftovers.ts";
import type { SharedPath } from "./own-root.ts";
import { type Port, Switch } from "./switch.ts";

export interface HostOptions {
  /** The default is `host1`, `host2` and so on. */
  name?: string;
  /** What the machine has and the host must lack: names of programs, or absolute paths. */
  hide?: readonly string[];
  /** Folders to put before the system's on the host's PATH. */
  path?: readonly string[];
  /** Gives the host a root of its own, which has the machine's system and these paths, and no other file of it. */
  shareOnly?: readonly SharedPath[];
}

const HOST_NAME = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const NEEDED_PROGRAMS = ["ip", "mount", "unshare", "nsenter", "setpriv", "hostname"];

/** Opens an empty network. Any number can be open at once, and none can reach another, the machine or beyond. */
export async function openNetwork({ subnet }: { subnet?: string } = {}): Promise<Network> {
  if (process.getuid?.() !== 0) throw new OperatorError("isolated hosts need root", { fix: "run this with sudo" });
  const missing = NEEDED_PROGRAMS.filter((program) => findProgram(program) === undefined);
  if (missing.length > 0) {
    throw new OperatorError(`isolated hosts need ${missing.join(", ")}`, {
      fix: "install the packages iproute2, mount, util-linux and hostname",
    });
  }
  await removeLeftovers();
  return new Network(await Switch.open(subnet));
}

/** Hosts on one switch. Disposal removes every trace of them. */
export class Network implements AsyncDisposable {
  readonly id = newNetworkId();
  readonly switch: Switch;
  readonly #names = new Set<string>();
  readonly #ports = new Map<Host, Port>();
  readonly #additions: Promise<Host>[] = [];
  #isClosed = false;

  constructor(networkSwitch: Switch) {
    this.switch = networkSwitch;
  }

  /** Makes a host and boots it. */
  addHost(options: HostOptions = {}): Promise<Host> {
    const added = this.#addHost(options);
    this.#additions.push(added);
    return added;
  }

  /** Splits these hosts off: they reach one another and no other. Links stay up, and packets just vanish. */
  partition(...hosts: Host[]): Promise<void> {
    return this.switch.split(
      hosts.map((host) => {
        const port = this.#ports.get(host);
        if (port === undefined) throw new Error(`${host.name} is on another network`);
        return port;
      }),
    );
  }

  /** Ends every partition. An unplugged host stays unplugged. */
  heal(): Promise<void> {
    return this.switch.heal();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#additions);
    try {
      // One at a time, to spare the kernel many namespaces ending at once.
      for (const host of this.#ports.keys()) await host.retire();
    } finally {
      await this.switch.close();
    }
    await removeTraces(this.id);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #addHost(options: HostOptions): Promise<Host> {
    const { name = `host${this.#names.size + 1}`, hide = [], path = [], shareOnly } = options;
    if (this.#isClosed) throw new Error("the network is closed");
    if (!HOST_NAME.test(name)) {
      throw new Error(`${JSON.stringify(name)} is no host name: use up to 63 lower-case letters, digits and hyphens`);
    }
    if (this.#names.has(name)) throw new Error(`the network already has a host named ${name}: choose another name`);
    this.#names.add(name);
    const port = this.switch.addPort();
    mkdirSync(folderOf(this.id), { recursive: true, mode: 0o700 });
    const disk = await createDisk(join(folderOf(this.id), name), {
      hostName: name,
      nameserver: this.switch.gateway,
      hide,
    });
    const cgroups = new HostCgroups(`${this.id}-${name}`);
    const host = new Host({ name, disk, cgroups, networkSwitch: this.switch, port, path, shareOnly });
    this.#ports.set(host, port);
    await host.boot();
    return host;
  }
}
