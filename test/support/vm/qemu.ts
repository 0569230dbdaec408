import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { OperatorError } from "../../../internal/errors/operator-error.ts";
import { findProgram, run } from "../../../internal/process/run.ts";
import { toolsFolder } from "../tools.ts";
import { Channel } from "./channel.ts";
import { type Guest, shareTag } from "./exchange.ts";
import { EMULATED_WAIT_SECONDS } from "./patience.ts";

/** Holds a swap area that is off until a test runs `swapon` on it. */
export const SWAP_DEVICE = "/dev/vdb";

const QEMU = "qemu-system-x86_64";
const IMAGE = join(toolsFolder, "vm");
const CONSOLE_TAIL_LINES = 20;
const BOOT_TIMEOUT_MS = { kvm: 60_000, tcg: EMULATED_WAIT_SECONDS * 1000 };
const ACCELERATOR_FLAGS = {
  kvm: ["-accel", "kvm", "-cpu", "host"],
  // Emulated AVX is slower than the plain code that programs fall back on.
  tcg: ["-accel", "tcg,thread=multi,tb-size=1024", "-cpu", "Westmere,+rdrand"],
};
const KERNEL_ARGUMENTS = [
  "root=/dev/vda rw console=ttyS0 quiet panic=-1",
  // These cost an emulator much, and at fixed addresses it can reuse the code that it has translated.
  "mitigations=off init_on_alloc=0 randomize_kstack_offset=off nokaslr norandmaps",
  "tsc=reliable no_timer_check cryptomgr.notests nowatchdog",
];

export type Accelerator = keyof typeof ACCELERATOR_FLAGS;

export interface Hardware extends Guest {
  /** Has the disks, the exchange folder and the console's log. */
  folder: string;
  memoryMiB: number;
  cpus: number;
  kernelArguments: readonly string[];
}

export async function createDisks(folder: string): Promise<void> {
  if (findProgram(QEMU) === undefined || !existsSync(join(IMAGE, "recipe"))) {
    throw new OperatorError(`the virtual machine needs qemu, and its image in ${IMAGE}`, {
      fix: 'run "sudo scripts/test.sh --full --install-only"',
    });
  }
  const overlay = ["-f", "qcow2", "-F", "qcow2", "-b", join(IMAGE, "root.qcow2")];
  await run("qemu-img", ["create", ...overlay, join(folder, "root.qcow2")]);
  await run("qemu-img", ["create", "-f", "raw", join(folder, "swap.raw"), "1G"]);
  await run("mkswap", [join(folder, "swap.raw")]);
}

/** One boot of a virtual machine. It dies with our process. */
export class Qemu {
  readonly ended: Promise<unknown>;
  readonly #child: ChildProcess;
  readonly #consolePath: string;

  private constructor(hardware: Hardware, accelerator: Accelerator) {
    this.#consolePath = join(hardware.folder, "console.log");
    const log = openSync(this.#consolePath, "w");
    const { enter = [], qemuFlags = [] } = hardware.cable ?? {};
    const flags = [...ACCELERATOR_FLAGS[accelerator], ...renderFlags(hardware), ...qemuFlags];
    const args = ["--pdeathsig=KILL", ...enter, QEMU, ...flags];
    // In a session of its own, the kernel gives it a share of the processor that it need not split with other guests.
    this.#child = spawn("setpriv", args, { cwd: hardware.folder, detached: true, stdio: ["ignore", log, log] });
    closeSync(log);
    this.ended = new Promise((resolve) => this.#child.on("exit", resolve).on("error", resolve));
  }

  /** Resolves once the agent in the guest answers. */
  static async boot(hardware: Hardware, accelerator: Accelerator): Promise<{ qemu: Qemu; channel: Channel }> {
    const server = createServer();
    await once(server.listen(join(hardware.folder, "agent.sock")), "listening");
    const qemu = new Qemu(hardware, accelerator);
    const timer = setTimeout(() => qemu.kill(), BOOT_TIMEOUT_MS[accelerator]);
    const answered = once(server, "connection").then(async ([line]) => {
      const channel = new Channel(line as Socket);
      await channel.opened;
      return channel;
    });
    const channel = await Promise.race([answered.catch(() => undefined), qemu.ended.then(() => undefined)]);
    clearTimeout(timer);
    server.close();
    if (channel !== undefined) return { qemu, channel };
    await qemu.kill();
    throw new Error(`${hardware.name} did not boot with ${accelerator}. Its console ends:\n${qemu.consoleTail()}`);
  }

  async kill(): Promise<void> {
    this.#child.kill("SIGKILL");
    await this.ended;
  }

  consoleTail(): string {
    return readFileSync(this.#consolePath, "utf8").trimEnd().split("\n").slice(-CONSOLE_TAIL_LINES).join("\n");
  }
}

function renderFlags({ name, shares, memoryMiB, cpus, kernelArguments }: Hardware): string[] {
  const share = (tag: string, path: string, rest = ""): string[] => [
    "-virtfs",
    `local,mount_tag=${tag},path=${path.replaceAll(",", ",,")},security_model=none,multidevs=remap${rest}`,
  ];
  return [
    // The only network card is a cable's, so there can be no route out.
    ["-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio", "-smp", `${cpus}`, "-m", `${memoryMiB}`],
    ["-kernel", join(IMAGE, "vmlinuz"), "-initrd", join(IMAGE, "initrd")],
    ["-append", [...KERNEL_ARGUMENTS, `systemd.hostname=${name}`, ...kernelArguments].join(" ")],
    // What the guest has flushed is in the machine's cache, which a cut spares.
    ["-drive", "file=root.qcow2,format=qcow2,if=virtio,cache=unsafe"],
    ["-drive", "file=swap.raw,format=raw,if=virtio,cache=unsafe"],
    [
      "-chardev",
      "socket,id=agent,path=agent.sock",
      "-device",
      "virtio-serial",
      "-device",
      "virtserialport,chardev=agent",
    ],
    share("exchange", "exchange"),
    ...shares.map((path, index) => share(shareTag(index), path, ",readonly=on")),
  ].flat();
}
