import { readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * A file of /proc or /sys, or "" if it has gone or this kernel lacks it. These are in memory, and reading them
 * through the thread pool would cost several times as much.
 */
export function readKernelFile(...path: string[]): string {
  try {
    return readFileSync(join(...path), "utf8");
  } catch {
    return "";
  }
}

/** Undefined also for `max`. */
export function readNumber(...path: string[]): number | undefined {
  const value = Number.parseInt(readKernelFile(...path), 10);
  return Number.isNaN(value) ? undefined : value;
}

/** A file of lines such as `anon 4096` or `MemFree:  12 kB`. */
export function readTable(...path: string[]): Partial<Record<string, number>> {
  const rows = readKernelFile(...path).matchAll(/^([^\s:]+):? +(\d+)/gm);
  return Object.fromEntries(Array.from(rows, ([, name, value]) => [name, Number(value)]));
}

export function scaled(value: number | undefined, factor: number): number | undefined {
  return value === undefined ? undefined : value * factor;
}
