import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { loadEmbeddedAddon } from "../assets/addon.ts";
import { type Clock, sleep } from "../clock/clock.ts";
import type { Logger } from "../log/logger.ts";
import { isSmallHost, keepHeapSmall } from "./small-host.ts";

export const QUIET_MS = 10_000;
const MOST_BUSY_SHARE = 0.05;
export const WORTH_RETURNING_BYTES = 8 * 1024 * 1024;
// A full collection stops the process, for about 2 ms a MiB. A larger heap is left to V8's gradual ones.
const MOST_COLLECTED_BYTES = 128 * 1024 * 1024;

export interface Process {
  residentBytes(): number;
  /** How long the event loop has been at work in all. */
  busyMs(): number;
  giveBack(): void;
  /** Set on a small host: the part of that which is cheap enough for a busy process. */
  trim?: (() => void) | undefined;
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
    if (bytes < restingBytes + WORTH_RETURNING_BYTES) continue;
    try {
      if (isQuiet) process.giveBack();
      else process.trim?.();
    } catch (error) {
      return log.warn("cannot give spare memory back to the system", { error });
    }
    if (isQuiet) restingBytes = process.residentBytes();
  }
}

/** One that must not pause, such as a Raft member, which would lose an election, only has the C library shrink. */
export function thisProcess({ mayPause }: { mayPause: boolean }): Process {
  let trimmer: (() => void) | undefined;
  let collect: ((options: object) => void) | undefined;
  const trim = (): void => {
    trimmer ??= loadEmbeddedAddon("trim.node", "/run").exports as () => void;
    trimmer();
  };
  const isSmall = isSmallHost();
  if (isSmall) keepHeapSmall();
  return {
    trim: isSmall ? trim : undefined,
    residentBytes: () => process.memoryUsage.rss(),
    busyMs: () => performance.eventLoopUtilization().active,
    giveBack() {
      if (mayPause && getHeapStatistics().used_heap_size < MOST_COLLECTED_BYTES) {
        collect ??= loadCollector();
        collect({ type: "major", execution: "sync", flavor: "last-resort" });
      }
      trim();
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
