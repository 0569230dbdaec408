import { mkdir } from "node:fs/promises";
import { formatUnits } from "../../api/quantity.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { findProgram } from "../../process/run.ts";
import type { ResourceList } from "../volumes/downward-api.ts";
import { type CgroupLayout, MAX_CPU_SHARES, prepareQosCgroups, readCgroupLayout } from "./cgroups.ts";
import { type Machine, readMachine } from "./machine.ts";
import { shareMountsBelow } from "./mounts.ts";
import { CONTAINER_LOGS_DIRECTORY, KUBELET_DIRECTORY, POD_LOGS_DIRECTORY, PODS_DIRECTORY } from "./paths.ts";

export interface PreparedHost {
  machine: Machine;
  cgroups: CgroupLayout;
  /** Nothing is reserved for the host, so this is the capacity too. */
  allocatable: ResourceList;
}

const MAX_PODS = 110;

/** Changes nothing. */
export async function checkKubeletHost(): Promise<void> {
  if (findProgram("mount") === undefined || findProgram("umount") === undefined) {
    throw new OperatorError("cannot set up volumes: this host lacks mount and umount", {
      fix: 'install them (on Debian: "apt-get install mount")',
    });
  }
  await readCgroupLayout();
}

/** Makes the directories and cgroups that pods go into. */
export async function prepareHost(): Promise<PreparedHost> {
  const cgroups = await readCgroupLayout();
  try {
    await mkdir(KUBELET_DIRECTORY, { recursive: true });
    await mkdir(PODS_DIRECTORY, { recursive: true, mode: 0o750 });
    for (const path of [POD_LOGS_DIRECTORY, CONTAINER_LOGS_DIRECTORY]) await mkdir(path, { recursive: true });
    await shareMountsBelow(KUBELET_DIRECTORY);
    const machine = await readMachine();
    const cpuShares = Math.min(MAX_CPU_SHARES, machine.cpus * 1024);
    await prepareQosCgroups(cgroups, { cpuShares, memoryBytes: BigInt(machine.memoryBytes) });
    return { machine, cgroups, allocatable: capacityOf(machine) };
  } catch (cause) {
    throw new OperatorError(`cannot prepare this host for pods: ${messageOf(cause)}`, {
      fix: `let root write to ${KUBELET_DIRECTORY}, /var/log and /sys/fs/cgroup, or use --disable-agent`,
      cause,
    });
  }
}

function capacityOf({ cpus, memoryBytes, diskBytes }: Machine): ResourceList {
  const inKibibytes = (bytes: number): string => formatUnits(Math.floor(bytes / 1024) * 1024, "binary");
  return {
    cpu: String(cpus),
    memory: inKibibytes(memoryBytes),
    "ephemeral-storage": inKibibytes(diskBytes),
    pods: String(MAX_PODS),
  };
}
