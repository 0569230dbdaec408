import { readlinkSync } from "node:fs";
import { basename } from "node:path";
import { hasCode } from "../../internal/errors/inspect.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import { readIfPresent } from "../../internal/sandbox/procfs.ts";

// What a test host, the pods and the load generator run.
const NOT_THE_CLUSTERS = ["unshare", "cat", "timeout", "pause", "busybox", "node"];
const TICKS_PER_SECOND = 100;

export interface Usage {
  /** Proportional set sizes. */
  clusterMiB: number;
  runtimeMiB: number;
  /** Since each process started, with the programs that it has run. */
  cpuSeconds: number;
  runtimeCpuSeconds: number;
  /** The cluster's alone, in the whole pages that reach the disk. */
  writtenBytes: number;
}

/** Whatever is not known to be something else counts as the cluster's, helpers included. */
export function readUsage(...hosts: Host[]): Usage {
  const usage = { clusterMiB: 0, runtimeMiB: 0, cpuSeconds: 0, runtimeCpuSeconds: 0, writtenBytes: 0 };
  for (const pid of hosts.flatMap((host) => host.pids())) {
    const program = programOf(pid);
    if (program === undefined || NOT_THE_CLUSTERS.includes(program)) continue;
    const read = (file: string): string => readIfPresent(`/proc/${pid}/${file}`) ?? "";
    const isRuntime = program.startsWith("containerd");
    const ticks = read("stat")
      .replace(/^.*\) /, "")
      .split(" ")
      .slice(11, 15);
    usage[isRuntime ? "runtimeMiB" : "clusterMiB"] +=
      Number(/^Pss:\s+(\d+)/m.exec(read("smaps_rollup"))?.[1] ?? 0) / 1024;
    usage[isRuntime ? "runtimeCpuSeconds" : "cpuSeconds"] +=
      ticks.reduce((sum, it) => sum + Number(it), 0) / TICKS_PER_SECOND;
    if (!isRuntime) usage.writtenBytes += Number(/^write_bytes: (\d+)/m.exec(read("io"))?.[1] ?? 0);
  }
  return usage;
}

/** What the hosts spent during the work. The memory is that at its end. */
export async function usageDuring<T>(
  hosts: Host[],
  work: () => Promise<T>,
): Promise<Usage & { seconds: number; result: T }> {
  const [before, startMs] = [readUsage(...hosts), performance.now()];
  const result = await work();
  const [seconds, after] = [(performance.now() - startMs) / 1000, readUsage(...hosts)];
  return {
    ...after,
    cpuSeconds: after.cpuSeconds - before.cpuSeconds,
    runtimeCpuSeconds: after.runtimeCpuSeconds - before.runtimeCpuSeconds,
    writtenBytes: after.writtenBytes - before.writtenBytes,
    seconds,
    result,
  };
}

function programOf(pid: number): string | undefined {
  try {
    return basename(readlinkSync(`/proc/${pid}/exe`));
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH")) return undefined;
    throw error;
  }
}
