import { constants } from "node:fs";
import type { HostPathVolumeSource } from "../../api/generated/core-v1.ts";
import { run } from "../../process/run.ts";

// The path may lie on a dead network mount, so only child processes touch it.
const LIMIT = { timeoutMs: 10_000 };

const KINDS = new Map([
  ["Directory", { bits: constants.S_IFDIR, name: "directory" }],
  ["File", { bits: constants.S_IFREG, name: "file" }],
  ["Socket", { bits: constants.S_IFSOCK, name: "socket file" }],
  ["CharDevice", { bits: constants.S_IFCHR, name: "character device" }],
  ["BlockDevice", { bits: constants.S_IFBLK, name: "block device" }],
]);

/** Holds a hostPath to its `type`, and makes it where the type says so. */
export async function prepareHostPath({ path, type = "" }: HostPathVolumeSource): Promise<void> {
  const wanted = KINDS.get(type.replace(/OrCreate$/, ""));
  if (wanted === undefined) return;
  const found = await fileTypeOf(path);
  if (found === wanted.bits) return;
  if (found === undefined && type === "DirectoryOrCreate") await run("mkdir", ["-p", "-m", "755", "--", path], LIMIT);
  else if (found === undefined && type === "FileOrCreate")
    await run("install", ["-Tm644", "--", "/dev/null", path], LIMIT);
  else throw new Error(`hostPath type check failed: ${path} is not a ${wanted.name}`);
}

/** The type bits of a path's mode, or undefined if it is missing. Throws if its file system does not answer. */
export async function fileTypeOf(path: string): Promise<number | undefined> {
  const { exitCode, stdout } = await run("stat", ["-L", "-c", "%f", "--", path], { ...LIMIT, allowFailure: true });
  return exitCode === 0 ? Number.parseInt(stdout, 16) & constants.S_IFMT : undefined;
}
