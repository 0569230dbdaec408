import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { CGROUP_ROOT, type Hierarchy } from "./cgroups.ts";
import { type Disk, OWN_FOLDERS } from "./disk.ts";
import type { Namespaces } from "./namespaces.ts";
import { isBelow, outermost, readMounts } from "./procfs.ts";

type Command = string[];

export interface NewMount {
  type: string;
  path: string;
  options: string;
}

/** No disk, console or kernel log is among them, so not even a privileged pod is handed one. */
const DEVICES = ["null", "zero", "full", "random", "urandom", "tty", "fuse", "fd", "stdin", "stdout", "stderr"];

/** Turns a fresh copy of the machine's mounts into a host's. */
export async function mountHost(namespaces: Namespaces, disk: Disk, hierarchies: readonly Hierarchy[]): Promise<void> {
  // Covering is not enough: runtimes find cgroups in the mount table, and a covered mount pins what it holds.
  const replaced = readMounts(namespaces.pid)
    .map(({ path }) => path)
    .filter((path) => path === "/sys" || ["/run", ...OWN_FOLDERS].some((folder) => isBelow(path, folder)));
  for (const path of outermost(replaced)) {
    // It may be gone already: removing a mount point on the machine detaches it everywhere.
    await namespaces.run(["umount", "--no-mtab", "--lazy", path], { allowFailure: true });
  }
  for (const command of listCommands(disk, hierarchies)) await namespaces.run(command);
}

function listCommands(disk: Disk, hierarchies: readonly Hierarchy[]): Command[] {
  return [
    ...machineSettings().map((path) => mount("--bind", "-o", "ro", path, path)),
    mountNew("sysfs", "/sys", "ro,nosuid,nodev,noexec"),
    ...cgroupMounts(hierarchies).map(({ type, path, options }) => mountNew(type, path, options)),
    ...cgroupAliases(hierarchies).map(({ target, path }) => ["ln", "-s", target, path]),
    mountNew("tmpfs", "/run", "mode=755"),
    ...mountDevices(),
    ...disk.overlays.map(({ path, upper, work }) =>
      mountNew("overlay", path, `lowerdir=${path},upperdir=${upper},workdir=${work}`),
    ),
    // /var/lib is last, since it covers the disks themselves.
    ...OWN_FOLDERS.map((path) => mount("--bind", join(disk.folder, path), path)),
    // The copy was made private, so this shares with the host's containers and not with the machine.
    mount("--make-rshared", "/"),
  ];
}

/** What in /proc belongs to the whole machine. Only `net` is per namespace. */
export function machineSettings(): string[] {
  const groups = readdirSync("/proc/sys").filter((group) => group !== "net");
  const others = ["/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/acpi", "/proc/scsi"];
  return [...groups.map((group) => `/proc/sys/${group}`), ...others.filter((path) => existsSync(path))];
}

export function cgroupMounts(hierarchies: readonly Hierarchy[]): NewMount[] {
  if (hierarchies.some(({ path }) => path === CGROUP_ROOT))
    return [{ type: "cgroup2", path: CGROUP_ROOT, options: "rw" }];
  const versionOne = hierarchies.filter(({ controllers }) => controllers.length > 0);
  return [
    { type: "tmpfs", path: CGROUP_ROOT, options: "mode=755" },
    ...versionOne.map(({ path, controllers }) => {
      const options = [...(controllers.every(isName) ? ["none"] : []), ...controllers].join(",");
      return { type: "cgroup", path, options };
    }),
  ];
}

/** The links by which each controller of a shared v1 hierarchy is found. */
export function cgroupAliases(hierarchies: readonly Hierarchy[]): { target: string; path: string }[] {
  return hierarchies.flatMap(({ path, controllers }) =>
    controllers
      .filter((controller) => !isName(controller) && controller !== basename(path))
      .map((alias) => ({ target: basename(path), path: join(CGROUP_ROOT, alias) })),
  );
}

function isName(controller: string): boolean {
  return controller.startsWith("name=");
}

export function machineDevices(): string[] {
  return DEVICES.map((name) => `/dev/${name}`).filter((path) => existsSync(path));
}

function mountDevices(): Command[] {
  const staging = "/run/dev";
  return [
    mountNew("tmpfs", staging, "mode=755"),
    ["cp", "--archive", ...machineDevices(), staging],
    mount("--move", staging, "/dev"),
    ["rmdir", staging],
    mountNew("devpts", "/dev/pts", "newinstance,ptmxmode=666,mode=620"),
    ["ln", "-s", "pts/ptmx", "/dev/ptmx"],
    mountNew("tmpfs", "/dev/shm", "mode=1777"),
  ];
}

function mountNew(type: string, path: string, options: string): Command {
  return mount("-t", type, "-o", `X-mount.mkdir,${options}`, type, path);
}

function mount(...args: string[]): Command {
  return ["mount", "--no-mtab", ...args];
}
