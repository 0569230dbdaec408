import { readFile, realpath, rm, rmdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { messageOf } from "../../errors/inspect.ts";
import { ProgramError, run } from "../../process/run.ts";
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
  return (await mountsWithin(path)).map((mount) => mount.path);
}

/** The mount that shows at this very path. It touches nothing there, so a dead mount cannot block it. */
export async function mountAt(path: string): Promise<Mount | undefined> {
  const real = await realPathOf(path);
  return (await readMounts()).findLast((mount) => mount.path === real);
}

export function hasSeLinuxLabels(mount: Mount | undefined): boolean {
  return mount?.superOptions.includes("seclabel") ?? false;
}

async function mountsWithin(path: string): Promise<Mount[]> {
  const real = await realPathOf(path);
  return real === undefined ? [] : (await readMounts()).filter((mount) => isWithin(mount.path, real)).reverse();
}

async function realPathOf(path: string): Promise<string | undefined> {
  // The table holds real paths. The last name stays unresolved: it may be a link, or a dead mount.
  const parent = await unlessMissing(realpath(dirname(path)));
  return parent && join(parent, basename(path));
}

/**
 * Unmounts all that is at or below a path, then deletes it. While a mount is left there it deletes nothing and
 * throws: a bind mount has its source's device number, so only the mount table tells whose data lies behind a name.
 */
export async function unmountAndRemove(path: string): Promise<void> {
  await unmountWithin(path);
  await rm(path, { recursive: true, force: true });
}

/** For where users' data is mounted. It deletes no file, so a mount that was still under way loses none. */
export async function removeMountPoint(path: string): Promise<void> {
  await unmountWithin(path);
  await unlessMissing(rmdir(path));
}

async function unmountWithin(path: string): Promise<void> {
  const mounts = await mountsWithin(path);
  const points = mounts.map((mount) => mount.path);
  // An unmount spreads to a mount's peers: a disk that shows below a bind mount would leave its own place too.
  for (const outer of points.filter((point) => points.some((other) => other !== point && isWithin(other, point)))) {
    await mount("--no-canonicalize", "--make-private", outer);
  }
  const failures: string[] = [];
  for (const each of mounts) await unmount(each).catch((error: unknown) => failures.push(messageOf(error)));
  const [left] = points.length === 0 ? [] : await mountPointsWithin(path);
  if (left !== undefined) throw new Error([`${path} is kept, since ${left} is still mounted`, ...failures].join(": "));
}

async function unmount({ path, type }: Mount): Promise<void> {
  const attempt = (...flags: string[]) =>
    run("umount", ["--no-canonicalize", ...flags, "--", path], { timeoutMs: TIMEOUT_MS });
  try {
    await attempt();
  } catch (error) {
    // Force gives up on a server that does not answer. It would also fail the calls of others who use a live one.
    const isDead = type.startsWith("nfs") && error instanceof ProgramError && error.kind === "timeout";
    if (!isDead) throw error;
    await attempt("--force", "--internal-only");
  }
}

/** Without a type, `mount` finds out what is on a disk. */
export function mountWithOptions(source: string, target: string, how: { type?: string; options: string[] }) {
  const flags = [...(how.type ? ["-t", how.type] : []), ...(how.options.length > 0 ? ["-o", how.options.join()] : [])];
  return mount(...flags, "--", source, target);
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
