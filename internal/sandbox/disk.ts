import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, lstatSync, mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { run } from "../process/run.ts";
import { SYSTEM_PATH } from "./namespaces.ts";
import { isBelow, outermost } from "./procfs.ts";

/** A host sees the machine's files in these, and keeps its changes to itself. */
const OVERLAID = ["/etc", "/usr", "/opt"];
/** These start empty. containerd's snapshots could not live on an overlay. */
export const OWN_FOLDERS = ["/var/log", "/var/lib"];
export const HOME = "/var/lib/home";
/** A cluster on the machine must not configure one on a host. */
const ALWAYS_HIDDEN = ["/etc/proa", "/etc/cni", "/etc/kubernetes"];

export interface Overlay {
  path: string;
  upper: string;
  work: string;
}

/** What a host keeps across a power cut. */
export interface Disk {
  /** Holds each of `OWN_FOLDERS` under its own path. */
  folder: string;
  overlays: Overlay[];
}

export interface DiskOptions {
  hostName: string;
  nameserver: string;
  hide: readonly string[];
}

export async function createDisk(folder: string, { hostName, nameserver, hide }: DiskOptions): Promise<Disk> {
  const hidden = outermost([...ALWAYS_HIDDEN, ...hide].flatMap(locate));
  const overlays = outermost([...OVERLAID.filter((path) => existsSync(path)), ...hidden.map(dirname)]).map((path) => {
    if (path === "/" || /[,:"\\]/.test(path)) throw new Error(`cannot hide what is directly in ${path}`);
    return { path, upper: join(folder, "upper", path), work: join(folder, "work", path) };
  });
  for (const { path, upper, work } of overlays) {
    mkdirSync(work, { recursive: true });
    mirrorFolder(path, upper);
    for (const target of hidden.filter((candidate) => isBelow(candidate, path))) {
      const whiteout = join(upper, relative(path, target));
      mirrorFolder(dirname(target), dirname(whiteout));
      // To overlayfs, the device 0:0 means "deleted".
      await run("mknod", [whiteout, "c", "0", "0"]);
    }
  }
  for (const path of [...OWN_FOLDERS, HOME]) mkdirSync(join(folder, path), { recursive: true });
  const identity = {
    hostname: hostName,
    hosts: `127.0.0.1 localhost\n::1 localhost\n127.0.1.1 ${hostName}`,
    "resolv.conf": `nameserver ${nameserver}`,
    "machine-id": randomBytes(16).toString("hex"),
  };
  for (const [name, text] of Object.entries(identity)) {
    if (!hidden.includes(`/etc/${name}`)) writeFileSync(join(folder, "upper/etc", name), `${text}\n`);
  }
  return { folder, overlays };
}

/** Where the machine has a program or path, with links among its folders resolved, as /bin often is. */
function locate(programOrPath: string): string[] {
  const paths = isAbsolute(programOrPath) ? [programOrPath] : SYSTEM_PATH.map((bin) => join(bin, programOrPath));
  return paths
    .filter((path) => lstatSync(path, { throwIfNoEntry: false }) !== undefined)
    .map((path) => join(realpathSync(dirname(path)), basename(path)));
}

// An overlay shows the mode of its upper folder.
function mirrorFolder(original: string, copy: string): void {
  if (existsSync(copy)) return;
  mirrorFolder(dirname(original), dirname(copy));
  mkdirSync(copy);
  chmodSync(copy, statSync(original).mode);
}
