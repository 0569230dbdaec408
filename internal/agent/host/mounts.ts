import { readFile, realpath, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../errors/inspect.ts";
import { run } from "../../process/run.ts";
import { unlessMissing } from "./directories.ts";

export interface Mount {
  path: string;
  type: string;
  shared: boolean;
  superOptions: string[];
}

const TIMEOUT_MS = 30_000;

export async function readMounts(): Promise<Mount[]> {
  return parseMountTable(await readFile("/proc/self/mountinfo", "utf8"));
}

export function parseMountTable(mountinfo: string): Mount[] {
  return mountinfo
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const fields = line.split(" ");
      const separator = fields.indexOf("-", 6);
      return {
        path: (fields[4] ?? "").replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))),
        type: fields[separator + 1] ?? "",
        shared: fields.slice(6, separator).some((tag) => tag.startsWith("shared:")),
        superOptions: (fields[separator + 3] ?? "").split(","),
      };
    });
}

export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory === "/" ? "/" : `${directory}/`);
}

/** The mount points at or below a path, in the order in which they can be unmounted. */
export async function mountPointsWithin(path: string): Promise<string[]> {
  // The table holds real paths. The last name stays unresolved: it may be a link, or a dead mount.
  const parent = await unlessMissing(realpath(dirname(path)));
  if (parent === undefined) return [];
  const real = join(parent, basename(path));
  const points = (await readMounts()).map((mount) => mount.path).filter((point) => isWithin(point, real));
  return points.reverse();
}

/**
 * Unmounts all that is at or below a path, then deletes it. While a mount is left there it deletes nothing and
 * throws: a bind mount has its source's device number, so only the mount table tells whose data lies behind a name.
 */
export async function unmountAndRemove(path: string): Promise<void> {
  const points = await mountPointsWithin(path);
  // An unmount spreads to a mount's peers: a disk that shows below a bind mount would leave its own place too.
  for (const outer of points.filter((point) => points.some((other) => other !== point && isWithin(other, point)))) {
    await mount("--no-canonicalize", "--make-private", outer);
  }
  const failures: string[] = [];
  for (const point of points) {
    await run("umount", ["--no-canonicalize", "--", point], { timeoutMs: TIMEOUT_MS }).catch((error: unknown) => {
      failures.push(messageOf(error));
    });
  }
  const [left] = points.length === 0 ? [] : await mountPointsWithin(path);
  if (left !== undefined) throw new Error([`${path} is kept, since ${left} is still mounted`, ...failures].join(": "));
  await rm(path, { recursive: true, force: true });
}

/** Its files stay out of swap, on Linux 6.4 and later. */
export async function mountTmpfs(path: string, sizeBytes: number): Promise<void> {
  const mountWith = (options: string) => mount("-t", "tmpfs", "-o", `size=${sizeBytes}${options}`, "tmpfs", path);
  await mountWith(",noswap").catch(() => mountWith(""));
}

export function mountHugePages(path: string, pageBytes: bigint): Promise<void> {
  return mount("-t", "hugetlbfs", "-o", `pagesize=${pageBytes}`, "nodev", path);
}

/** The source is taken as it stands, so that a path under /proc/PID/fd names the very file that was opened. */
export function bindMount(source: string, target: string): Promise<void> {
  return mount("--no-canonicalize", "--bind", source, target);
}

/** Lets mounts that a container makes below the directory reach the host, as storage plugins need. */
export async function shareMountsBelow(directory: string): Promise<void> {
  const real = await realpath(directory);
  const holder = (await readMounts()).findLast(({ path }) => isWithin(real, path));
  if (holder?.shared) return;
  if (holder?.path !== real) await mount("--rbind", real, real);
  await mount("--make-rshared", real);
}

async function mount(...args: string[]): Promise<void> {
  await run("mount", args, { timeoutMs: TIMEOUT_MS });
}
