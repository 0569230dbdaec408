import { run } from "../../../process/run.ts";
import { mountAt } from "../../host/mounts.ts";
import type { StorageUsage } from "./types.ts";

const PROBE_TIMEOUT_MS = 30_000;
const BLKID_FOUND_NOTHING = 2;

/** By a child process, which can be killed if the file system's server has died. */
export async function measureFileSystem(path: string, signal: AbortSignal): Promise<StorageUsage> {
  const { stdout } = await run("stat", ["-f", "-c", "%S %b %f %a %c %d", "--", path], { signal });
  const [size = 0, blocks = 0, free = 0, available = 0, inodes = 0, inodesFree = 0] = stdout.split(" ").map(Number);
  return {
    capacityBytes: blocks * size,
    availableBytes: available * size,
    usedBytes: (blocks - free) * size,
    inodes,
    inodesFree,
    inodesUsed: inodes - inodesFree,
  };
}

/** Formats a disk only if it has no signature at all: no file system, partition table, RAID member or the like. */
export async function formatIfBlank(device: string, fsType: string, { readOnly }: { readOnly: boolean }) {
  const probe = await run("blkid", ["-p", "--", device], { timeoutMs: PROBE_TIMEOUT_MS, allowFailure: true });
  if (probe.exitCode === 0) return;
  // It also finds nothing on a disk that it cannot read.
  if (probe.exitCode !== BLKID_FOUND_NOTHING || probe.stderr !== "") {
    throw new Error(`cannot tell what is on ${device}: ${probe.stderr.trim()}`);
  }
  await run("dd", [`if=${device}`, "of=/dev/null", "bs=65536", "count=16"], { timeoutMs: PROBE_TIMEOUT_MS });
  if (readOnly) throw new Error(`${device} has no file system, and a read-only volume is not formatted`);
  if (!/^[a-z\d]+$/.test(fsType)) throw new Error(`the fsType ${JSON.stringify(fsType)} is not a file system's name`);
  await run(`mkfs.${fsType}`, [...(fsType.startsWith("ext") ? ["-m0"] : []), device]);
}

export async function growFileSystem(device: string, mountPoint: string): Promise<void> {
  const type = (await mountAt(mountPoint))?.type ?? "";
  if (type.startsWith("ext")) await run("resize2fs", [device]);
  else if (type === "xfs") await run("xfs_growfs", ["-d", mountPoint]);
  else if (type === "btrfs") await run("btrfs", ["filesystem", "resize", "max", mountPoint]);
  else throw new Error(`proa cannot grow a file system of type ${type}`);
}
