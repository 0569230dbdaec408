import { lstat } from "node:fs/promises";
import { StatusError } from "../../api/status.ts";
import { run } from "../../process/run.ts";
import { unlessMissing } from "../host/directories.ts";
import { mountPointsWithin } from "../host/mounts.ts";

/** Deletes a directory and all in it. If it has become a link, or anything is mounted in it, all is kept. */
export async function removeTree(path: string): Promise<void> {
  // A bind mount has its source's device number, so only the mount table tells whose data lies behind a name.
  const [mountPoint] = await mountPointsWithin(path);
  if (mountPoint !== undefined) throw kept(path, `${mountPoint} is a mount point: unmount it`);
  const found = await unlessMissing(lstat(path));
  if (found === undefined) return;
  if (!found.isDirectory()) throw kept(path, "it is no longer a directory: remove it yourself");
  // Node's own rm goes by path, so a container that is still running could lead it out of the tree with a link.
  await run("rm", ["-rf", "--one-file-system", "--", path]);
}

function kept(path: string, why: string): StatusError {
  return new StatusError(409, "Conflict", `${path} is kept, since ${why}`);
}
