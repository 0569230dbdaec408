import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { KubeletSettings } from "../../config/kubelet-arguments.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { findProgram } from "../../process/run.ts";
import { planShares, type Shares } from "./allocatable.ts";
import { type CgroupDriver, type CgroupLayout, cgroupPath, readCgroupLayout } from "./cgroup-layout.ts";
import { prepareQosCgroups, QOS_CGROUPS } from "./cgroups.ts";
import { type Machine, readMachine, readSwapBytes } from "./machine.ts";
import { shareMountsBelow } from "./mounts.ts";
import {
  CONTAINER_LOGS_DIRECTORY,
  KUBELET_DIRECTORY,
  PLUGIN_REGISTRY_DIRECTORY,
  PLUGINS_DIRECTORY,
  POD_LOGS_DIRECTORY,
  PODS_DIRECTORY,
} from "./paths.ts";

export interface PreparedHost extends Omit<Shares, "podsLimits"> {
  machine: Machine;
  cgroups: CgroupLayout;
  /** Whether the kernel can limit a group's swap. */
  limitsSwap: boolean;
}

/** Changes nothing. */
export async function checkMountAndSwap({ failsOnSwap }: KubeletSettings): Promise<void> {
  if (findProgram("mount") === undefined || findProgram("umount") === undefined) {
    throw new OperatorError("cannot set up volumes: this host lacks mount and umount", {
      fix: 'install them (on Debian: "apt-get install mount")',
    });
  }
  if (failsOnSwap && (await readSwapBytes()) > 0) {
    throw new OperatorError("this host has swap, and --kubelet-arg fail-swap-on is set", {
      fix: 'turn it off with "swapoff -a", or leave out the setting',
    });
  }
}

/** Makes the directories and cgroups that pods go into. */
export async function prepareHost(settings: KubeletSettings, driver: CgroupDriver): Promise<PreparedHost> {
  const cgroups = await readCgroupLayout(driver);
  try {
    await mkdir(KUBELET_DIRECTORY, { recursive: true });
    const closed = [PODS_DIRECTORY, PLUGINS_DIRECTORY, PLUGIN_REGISTRY_DIRECTORY];
    await Promise.all([
      ...closed.map((path) => mkdir(path, { recursive: true, mode: 0o750 })),
      ...[POD_LOGS_DIRECTORY, CONTAINER_LOGS_DIRECTORY].map((path) => mkdir(path, { recursive: true })),
    ]);
    const [machine] = await Promise.all([readMachine(), shareMountsBelow(KUBELET_DIRECTORY)]);
    const { podsLimits, ...shares } = planShares(machine, settings);
    await prepareQosCgroups(cgroups, podsLimits);
    const swapFile = cgroups.version === 1 ? "memory.memsw.limit_in_bytes" : "memory.swap.max";
    const limitsSwap = existsSync(join(cgroups.memoryRoot, cgroupPath(cgroups, QOS_CGROUPS.Guaranteed), swapFile));
    return { machine, cgroups, limitsSwap, ...shares };
  } catch (cause) {
    if (cause instanceof OperatorError) throw cause;
    throw new OperatorError(`cannot prepare this host for pods: ${messageOf(cause)}`, {
      fix: `let root write to ${KUBELET_DIRECTORY}, /var/log and /sys/fs/cgroup, or use --disable-agent`,
      cause,
    });
  }
}
