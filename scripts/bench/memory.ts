import { readlinkSync } from "node:fs";
import { basename } from "node:path";
import { hasCode } from "../../internal/errors/inspect.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import { readIfPresent } from "../../internal/sandbox/procfs.ts";

const TEST_HOST_PROGRAMS = ["unshare", "cat", "timeout"];
const POD_PROGRAMS = ["pause", "busybox"];

/** Proportional set sizes. Whatever is not known to be something else counts as the cluster's, helpers included. */
export function readMemory(host: Host): { clusterMiB: number; runtimeMiB: number } {
  const memory = { clusterMiB: 0, runtimeMiB: 0 };
  for (const pid of host.pids()) {
    const program = programOf(pid);
    if (program === undefined || TEST_HOST_PROGRAMS.includes(program) || POD_PROGRAMS.includes(program)) continue;
    const kibibytes = /^Pss:\s+(\d+) kB/m.exec(readIfPresent(`/proc/${pid}/smaps_rollup`) ?? "")?.[1] ?? 0;
    memory[program.startsWith("containerd") ? "runtimeMiB" : "clusterMiB"] += Number(kibibytes) / 1024;
  }
  return memory;
}

function programOf(pid: number): string | undefined {
  try {
    return basename(readlinkSync(`/proc/${pid}/exe`));
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH")) return undefined;
    throw error;
  }
}
