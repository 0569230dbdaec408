import { constants } from "node:fs";
import { lstat, readdir, readlink, realpath } from "node:fs/promises";

/**
 * The process that has each of these files open for writing, where one has. Half a YAML file is often valid YAML, and
 * nothing else tells it from a whole one.
 */
export async function findWriters(paths: readonly string[]): Promise<Map<string, number>> {
  const writers = new Map<string, number>();
  if (paths.length === 0) return writers;
  const reals = await Promise.all(paths.map((path) => realpath(path).catch(() => path)));
  // Processes come and go, and without root those of other users are closed to us.
  for (const pid of await readdir("/proc").catch(() => [])) {
    if (!/^\d+$/.test(pid)) continue;
    const links = (await readdir(`/proc/${pid}/fd`).catch(() => [])).map((fd) => `/proc/${pid}/fd/${fd}`);
    const look = async (link: string): Promise<void> => {
      const path = paths[reals.indexOf(await readlink(link))];
      // The link's own mode says how the file was opened.
      if (path !== undefined && (await lstat(link)).mode & constants.S_IWUSR) writers.set(path, Number(pid));
    };
    await Promise.allSettled(links.map(look));
  }
  return writers;
}
