import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { HostCgroups } from "./cgroups.ts";
import { isBelow, readMounts, readProcessStatus } from "./procfs.ts";
import { StrayCatcher } from "./strays.ts";

// Every host has a /var/lib of its own, so hosts see no one's disk, and a network inside a host is apart from these.
const STATE_FOLDER = "/var/lib";
const NETWORK_ID = /^proa-sandbox-(\d+)-(\d+)-[0-9a-f]+$/;

/** The name of a network's folder, and the start of its cgroups'. It names the owner, so no record can be missing. */
export function newNetworkId(): string {
  return `proa-sandbox-${process.pid}-${readProcessStatus(process.pid)?.startTicks}-${randomBytes(4).toString("hex")}`;
}

export function folderOf(networkId: string): string {
  return join(STATE_FOLDER, networkId);
}

/** Removes what killed owners left. Their processes and namespaces ended with them; cgroups and disks did not. */
export async function removeLeftovers(): Promise<void> {
  for (const name of readdirSync(STATE_FOLDER)) {
    if (NETWORK_ID.test(name) && livingOwnerOf(name) === undefined) await removeTraces(name);
  }
}

/** The process that opened the network, unless it has ended. */
export function livingOwnerOf(networkId: string): number | undefined {
  const [, pid, startTicks] = NETWORK_ID.exec(networkId) ?? [];
  return pid !== undefined && readProcessStatus(Number(pid))?.startTicks === startTicks ? Number(pid) : undefined;
}

/** The folder goes last, since it is how an unfinished removal is found again. */
export async function removeTraces(networkId: string): Promise<void> {
  await new StrayCatcher(networkId).killAll();
  for (const cgroups of HostCgroups.find(`${networkId}-`)) await cgroups.remove();
  const folder = folderOf(networkId);
  const mount = readMounts("self").find(({ path }) => isBelow(path, folder));
  if (mount !== undefined) throw new Error(`cannot remove ${folder}: unmount ${mount.path} first`);
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}
