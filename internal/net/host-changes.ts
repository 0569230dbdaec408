import { spawn } from "node:child_process";
import { once } from "node:events";
import { type Clock, sleep } from "../clock/clock.ts";
import type { Logger } from "../log/logger.ts";
import { findProgram } from "../process/run.ts";
import { UPLINK_PERIOD_MS } from "./uplink.ts";

/** Calls back at each of the kernel's announcements, and ends when it can hear no more. */
export type Monitor = (onChange: () => void, signal: AbortSignal) => Promise<unknown>;

// Changes come in bursts, as when a lease's address is removed and added again.
const SETTLE_MS = 1000;
// For what the kernel does not announce, or announced to a full socket.
const SAFETY_PERIOD_MS = 60_000;
const RESTART_MS = 300_000;

/** Calls `look` soon after the host's links, addresses, routes or forwarding may have changed, until the signal aborts. */
export async function followHostChanges(
  look: () => void,
  { clock, log, monitor = monitorWithIp }: { clock: Clock; log: Logger; monitor?: Monitor },
  signal: AbortSignal,
): Promise<void> {
  let isListening = false;
  let next: { dueMs: number; cancel(): void } | undefined;
  using _ = { [Symbol.dispose]: () => next?.cancel() };
  const lookWithin = (delayMs: number): void => {
    const dueMs = clock.monotonicMs() + delayMs;
    if (signal.aborted || (next !== undefined && next.dueMs <= dueMs)) return;
    next?.cancel();
    const cancel = clock.after(delayMs, () => {
      next = undefined;
      lookWithin(isListening ? SAFETY_PERIOD_MS : UPLINK_PERIOD_MS);
      look();
    });
    next = { dueMs, cancel };
  };
  // The first pods start meanwhile, and should not wait for one more program.
  await sleep(clock, UPLINK_PERIOD_MS - SETTLE_MS, signal);
  for (let hasWarned = false; ; hasWarned = true) {
    isListening = true;
    lookWithin(SETTLE_MS);
    const error = await monitor(() => lookWithin(SETTLE_MS), signal).catch((cause: unknown) => cause);
    isListening = false;
    lookWithin(SETTLE_MS);
    // A signal to the whole process group ends the monitor a moment before it is heard here.
    await sleep(clock, SETTLE_MS, signal);
    if (!hasWarned) log.warn('"ip monitor" has ended, so the network is polled until it runs again', { error });
    await sleep(clock, RESTART_MS, signal);
  }
}

// Node has no netlink. Neighbours are left out, since those of the LAN change all the time.
async function monitorWithIp(onChange: () => void, signal: AbortSignal): Promise<unknown> {
  const setpriv = findProgram("setpriv");
  // Otherwise it outlives a kill of proa, until the next announcement.
  const wrapper = setpriv === undefined ? [] : [setpriv, "--pdeathsig=KILL"];
  const [program = "", ...args] = [...wrapper, findProgram("ip"), "monitor", "link", "address", "route", "netconf"];
  const child = spawn(program, args.map(String), { stdio: ["ignore", "pipe", "ignore"], signal });
  child.stdout?.on("data", onChange);
  const [exitCode, killedBy] = await once(child, "exit");
  return killedBy ?? `exit code ${exitCode}`;
}
