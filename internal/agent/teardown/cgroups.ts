import { existsSync } from "node:fs";
import { readdir, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import type { Clock } from "../../clock/clock.ts";
import { readTextIfPresent } from "../../files/read.ts";
import { usualCgroupDriver } from "../host/cgroup-layout.ts";
import { listNames, unlessMissing } from "../host/directories.ts";
import { isWithin, readMounts } from "../host/mounts.ts";
import { stopSlice } from "../host/systemd-slices.ts";
import { endProcesses } from "./processes.ts";

interface Deps {
  clock: Clock;
  signal: AbortSignal;
}

const SLICE_PROPERTIES = "/run/systemd/system.control";

/** Also ends a container whose shim has died. Either driver may have made the groups. */
export async function removePodCgroups(deps: Deps): Promise<void> {
  const mounts = await readMounts();
  const roots = mounts.filter(({ path, type }) => isWithin(path, "/sys/fs/cgroup") && type.startsWith("cgroup"));
  const groupsNamed = (name: string): string[] => roots.map(({ path }) => join(path, name)).filter(existsSync);
  if (usualCgroupDriver() === "systemd" && groupsNamed("kubepods.slice").length > 0) await stopSlice("kubepods.slice");
  for (const name of await listNames(SLICE_PROPERTIES)) {
    if (name.startsWith("kubepods")) await rm(join(SLICE_PROPERTIES, name), { recursive: true, force: true });
  }
  for (const group of ["kubepods", "kubepods.slice"].flatMap(groupsNamed)) await removeGroup(group, deps);
}

async function removeGroup(group: string, deps: Deps): Promise<void> {
  for (const entry of (await unlessMissing(readdir(group, { withFileTypes: true }))) ?? []) {
    if (entry.isDirectory()) await removeGroup(join(group, entry.name), deps);
  }
  const members = (await readTextIfPresent(join(group, "cgroup.procs"))) ?? "";
  // A process outside our PID namespace shows as 0, which as a target would mean our own group.
  await endProcesses(members.split("\n").map(Number).filter(Boolean), 0, deps);
  await unlessMissing(rmdir(group));
}
