import { once } from "node:events";
import { mkdir, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { dirname } from "node:path";
import type { Pod } from "../../api/generated/core-v1.ts";
import { type Clock, sleep } from "../../clock/clock.ts";
import { untilAborted } from "../../lifecycle/run.ts";
import { Turns } from "../../lifecycle/turns.ts";
import type { Logger } from "../../log/logger.ts";
import { isCritical } from "./pods/priority.ts";

/** Whoever connects asks for every pod to be stopped. The connection ends once they have. */
export const SHUTDOWN_SOCKET = "/run/proa/shutdown/pods.sock";
export const ORDINARY_PODS_MS = 75_000;
export const CRITICAL_PODS_MS = 15_000;

// The API server may be away, and must not hold up a shutdown.
const REPORT_MS = 3000;
const RESUME_AFTER_MS = 60_000;
const LOOK_MS = 50;

export interface HaltablePods {
  /** Stops the pods that match, and keeps them and later ones from starting. */
  halt(matches: (pod: Pod) => boolean): void;
  halted(): { runsNothing: boolean; isReported: boolean }[];
}

interface ShutdownDeps {
  pods: HaltablePods;
  clock: Clock;
  log: Logger;
}

/** Stops pods for `proa stop`, which the unit also runs when the host shuts down. */
export async function serveShutdown(deps: ShutdownDeps, signal: AbortSignal): Promise<void> {
  const { pods, clock, log } = deps;
  await mkdir(dirname(SHUTDOWN_SOCKET), { recursive: true, mode: 0o700 });
  await rm(SHUTDOWN_SOCKET, { force: true });
  const turns = new Turns();
  let cancelResume: (() => void) | undefined;
  const serve = async (): Promise<void> => {
    cancelResume?.();
    await haltPods(deps, signal);
    // Whoever asked stops proa next. If it was interrupted, the node must not stay idle for good.
    cancelResume = clock.after(RESUME_AFTER_MS, () => {
      log.warn("proa was not stopped after its pods, so they start again");
      pods.halt(() => false);
    });
  };
  await using server = createServer((socket) => {
    socket.on("error", () => {});
    const end = (): void => void socket.destroy();
    turns.take(serve, signal).then(end, end);
  });
  await once(server.listen(SHUTDOWN_SOCKET), "listening");
  await untilAborted(signal);
  cancelResume?.();
}

// Critical pods, such as storage and network drivers, serve the others to their end.
async function haltPods({ pods, clock, log }: ShutdownDeps, signal: AbortSignal): Promise<void> {
  const untilAll = async (fact: "runsNothing" | "isReported", limitMs: number): Promise<void> => {
    const byMs = clock.monotonicMs() + limitMs;
    while (pods.halted().some((pod) => !pod[fact]) && clock.monotonicMs() < byMs) await sleep(clock, LOOK_MS, signal);
  };
  log.info("stopping every pod");
  pods.halt((pod) => !isCritical(pod));
  await untilAll("runsNothing", ORDINARY_PODS_MS);
  pods.halt(() => true);
  await untilAll("runsNothing", CRITICAL_PODS_MS);
  await untilAll("isReported", REPORT_MS);
}
