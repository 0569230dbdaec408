import { existsSync } from "node:fs";
import { release } from "node:os";
import { readKernelFile } from "../../../files/kernel-files.ts";
import type { AgentConfig } from "../../config.ts";
import { adviseOnControllers, type BootFacts, readBootFacts } from "../cgroup-advice.ts";
import { controllerRoot, isUnified, NEEDED_CONTROLLERS, readUnifiedControllers } from "../cgroup-layout.ts";
import { readSwapBytes } from "../machine.ts";
import { readMounts } from "../mounts.ts";
import { canLimitSwap, UNCOUNTED_SWAP } from "../unheld-limits.ts";
import type { Check } from "./check.ts";

export interface KernelFacts {
  release: string;
  cgroupVersion: 1 | 2;
  controllers: string[];
  boot: BootFacts;
  /** Of `MODULES`, those that are loaded, built in or on disk. */
  modules: string[];
  /** False in a container, where a module may be there though nothing shows it. */
  listsModules: boolean;
  swapBytes: number;
  limitsSwap: boolean | undefined;
}

const MODULES = ["overlay", "veth", "bridge", "br_netfilter", "nf_tables", "nf_conntrack", "vxlan"];
/** What a module that is built in leaves elsewhere than in /sys/module. */
const SIGNS: Record<string, string> = {
  br_netfilter: "/proc/sys/net/bridge",
  bridge: "/proc/sys/net/bridge",
  nf_conntrack: "/proc/sys/net/netfilter/nf_conntrack_max",
};

export async function readKernelFacts(): Promise<KernelFacts> {
  const [mounts, unified] = [await readMounts(), await readUnifiedControllers()];
  const listed = ["builtin", "dep"].map((it) => readKernelFile(`/lib/modules/${release()}/modules.${it}`)).join("");
  const has = (name: string): boolean =>
    existsSync(`/sys/module/${name}`) || existsSync(SIGNS[name] ?? "") || listed.includes(`/${name}.ko`);
  const memoryRoot = controllerRoot(mounts, unified, "memory");
  return {
    release: release(),
    cgroupVersion: isUnified(mounts) ? 2 : 1,
    controllers: [...NEEDED_CONTROLLERS, "pids"].filter((name) => controllerRoot(mounts, unified, name)),
    boot: readBootFacts(),
    modules: MODULES.filter(has),
    listsModules: listed !== "",
    swapBytes: await readSwapBytes(),
    limitsSwap: memoryRoot === undefined ? undefined : await canLimitSwap(memoryRoot),
  };
}

export function judgeKernel(facts: KernelFacts, { backend }: Pick<AgentConfig, "backend">): Check[] {
  const [major = 0, minor = 0] = facts.release.split(".").map(Number);
  const version: Check =
    major > 5 || (major === 5 && minor >= 2)
      ? { name: "kernel", verdict: "ok", found: facts.release }
      : { name: "kernel", verdict: "fail", found: `${facts.release} is too old`, fix: "install Linux 5.2 or later" };
  return [version, judgeModules(facts, backend), judgeCgroups(facts), judgeSwap(facts)];
}

function judgeSwap({ swapBytes, limitsSwap, cgroupVersion }: KernelFacts): Check {
  const name = "swap";
  if (swapBytes === 0) return { name, verdict: "ok", found: "off" };
  if (limitsSwap === false) return { name, verdict: "warn", found: UNCOUNTED_SWAP.problem, fix: UNCOUNTED_SWAP.fix };
  const share = cgroupVersion === 1 ? "it counts towards pods' memory limits" : "by default pods get none";
  return { name, verdict: "ok", found: `on; ${share}` };
}

function judgeCgroups({ cgroupVersion, controllers, boot }: KernelFacts): Check {
  const name = `cgroup v${cgroupVersion}`;
  const missing = NEEDED_CONTROLLERS.filter((it) => !controllers.includes(it));
  if (missing.length === 0 && controllers.includes("pids"))
    return { name, verdict: "ok", found: controllers.join(", ") };
  const { problem, fix } = adviseOnControllers(missing.length > 0 ? missing : ["pids"], boot);
  return { name, verdict: missing.length > 0 ? "fail" : "warn", found: problem, fix };
}

export function judgeModules({ modules, listsModules, release, boot }: KernelFacts, backend: string): Check {
  const name = "modules";
  const wanted = MODULES.filter((it) => it !== "vxlan" || backend === "vxlan");
  const missing = wanted.filter((it) => !modules.includes(it));
  if (missing.length === 0) return { name, verdict: "ok", found: wanted.join(", ") };
  if (!listsModules) {
    const found = `cannot tell whether the kernel has ${missing.join(", ")}: /lib/modules/${release} has no lists`;
    const fix = `after an upgrade of the kernel, reboot; in a container, run "modprobe -a ${missing.join(" ")}" on its host`;
    return { name, verdict: "warn", found, fix };
  }
  const isUbuntuOnPi = release.endsWith("-raspi") && boot.bootFiles.some((file) => file.endsWith("cmdline.txt"));
  const install = isUbuntuOnPi ? "install linux-modules-extra-raspi" : `install all modules of the kernel ${release}`;
  const other = missing.join() === "vxlan" ? ", or give the server --flannel-backend host-gw" : "";
  return { name, verdict: "fail", found: `the kernel lacks ${missing.join(", ")}`, fix: install + other };
}
