import { KNOWN_RUNTIMES } from "../../../api/runtime-handlers.ts";
import { findProgram } from "../../../process/run.ts";

export const RUNC_SHIM = "io.containerd.runc.v2";

export type FoundRuntimes = Record<string, { type: string; path: string }>;

/** The known runtimes that this host has, by handler. */
export function findRuntimes(searchPath: string): FoundRuntimes {
  const found = Object.entries(KNOWN_RUNTIMES).flatMap(([handler, { program, type }]) => {
    const path = findProgram(program, searchPath);
    return path === undefined ? [] : [[handler, { type, path }] as const];
  });
  return Object.fromEntries(found);
}
