import { constants } from "node:fs";
import { chmod, type FileHandle, mkdir, open, realpath, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { hasCode } from "../../errors/inspect.ts";
import { Turns } from "../../lifecycle/turns.ts";
import { run } from "../../process/run.ts";
import { unlessMissing } from "../host/directories.ts";
import { bindMount, isWithin, unmountAndRemove } from "../host/mounts.ts";

// Linux's flag for a descriptor that only names a file, so that opening a pipe or a device does nothing to it.
const O_PATH = 0o10000000;

const PROBE = { timeoutMs: 10_000 };
// Should a server die between the probe and the walk, half of Node's four threads for files stay free.
const riskyWalks = new Turns(2);

/** For a volume that may be on a dead network mount. Child processes look first, so that it stops them and not us. */
export async function bindSubPathWarily(volumePath: string, subPath: string, target: string): Promise<void> {
  // Asking for a file system's size reaches its server, whatever is cached.
  const { exitCode } = await run("stat", ["-f", "--", volumePath], { ...PROBE, allowFailure: true });
  if (exitCode !== 0) await run("mkdir", ["-p", "--", volumePath], PROBE);
  await riskyWalks.take(() => bindSubPath(volumePath, subPath, target), AbortSignal.timeout(PROBE.timeoutMs));
}

/** Shows one file or directory of a volume at `target`, where no container can swap it for a link. */
export async function bindSubPath(volumePath: string, subPath: string, target: string): Promise<void> {
  await using source = await openWithin(volumePath, subPath);
  await unmountAndRemove(target);
  await mkdir(dirname(target), { recursive: true, mode: 0o750 });
  if ((await source.stat()).isDirectory()) await mkdir(target);
  else await writeFile(target, "");
  await bindMount(pathOf(source), target);
}

/**
 * Opens a path in a volume, making directories where it is missing. A running container can change the volume at any
 * moment, so links are resolved first, and the result is then walked from one descriptor to the next, following none.
 */
export async function openWithin(volumePath: string, subPath: string): Promise<FileHandle> {
  if (isAbsolute(subPath) || subPath.split("/").includes("..")) {
    throw new Error(`the subPath ${JSON.stringify(subPath)} must be relative, and without ".."`);
  }
  const root = await realpath(volumePath);
  const resolved = await resolveExistingPart(join(root, subPath));
  const leadsOut = new Error(`the subPath ${JSON.stringify(subPath)} leads out of its volume`);
  if (!isWithin(resolved, root)) throw leadsOut;
  let current = await open(root, O_PATH);
  try {
    const { mode } = await current.stat();
    for (const name of relative(root, resolved).split("/").filter(Boolean)) {
      const path = join(pathOf(current), name);
      const made = await makeIfMissing(path);
      const parent = current;
      current = await open(path, O_PATH | constants.O_NOFOLLOW);
      await parent.close();
      const found = await current.stat();
      if (found.isSymbolicLink()) throw leadsOut;
      if (made && found.isDirectory()) await chmod(pathOf(current), mode & 0o7777);
    }
    return current;
  } catch (error) {
    await current.close();
    throw error;
  }
}

async function resolveExistingPart(path: string): Promise<string> {
  return (await unlessMissing(realpath(path))) ?? join(await resolveExistingPart(dirname(path)), basename(path));
}

async function makeIfMissing(path: string): Promise<boolean> {
  try {
    await mkdir(path);
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST")) return false;
    throw error;
  }
}

function pathOf({ fd }: FileHandle): string {
  return `/proc/${process.pid}/fd/${fd}`;
}
