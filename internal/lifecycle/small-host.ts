import { totalmem } from "node:os";
import { setFlagsFromString } from "node:v8";

const SMALL_HOST_BYTES = 512 * 1024 * 1024;

/** Whether this process has little memory, in its cgroup or on the whole machine. */
export function isSmallHost(limitBytes = process.constrainedMemory(), machineBytes = totalmem()): boolean {
  return Math.min(limitBytes || machineBytes, machineBytes) <= SMALL_HOST_BYTES;
}

/** Trades speed for room. From here on V8 refuses Node's own code cache, so call it once most modules have loaded. */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=20");
}
