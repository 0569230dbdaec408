import { readFileSync } from "node:fs";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { loadEmbeddedAddon } from "../assets/addon.ts";
import { type Clock, sleep } from "../clock/clock.ts";
import type { Logger } from "../log/logger.ts";
import { loopBusyMs } from "./lull.ts";
import { isSmallHost, keepHeapSmall } from "./small-host.ts";

export const QUIET_MS = 10_000;
const MOST_BUSY_SHARE = 0.05;
export const WORTH_RETURNING_BYTES = 8 * 1024 * 1024;
export const WORTH_A_PAUSE_BYTES = 16 * 1024 * 1024;
// A full collection stops the process, for about 2 ms a MiB. A larger heap is left to V8's gradual ones.
const MOST_COLLECTED_BYTES = 128 * 1024 * 1024;

export interface Process {
  residentBytes(): number;
  /** How long the event loop has been at work in all. */
  busyMs(): number;
  giveBack(): void;
  /** Then it cannot wait long for a quiet spell. */
  isOnSmallHost: boolean;
}

interface Allocator {
  trim(): void;
  /** From then on it holds little in reserve, at some cost in speed. */
  keepTight(): void;
}

/** Neither V8 nor the C library can be relied on to shrink after a burst of work. This does it in the next quiet spell. */
export async function returnSpareMemory(
  { process, clock, log }: { process: Process; clock: Clock; log: Logger },
  signal: AbortSignal,
): Promise<void> {
  for (let restingBytes = 0; !signal.aborted; ) {
    const busyBeforeMs = process.busyMs();
    await sleep(clock, QUIET_MS, signal);
    const bytes = process.residentBytes();
    restingBytes = Math.min(restingBytes, bytes);
    const isQuiet = process.busyMs() - busyBeforeMs < QUIET_MS * MOST_BUSY_SHARE;
    const allowedBytes = isQuiet ? WORTH_RETURNING_BYTES : process.isOnSmallHost ? WORTH_A_PAUSE_BYTES : Infinity;
    if (bytes < restingBytes + allowedBytes) continue;
    try {
      process.giveBack();
    } catch (error) {
      return log.warn("cannot give spare memory back to the system", { error });
    }
    restingBytes = process.residentBytes();
  }
}

/** One that must not pause, such as a Raft member, which would lose an election, only has the C library shrink. */
export function thisProcess({ mayPause }: { mayPause: boolean }): Process {
  let allocator: Allocator | undefined;
  let collect: ((options: object) => void) | undefined;
  const isOnSmallHost = isSmallHost();
  if (isOnSmallHost) keepHeapSmall();
  return {
    isOnSmallHost,
    // Not the executable's pages: on a small host the kernel drops those as fast as the heap grows.
    residentBytes: () =>
      1024 * Number(/^RssAnon:\s+(\d+)/m.exec(readFileSync("/proc/self/status", "latin1"))?.[1] ?? 0),
    busyMs: loopBusyMs,
    giveBack() {
      if (mayPause && getHeapStatistics().used_heap_size < MOST_COLLECTED_BYTES) {
        collect ??= loadCollector();
        collect({ type: "major", execution: "sync", flavor: "last-resort" });
      }
      allocator ??= loadEmbeddedAddon("trim.node", "/run").exports as Allocator;
      if (isOnSmallHost) allocator.keepTight();
      allocator.trim();
    },
  };
}

function loadCollector(): (options: object) => void {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  // Under other flags than it was built with, Node's own code cache is refused.
  setFlagsFromString("--no-expose-gc");
  return collect;
}
