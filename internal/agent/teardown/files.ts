import { readFile, realpath, rmdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { run } from "../../process/run.ts";
import { listNames, unlessMissing } from "../host/directories.ts";
import { isWithin, mountPointsWithin } from "../host/mounts.ts";

/** Deletes a tree, but for the mounts in it and the folders that lead to them. Resolves with those mounts. */
export async function removeAroundMounts(path: string): Promise<string[]> {
  // A bind mount has its source's device number, so only the mount table tells whose data lies behind a name.
  const mounts = await mountPointsWithin(path);
  if (mounts.length === 0) {
    await run("rm", ["-rf", "--one-file-system", "--", path]);
    return [];
  }
  const real = join(await realpath(dirname(path)), basename(path));
  if (mounts.includes(real)) return [real];
  const spared: string[] = [];
  for (const name of await listNames(path)) spared.push(...(await removeAroundMounts(join(path, name))));
  return spared;
}

export async function removeIfEmpty(directory: string): Promise<void> {
  await rmdir(directory).catch(() => {});
}

/** Undoes the bind of a folder onto itself by which proa makes it shared. Someone's own disk there stays mounted. */
export async function undoSelfBind(directory: string): Promise<void> {
  const real = await unlessMissing(realpath(directory));
  if (real === undefined || !isBoundToItself(await readFile("/proc/self/mountinfo", "utf8"), real)) return;
  await run("umount", ["--no-canonicalize", "--", real], { allowFailure: true });
}

export function isBoundToItself(mountinfo: string, directory: string): boolean {
  const mounts = mountinfo.split("\n").map((line) => {
    const [id, parentId, device, root = "", path = ""] = line.split(" ");
    return { id, parentId, device, root, path };
  });
  const top = mounts.findLast(({ path }) => path === directory);
  const parent = mounts.find(({ id }) => id === top?.parentId);
  if (top === undefined || parent?.device !== top.device || !parent || !isWithin(directory, parent.path)) return false;
  return top.root === join(parent.root, directory.slice(parent.path.length));
}
