import { once } from "node:events";
import { accessSync, constants, mkdirSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer, type Server } from "node:net";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf } from "../../../internal/errors/inspect.ts";
import { OperatorError } from "../../../internal/errors/operator-error.ts";
import type { RunResult } from "../../../internal/process/run.ts";
import { folderOf, newNetworkId, removeLeftovers, removeTraces } from "../../../internal/sandbox/leftovers.ts";
import { SYSTEM_PATH } from "../../../internal/sandbox/namespaces.ts";
import { outermost } from "../../../internal/sandbox/procfs.ts";
import { type HostRunOptions, type StartOptions, TestHost } from "../../../internal/sandbox/test-host.ts";
import { checkout, toolsFolder } from "../tools.ts";
import type { Cable } from "./cable.ts";
import type { Channel } from "./channel.ts";
import { prepareExchange } from "./exchange.ts";
import { type Accelerator, createDisks, type Hardware, Qemu } from "./qemu.ts";
import { Service } from "./service.ts";

export interface VirtualMachineOptions {
  name?: string;
  /** Joins it to a network of test hosts. */
  cable?: Cable;
  memoryMiB?: number;
  cpus?: number;
  /** More words for the kernel's command line. */
  kernelArguments?: readonly string[];
  /** More folders of the machine for it to read, at the same paths. */
  share?: readonly string[];
  /** Folders to put before the system's on its PATH. */
  path?: readonly string[];
}

/** Boots Debian 12 with its own kernel, systemd and cgroup v2. Disposal removes every trace of it. */
export async function openVirtualMachine(options: VirtualMachineOptions = {}): Promise<VirtualMachine> {
  if (process.getuid?.() !== 0) {
    throw new OperatorError("the virtual machine needs root", { fix: "run this with sudo" });
  }
  await removeLeftovers();
  const vm = new VirtualMachine(options);
  try {
    await vm.assemble();
    await vm.boot();
  } catch (error) {
    await vm.close();
    throw error;
  }
  return vm;
}

/** A cut loses what the guest has not synced. */
export class VirtualMachine extends TestHost implements AsyncDisposable {
  readonly name: string;
  readonly address: string;
  readonly #id = newNetworkId();
  readonly #hardware: Hardware;
  readonly #exchange = join(folderOf(this.#id), "exchange");
  readonly #env: Record<string, string>;
  readonly #servers = new Map<number, Promise<Server>>();
  #accelerator: Accelerator = canUseKvm() ? "kvm" : "tcg";
  #booted: { qemu: Qemu; channel: Channel } | undefined;
  #serviceCount = 0;

  constructor(options: VirtualMachineOptions) {
    super();
    const { name = "vm", cable, memoryMiB = 4096, cpus = 2, kernelArguments = [], share = [], path = [] } = options;
    this.name = name;
    this.address = cable?.address ?? "192.0.2.11";
    const shares = sharedFolders([...share, ...path]);
    const folder = folderOf(this.#id);
    this.#hardware = { name, address: this.address, cable, folder, shares, memoryMiB, cpus, kernelArguments };
    this.#env = { PATH: [...path, ...SYSTEM_PATH].join(":"), HOME: "/root" };
  }

  get isEmulated(): boolean {
    return this.#accelerator === "tcg";
  }

  async assemble(): Promise<void> {
    mkdirSync(this.#hardware.folder, { mode: 0o700 });
    await createDisks(this.#hardware.folder);
    await prepareExchange(this.#exchange, this.#hardware);
  }

  async run(program: string, args: readonly string[] = [], hostOptions: HostRunOptions = {}): Promise<RunResult> {
    const { signal, env, cwd = "/", ...rest } = hostOptions;
    const options = { ...rest, cwd, env: { ...this.#env, ...env }, name: `${basename(program)} on ${this.name}` };
    return await this.#requireOn().channel.run({ program, args, options }, signal);
  }

  async start(program: string, args: readonly string[] = [], options: StartOptions = {}): Promise<Service> {
    const poweredOff = this.#requireOn().qemu.ended;
    const context = { host: this, exchange: this.#exchange, serial: ++this.#serviceCount, poweredOff };
    return await Service.start(context, [program, ...args], { ...options, env: { ...this.#env, ...options.env } });
  }

  async forward(port: number): Promise<number> {
    const server = this.#servers.get(port) ?? this.#listen(port);
    this.#servers.set(port, server);
    return ((await server).address() as AddressInfo).port;
  }

  /** Lets systemd shut it down in order, and boots it again. */
  async reboot(): Promise<void> {
    const { ended } = this.#requireOn().qemu;
    // The agent may be stopped before it answers.
    void this.run("systemctl", ["start", "--no-block", "--job-mode=replace-irreversibly", "reboot.target"]).catch(
      () => {},
    );
    await ended;
    await this.cut();
    await this.boot();
  }

  async close(): Promise<void> {
    for (const server of this.#servers.values()) (await server).close();
    await this.cut();
    await removeTraces(this.#id);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  protected get isOn(): boolean {
    return this.#booted !== undefined;
  }

  protected async powerOn(): Promise<void> {
    try {
      this.#booted = await Qemu.boot(this.#hardware, this.#accelerator);
    } catch (error) {
      if (this.isEmulated) throw error;
      console.warn(`KVM does not work here, so the virtual machine is emulated: ${messageOf(error)}`);
      this.#accelerator = "tcg";
      await this.powerOn();
    }
  }

  protected async powerOff(): Promise<void> {
    const booted = this.#booted;
    this.#booted = undefined;
    await booted?.qemu.kill();
    booted?.channel.close();
  }

  #requireOn(): { qemu: Qemu; channel: Channel } {
    if (this.#booted === undefined) throw new Error(`${this.name} is off: boot it first`);
    const { qemu, channel } = this.#booted;
    if (!channel.isOpen) throw new Error(`${this.name} has gone down. Its console ends:\n${qemu.consoleTail()}`);
    return this.#booted;
  }

  async #listen(port: number): Promise<Server> {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      if (this.#booted?.channel.isOpen) this.#booted.channel.relay(socket, port);
      else socket.destroy();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    return server;
  }
}

function sharedFolders(more: readonly string[]): string[] {
  const programs = [process.execPath, process.env.PROA_TEST_EXECUTABLE || process.execPath];
  const folders = [checkout, toolsFolder, ...programs.map((path) => dirname(path)), ...more];
  const shares = outermost(folders.map((folder) => resolve(folder)));
  const covering = shares.find((folder) => /^\/(usr(\/bin)?|tmp)?$/.test(folder));
  if (covering === undefined) return shares;
  throw new OperatorError(`the virtual machine cannot share ${covering}, which would hide its own`, {
    fix: "keep proa in a folder of its own, and run the tests with the Node in node_modules/.bin",
  });
}

function canUseKvm(): boolean {
  try {
    accessSync("/dev/kvm", constants.R_OK | constants.W_OK);
  } catch {
    return false;
  }
  // Without the processor's help, KVM runs only guest kernels that were built for that. Others hang.
  if (/^flags\b.*\b(vmx|svm)\b/m.test(readFileSync("/proc/cpuinfo", "utf8"))) return true;
  console.warn("the processor has neither vmx nor svm for KVM, so the virtual machine is emulated");
  return false;
}
