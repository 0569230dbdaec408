import { createReadStream, createWriteStream } from "node:fs";
import { link, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { listNames } from "../../host/directories.ts";

export interface Rotation {
  /** Counts the current file. */
  maxFiles: number;
  nowMs: number;
  /** Has the runtime write to a new file at the path. */
  reopen(): Promise<unknown>;
}

// Upstream's names, which log collectors match: 0.log.20300101-120000, and .gz from the next rotation on.
const SUFFIX = /^\.(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)(?:\.gz|\.tmp)?$/;

/** Moves a full log aside, and drops the oldest. Whatever a kill leaves between two steps, the next rotation tidies. */
export async function rotateLog(path: string, { maxFiles, nowMs, reopen }: Rotation, signal: AbortSignal) {
  const [directory, name] = [dirname(path), basename(path)];
  const names = new Set(await listNames(directory));
  const suffixes = [...names].filter((other) => other.startsWith(name)).map((other) => other.slice(name.length));
  const times = [...new Set(suffixes.flatMap(timeOf))].sort((a, b) => a - b);
  const nameAt = (timeMs: number): string => `${name}.${stampOf(timeMs)}`;

  // The names give the order, so a clock that stepped back must not be believed.
  const rotated = join(directory, nameAt(Math.max(nowMs, (times.at(-1) ?? 0) + 1000)));
  await rename(path, rotated);
  try {
    await reopen();
  } catch (error) {
    // Unlike a rename, this spares the new file of a call that worked after all.
    await link(rotated, path).then(
      () => rm(rotated),
      () => {},
    );
    throw error;
  }

  // The oldest go first, which makes room on a full disk. The newest stays plain for those who are still reading it.
  const older = times.map(nameAt);
  for (const dropped of older.splice(0, Math.max(0, older.length - (maxFiles - 2)))) {
    await Promise.all(["", ".gz", ".tmp"].map((ending) => rm(join(directory, dropped + ending), { force: true })));
  }
  for (const plain of older.filter((other) => names.has(other))) await compress(join(directory, plain), signal);
}

async function compress(path: string, signal: AbortSignal): Promise<void> {
  try {
    const packed = createWriteStream(`${path}.tmp`, { mode: 0o640, flush: true });
    await pipeline(createReadStream(path), createGzip(), packed, { signal });
    await rename(`${path}.tmp`, `${path}.gz`);
    await rm(path, { force: true });
  } finally {
    await rm(`${path}.tmp`, { force: true });
  }
}

function timeOf(suffix: string): number[] {
  const timeMs = SUFFIX.test(suffix) ? Date.parse(suffix.replace(SUFFIX, "$1-$2-$3T$4:$5:$6Z")) : Number.NaN;
  return Number.isNaN(timeMs) ? [] : [timeMs];
}

function stampOf(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
}
