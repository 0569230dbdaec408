import { delimiter } from "node:path";
import { KNOWN_RUNTIMES } from "../../../api/runtime-handlers.ts";
import { findProgram } from "../../../process/run.ts";

export const RUNC_SHIM = "io.containerd.runc.v2";
// Where NVIDIA's and KWasm's operators install theirs.
const OPERATORS_FOLDERS = ["/usr/local/nvidia/toolkit", "/opt/kwasm/bin"];

export type FoundRuntimes = Record<string, { type: string; path: string }>;

/** The known runtimes that this host has, by handler. */
export function findRuntimes(searchPath: string): FoundRuntimes {
  const folders = [...OPERATORS_FOLDERS, searchPath].join(delimiter);
  const found = Object.entries(KNOWN_RUNTIMES).flatMap(([handler, { program, type }]) => {
    const path = findProgram(program, folders);
    return path === undefined ? [] : [[handler, { type, path }] as const];
  });
  return Object.fromEntries(found);
}
