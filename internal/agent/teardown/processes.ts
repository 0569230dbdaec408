import { readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type Clock, sleep } from "../../clock/clock.ts";
import { CONTAINERD_SOCKET } from "../runtime/paths.ts";
import { commandLineOf, listProcesses, send, sharesOurState, withDescendants } from "../runtime/processes.ts";

interface Deps {
  dataDirectory: string;
  clock: Clock;
  signal: AbortSignal;
}

const PROA_GRACE_MS = 30_000;
const CONTAINER_GRACE_MS = 10_000;
const LOOK_MS = 50;

/** Ends the proa that runs this host's pods or has this data directory, and its ingress. Any other is spared. */
export async function endProa(deps: Deps): Promise<void> {
  const claims = attempt(() => readFileSync("/proc/net/unix", "utf8"), "")
    .split("\n")
    .flatMap((line) => /(\d+) @proa-agent@*$/.exec(line)?.[1] ?? [])
    .map((inode) => `socket:[${inode}]`);
  const held = [...claims, attempt(() => realpathSync(join(deps.dataDirectory, "server/db/lock")), "")].filter(Boolean);
  const holds = (pid: number): boolean => openFilesOf(pid).some((file) => held.includes(file));
  await endProcesses(named("proa").filter(holds), PROA_GRACE_MS, deps);
  await endProcesses(named("proa-ingress"), 0, deps);
}

/** Ends what a kubelet has not stopped. Docker's shims have another address. */
export async function endContainers(deps: Deps): Promise<void> {
  const shims = listProcesses().filter((pid) => {
    const [program = "", ...args] = commandLineOf(pid);
    return program.includes("containerd-shim") && args.includes(CONTAINERD_SOCKET) && sharesOurState(pid);
  });
  const contained = [...withDescendants(shims)].filter((pid) => !shims.includes(pid));
  await endProcesses(contained, CONTAINER_GRACE_MS, deps);
  await endProcesses([...withDescendants(shims)], 0, deps);
}

export async function endProcesses(
  pids: readonly number[],
  graceMs: number,
  { clock, signal }: Omit<Deps, "dataDirectory">,
): Promise<void> {
  let left = pids.filter((pid) => pid !== process.pid);
  for (const [name, waitMs] of [
    ["SIGTERM", graceMs],
    ["SIGKILL", CONTAINER_GRACE_MS],
  ] as const) {
    for (const pid of left) send(pid, name);
    const byMs = clock.monotonicMs() + waitMs;
    while (left.length > 0 && clock.monotonicMs() < byMs) {
      await sleep(clock, LOOK_MS, signal);
      left = left.filter((pid) => commandLineOf(pid).length > 0);
    }
  }
}

// A proa in a sandbox or a container has the same name and paths, in a mount namespace of its own.
function named(name: string): number[] {
  const ours = readlinkSync("/proc/self/ns/mnt");
  const matches = (pid: number): boolean =>
    readFileSync(`/proc/${pid}/comm`, "utf8") === `${name}\n` && readlinkSync(`/proc/${pid}/ns/mnt`) === ours;
  return listProcesses().filter((pid) => attempt(() => matches(pid), false));
}

function openFilesOf(pid: number): string[] {
  const descriptors = attempt(() => readdirSync(`/proc/${pid}/fd`), []);
  return descriptors.map((fd) => attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`), ""));
}

// A process can end at any moment.
function attempt<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
