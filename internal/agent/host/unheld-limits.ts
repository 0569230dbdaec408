import { existsSync } from "node:fs";
import { join } from "node:path";
import type { KubeletSettings } from "../../config/kubelet-arguments.ts";
import { adviseOnControllers, type BootFacts } from "./cgroup-advice.ts";
import type { CgroupLayout } from "./cgroup-layout.ts";
import { listNames } from "./directories.ts";
import type { Machine } from "./machine.ts";

export interface Gap {
  problem: string;
  fix: string;
}

interface Host {
  machine: Pick<Machine, "swapBytes" | "hugePages">;
  cgroups: Pick<CgroupLayout, "version" | "pidsRoot" | "hugetlbRoot">;
  limitsSwap: boolean;
}

type Settings = Pick<KubeletSettings, "podPidsLimit" | "kubeReserved" | "systemReserved" | "swapBehavior">;

export const UNCOUNTED_SWAP: Gap = {
  problem: "pods can swap past their memory limits: the kernel does not count swap by cgroup",
  fix: 'add "swapaccount=1" to the kernel\'s command line and reboot, or run "swapoff -a"',
};

/** The limits that this kernel cannot hold pods to. They run all the same, so the operator must be told. */
export function unheldLimits({ machine, cgroups, limitsSwap }: Host, settings: Settings, boot: () => BootFacts): Gap[] {
  const lacking = (controller: string, limited: string): Gap => {
    const { problem, fix } = adviseOnControllers([controller], boot());
    return { problem: `limits on ${limited} have no effect, since ${problem}`, fix };
  };
  const limitsProcesses = settings.podPidsLimit > 0 || settings.kubeReserved.pid || settings.systemReserved.pid;
  const hasHugePages = machine.hugePages.some(({ count }) => count > 0);
  const gaps: Gap[] = [];
  if (limitsProcesses && cgroups.pidsRoot === undefined) gaps.push(lacking("pids", "processes"));
  if (hasHugePages && cgroups.hugetlbRoot === undefined) gaps.push(lacking("hugetlb", "huge pages"));
  if (machine.swapBytes > 0 && !limitsSwap) gaps.push(UNCOUNTED_SWAP);
  if (settings.swapBehavior === "LimitedSwap" && cgroups.version === 1) {
    gaps.push({ problem: "LimitedSwap has no effect on cgroup v1", fix: "boot with cgroup v2, or leave it out" });
  }
  return gaps;
}

/** Whether the kernel can limit a group's swap. Undefined while no group has the memory controller. */
export async function canLimitSwap(memoryRoot: string): Promise<boolean | undefined> {
  // On cgroup v2 the root group has no limits, and so none of these files.
  for (const group of ["", ...(await listNames(memoryRoot))]) {
    const has = (file: string): boolean => existsSync(join(memoryRoot, group, file));
    if (has("memory.limit_in_bytes")) return has("memory.memsw.limit_in_bytes");
    if (has("memory.max")) return has("memory.swap.max");
  }
  return undefined;
}
