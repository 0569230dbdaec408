import { type BigIntStats, constants } from "node:fs";
import * as fs from "node:fs/promises";
import { StatusError } from "../../api/status.ts";
import { type Clock, sleep } from "../../clock/clock.ts";
import { hasCode } from "../../errors/inspect.ts";
import { unlessMissing } from "../host/directories.ts";
import { mountPointsWithin } from "../host/mounts.ts";
import { copyContent } from "./file-content.ts";

export interface CopyOptions {
  /** Settles for the last pass, though the source changed during it. */
  allowChanges: boolean;
  clock: Clock;
  signal: AbortSignal;
}

/** What has been copied to one name. */
interface Copied {
  /** Differs once the source does. Unset if it may change without its times changing. */
  stamp?: string;
  /** Set for a directory. */
  children?: Map<string, Copied>;
}

const MAX_PASSES = 8;
const MAX_DEPTH = 512;
// The kernel's clock for files moves in ticks of at most 10 ms. A second write within one leaves no trace.
const TICK_MS = 20;
// Opens anything without acting on it. With O_NOFOLLOW, that includes a link.
const O_PATH = 0o10000000;

/**
 * Copies a tree that containers may be writing into an empty directory that nobody else can reach. It goes over the
 * source until a pass finds nothing changed, so the copy is the tree as it was at one moment.
 */
export async function copyTree(source: string, target: string, options: CopyOptions): Promise<void> {
  const [mountPoint] = await mountPointsWithin(source);
  if (mountPoint !== undefined) throw refusal(`${mountPoint} is a mount point, and no copy goes through one`);
  await using from = await fs.open(source, O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  const top = { children: new Map<string, Copied>() };
  for (let passes = 1; passes <= MAX_PASSES; passes++) {
    const pass = new Pass(options);
    await pass.copyDirectory(from, Buffer.from(target), top, 0);
    if (!pass.foundChanges || (options.allowChanges && passes === 2)) return;
    await sleep(options.clock, TICK_MS, options.signal);
  }
  throw refusal(`its files changed during each of ${MAX_PASSES} passes, so a copy would be torn: pause their writer`);
}

/** Reaches each file of the source by one name below a directory that it holds open, so no link can lead it astray. */
class Pass {
  foundChanges = false;
  readonly #options: CopyOptions;
  /** Where each file of several names has its copy, and whether this pass made it. */
  readonly #linked = new Map<string, { path: Buffer; isNew: boolean }>();

  constructor(options: CopyOptions) {
    this.#options = options;
  }

  async copyDirectory(from: fs.FileHandle, target: Buffer, copied: Copied, depth: number): Promise<void> {
    if (depth > MAX_DEPTH) throw refusal(`its directories are nested more than ${MAX_DEPTH} deep`);
    const stats = await from.stat({ bigint: true });
    const stamp = this.#stampOf(stats);
    const before = copied.children ?? new Map<string, Copied>();
    // Names are bytes, and Latin-1 keeps each.
    const names = new Set(await unlessMissing(fs.readdir(pathOf(from), "latin1")));
    let isChanged = stamp === undefined || stamp !== copied.stamp;
    copied.children = new Map();
    for (const name of names.union(before)) {
      this.#options.signal.throwIfAborted();
      const old = before.get(name);
      const child = await this.#copyEntry(within(pathOf(from), name), within(target, name), old, depth);
      if (child !== undefined) copied.children.set(name, child);
      isChanged ||= child !== old;
    }
    copied.stamp = stamp;
    if (!isChanged) return;
    this.foundChanges = true;
    await copyAttributes(stats, target);
  }

  async #copyEntry(source: Buffer, target: Buffer, old: Copied | undefined, depth: number) {
    await using from = await unlessMissing(fs.open(source, O_PATH | constants.O_NOFOLLOW));
    const stats = await from?.stat({ bigint: true });
    const stamp = stats && this.#stampOf(stats);
    // A number may pass from a deleted file to a new one.
    const inode = `${stats?.dev} ${stats?.ino} ${stats?.ctimeNs}`;
    const twin = this.#linked.get(inode);
    const isCurrent = stamp !== undefined && stamp === old?.stamp && !twin?.isNew;
    const isKept = stats?.isDirectory() ? old?.children !== undefined : isCurrent;
    if (old !== undefined && !isKept) await fs.rm(target, { recursive: true, force: true });
    if (from === undefined || stats === undefined) return undefined;

    if (stats.isDirectory()) {
      const copied = (isKept && old) || {};
      if (!isKept) await fs.mkdir(target, 0o700);
      await this.copyDirectory(from, target, copied, depth + 1);
      return copied;
    }
    // A socket, a pipe or a device holds no data.
    if (!stats.isFile() && !stats.isSymbolicLink()) return undefined;
    if (stats.isFile() && stats.nlink > 1n && !twin) this.#linked.set(inode, { path: target, isNew: !isKept });
    if (isKept) return old;
    if (stats.isSymbolicLink()) {
      const text = await readLink(source);
      if (text === undefined) return {};
      await fs.symlink(text, target);
    } else if (twin === undefined) await copyContent(pathOf(from), target, Number(stats.size), this.#options.signal);
    else await fs.link(twin.path, target);
    await copyAttributes(stats, target);
    return { stamp };
  }

  #stampOf({ ino, size, mtimeNs, ctimeNs, ctimeMs }: BigIntStats): string | undefined {
    const isSettled = Math.abs(this.#options.clock.nowMs() - Number(ctimeMs)) >= TICK_MS;
    return isSettled ? `${ino} ${size} ${mtimeNs} ${ctimeNs}` : undefined;
  }
}

async function copyAttributes(stats: BigIntStats, target: Buffer): Promise<void> {
  // A change of owner clears the set-user-ID bit, so the mode comes after it.
  await fs.lchown(target, Number(stats.uid), Number(stats.gid));
  if (!stats.isSymbolicLink()) await fs.chmod(target, Number(stats.mode) & 0o7777);
  await fs.lutimes(target, timeOf(stats.atimeNs), timeOf(stats.mtimeNs));
}

/** As text, since Node takes a negative number for the present. */
function timeOf(nanos: bigint): string {
  return String(Number(nanos / 1000n) / 1e6);
}

/** Undefined if it has ceased to be a link. */
function readLink(path: Buffer): Promise<Buffer | undefined> {
  return fs.readlink(path, "buffer").catch((error: unknown) => {
    if (hasCode(error, "ENOENT", "EINVAL")) return undefined;
    throw error;
  });
}

function pathOf({ fd }: fs.FileHandle): Buffer {
  return Buffer.from(`/proc/self/fd/${fd}`);
}

function within(directory: Buffer, name: string): Buffer {
  return Buffer.concat([directory, Buffer.from(`/${name}`, "latin1")]);
}

function refusal(why: string): StatusError {
  return new StatusError(409, "Conflict", `cannot copy the volume: ${why}`);
}
