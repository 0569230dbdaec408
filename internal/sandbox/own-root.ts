import { chmodSync, lstatSync, mkdirSync, readlinkSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Hierarchy } from "./cgroups.ts";
import { type Disk, OWN_FOLDERS } from "./disk.ts";
import { cgroupAliases, cgroupMounts, machineDevices, machineSettings, type NewMount } from "./mounts.ts";
import type { Namespaces } from "./namespaces.ts";

/** A file or folder of the machine that a host sees. */
export interface SharedPath {
  /** With no link in it. */
  source: string;
  target: string;
  isReadOnly: boolean;
}

interface RootParts {
  disk: Disk;
  hierarchies: readonly Hierarchy[];
  shared: readonly SharedPath[];
}

/** Links into /usr on most systems, and folders of programs on the rest. */
const SYSTEM_FOLDERS = ["/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
const OLD_ROOT = "/run/machine";

/**
 * Moves a fresh mount namespace to a root on the host's own disk, so that what a pod writes to any path of its node
 * goes when the host does. One call of mount makes the whole table, since a call for each line would triple a boot.
 */
export async function mountOwnRoot(namespaces: Namespaces, parts: RootParts): Promise<void> {
  const root = join(parts.disk.folder, "root");
  const table = join(parts.disk.folder, "fstab");
  layOut(root);
  writeFileSync(table, listMounts(root, parts).map(renderLine).join(""));
  await namespaces.run(["mount", "--no-mtab", "--all", "--fstab", table]);

  const inside = join(`/proc/${namespaces.pid}/root`, root);
  for (const { target, path } of cgroupAliases(parts.hierarchies)) symlinkSync(target, join(inside, path));
  symlinkSync("pts/ptmx", join(inside, "dev/ptmx"));
  mkdirSync(join(inside, OLD_ROOT));
  await namespaces.run(["cp", "--archive", ...machineDevices(), join(root, "dev")]);
  await namespaces.run(["pivot_root", root, join(root, OLD_ROOT)]);

  // Only now does a link on the way to a target lead where it will for the host's programs.
  for (const { source, target, isReadOnly } of parts.shared) {
    const isFolder = statSync(source).isDirectory();
    if (!isFolder) await namespaces.run(["sh", "-c", 'mkdir -p "$1" && : >>"$2"', "sh", dirname(target), target]);
    const options = ["bind", ...(isFolder ? ["X-mount.mkdir"] : []), ...(isReadOnly ? ["ro"] : [])];
    await namespaces.run(["mount", "--no-mtab", "-o", options.join(","), join(OLD_ROOT, source), target]);
  }
  await namespaces.run(["umount", "--no-mtab", "--lazy", OLD_ROOT]);
  await namespaces.run(["mount", "--no-mtab", "--make-rshared", "/"]);
}

function layOut(root: string): void {
  const modes = { ".": 0o755, var: 0o755, tmp: 0o1777, "var/tmp": 0o1777 };
  for (const [name, mode] of Object.entries(modes)) {
    mkdirSync(join(root, name), { recursive: true });
    chmodSync(join(root, name), mode);
  }
  const links = SYSTEM_FOLDERS.filter((path) => entryAt(path)?.isSymbolicLink());
  for (const [path, target] of [
    ...links.map((path) => [path, readlinkSync(path)] as const),
    ["/var/run", "../run"] as const,
  ]) {
    if (entryAt(join(root, path)) === undefined) symlinkSync(target, join(root, path));
  }
}

function listMounts(root: string, { disk, hierarchies }: RootParts): (NewMount & { source?: string })[] {
  const bind = (source: string, path: string, options = "bind") => ({ source, type: "none", path, options });
  return [
    bind(root, "/"),
    bind("/proc", "/proc"),
    ...machineSettings().map((path) => bind(path, path, "bind,ro")),
    { type: "sysfs", path: "/sys", options: "ro,nosuid,nodev,noexec" },
    ...cgroupMounts(hierarchies),
    { type: "tmpfs", path: "/run", options: "mode=755" },
    { type: "tmpfs", path: "/dev", options: "mode=755" },
    { type: "devpts", path: "/dev/pts", options: "newinstance,ptmxmode=666,mode=620" },
    { type: "tmpfs", path: "/dev/shm", options: "mode=1777" },
    ...SYSTEM_FOLDERS.filter((path) => entryAt(path)?.isDirectory()).map((path) => bind(path, path, "bind,ro")),
    ...disk.overlays.map(({ path, upper, work }) => ({
      type: "overlay",
      path,
      options: `lowerdir=${path},upperdir=${upper},workdir=${work}`,
    })),
    ...OWN_FOLDERS.map((path) => bind(join(disk.folder, path), path)),
  ].map((mount) => ({ ...mount, path: join(root, mount.path) }));
}

// No path here is a user's, so none needs escapes.
function renderLine({ type, source = type, path, options }: NewMount & { source?: string }): string {
  return `${source} ${path} ${type} X-mount.mkdir,${options}\n`;
}

function entryAt(path: string) {
  return lstatSync(path, { throwIfNoEntry: false });
}
