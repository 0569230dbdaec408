import {
  chmod,
  chown,
  lstat,
  mkdir,
  mkdtemp,
  readdir,
  readFile,
  readlink,
  rename,
  rm,
  symlink,
  writeFile,
} from "node:fs/promises";
import { basename, dirname, join, normalize, relative } from "node:path";
import { hasCode } from "../../errors/inspect.ts";
import { unlessMissing } from "../host/directories.ts";

export interface ProjectedFile {
  content: Buffer;
  mode: number;
  /** Root, when unset. */
  uid?: number;
}

/** Files by their path within a volume. */
export type Payload = ReadonlyMap<string, ProjectedFile>;

// Programs watch for the renaming of this link to learn of an update, so the names are upstream's.
const DATA_LINK = "..data";
const NEXT_DATA_LINK = "..data_tmp";
const GROUP_READ = 0o440;

/**
 * Makes a directory show these files. They go into a new hidden directory, and one rename turns `..data`, which each
 * visible name leads through, from the old one to it. So a reader never sees part of an update.
 */
export async function writeAtomically(
  directory: string,
  payload: Payload,
  { fsGroup, nowMs }: { fsGroup?: number; nowMs: number },
): Promise<void> {
  const files = new Map([...payload].map(([path, file]) => [checkedPath(path), readableByGroup(file, fsGroup)]));
  let version = await unlessMissing(readlink(join(directory, DATA_LINK)));
  if (version === undefined || !(await holds(join(directory, version), files))) {
    const stamp = new Date(nowMs).toISOString().slice(0, 19).replace(/\D/g, "_");
    version = basename(await mkdtemp(join(directory, `..${stamp}.`)));
    await writeVersion(join(directory, version), files, fsGroup);
    await rm(join(directory, NEXT_DATA_LINK), { force: true });
    await symlink(version, join(directory, NEXT_DATA_LINK));
    await rename(join(directory, NEXT_DATA_LINK), join(directory, DATA_LINK));
  }
  await linkVisibleNames(directory, version, files);
}

function checkedPath(path: string): string {
  const clean = normalize(path);
  if (clean === "." || clean.startsWith("/") || clean.startsWith("..") || path.split("/").includes("..")) {
    throw new Error(`invalid path ${JSON.stringify(path)}: it must stay in the volume, and not start with ".."`);
  }
  return clean.replace(/\/$/, "");
}

function readableByGroup(file: ProjectedFile, fsGroup: number | undefined): ProjectedFile {
  return fsGroup === undefined ? file : { ...file, mode: file.mode | GROUP_READ };
}

// Compares with the disk, not with memory: a restart must cause no update, and a power cut may have emptied a file.
async function holds(version: string, files: Payload): Promise<boolean> {
  const entries = await unlessMissing(readdir(version, { recursive: true, withFileTypes: true }));
  const present = entries?.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  if (present?.length !== files.size) return false;
  for (const path of present) {
    const file = files.get(relative(version, path));
    if (file?.mode !== ((await lstat(path)).mode & 0o777) || !file.content.equals(await readFile(path))) return false;
  }
  return true;
}

async function writeVersion(version: string, files: Payload, fsGroup: number | undefined): Promise<void> {
  const folders = new Set(["."]);
  for (const path of files.keys()) {
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) folders.add(folder);
  }
  for (const folder of [...folders].map((name) => join(version, name))) {
    await mkdir(folder, { recursive: true });
    if (fsGroup !== undefined) await chown(folder, -1, fsGroup);
    await chmod(folder, fsGroup === undefined ? 0o755 : 0o2755);
  }
  for (const [name, { content, mode, uid }] of files) {
    const path = join(version, name);
    await writeFile(path, content, { mode: 0o600, flag: "wx" });
    if (uid !== undefined || fsGroup !== undefined) await chown(path, uid ?? -1, fsGroup ?? -1);
    await chmod(path, mode);
  }
}

async function linkVisibleNames(directory: string, version: string, files: Payload): Promise<void> {
  const visible = new Set([...files.keys()].map((path) => path.split("/")[0] ?? path));
  for (const name of visible) {
    await symlink(join(DATA_LINK, name), join(directory, name)).catch((error: unknown) => {
      if (!hasCode(error, "EEXIST")) throw error;
    });
  }
  for (const entry of await readdir(directory, { withFileTypes: true })) {
    const { name } = entry;
    // Anything else is the mount point of another volume, which the runtime made.
    const isOurs = entry.isSymbolicLink() || name.startsWith("..");
    if (isOurs && name !== DATA_LINK && name !== version && !visible.has(name)) {
      await rm(join(directory, name), { recursive: true, force: true });
    }
  }
}
