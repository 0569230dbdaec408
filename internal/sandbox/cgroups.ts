import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../errors/inspect.ts";
import { isBelow, type Mount, readIfPresent, readMounts, signalIfPresent } from "./procfs.ts";
import { waitFor } from "./wait.ts";

export const CGROUP_ROOT = "/sys/fs/cgroup";
// On cgroup v2 a group with processes cannot hand controllers down, so a host's own processes live in this child.
const LEAF = "host";
const NODE_CONTROLLERS = ["cpu", "cpuset", "hugetlb", "io", "memory", "pids"];

export interface Hierarchy {
  path: string;
  /** The controllers of a v1 hierarchy, or its `name=`. None for v2. */
  controllers: string[];
}

export function readHierarchies(): Hierarchy[] {
  return parseHierarchies(readMounts("self"), readFileSync("/proc/self/cgroup", "utf8"));
}

export function parseHierarchies(mounts: Mount[], ownCgroups: string): Hierarchy[] {
  const standard = mounts.filter(({ path }) => path === CGROUP_ROOT || isBelow(path, CGROUP_ROOT));
  return ownCgroups
    .split("\n")
    .filter(Boolean)
    .flatMap((line) => {
      const controllers = (line.split(":")[1] ?? "").split(",").filter(Boolean);
      const type = controllers.length === 0 ? "cgroup2" : "cgroup";
      const mount = standard.findLast((m) => m.type === type && controllers.every((c) => m.superOptions.includes(c)));
      return mount === undefined ? [] : [{ path: mount.path, controllers }];
    });
}

/** On cgroup v2, systemd hands down only the controllers that some unit has asked for, and a node needs them all. */
export function handDownControllers(): void {
  const available = readIfPresent(join(CGROUP_ROOT, "cgroup.controllers"))?.match(/\S+/g) ?? [];
  for (const controller of available.filter((name) => NODE_CONTROLLERS.includes(name))) {
    try {
      writeFileSync(join(CGROUP_ROOT, "cgroup.subtree_control"), `+${controller}`);
    } catch {
      // A node that cannot do without it says so.
    }
  }
}

/** One host's group in each of the machine's hierarchies. Inside the host, it is the root. */
export class HostCgroups {
  readonly hierarchies: Hierarchy[];
  readonly #name: string;

  constructor(name: string, hierarchies = readHierarchies()) {
    this.#name = name;
    this.hierarchies = hierarchies;
  }

  /** Every host group on the machine whose name starts so. */
  static find(prefix: string): HostCgroups[] {
    const hierarchies = readHierarchies();
    const names = hierarchies.flatMap(({ path }) => readdirSync(path)).filter((name) => name.startsWith(prefix));
    return [...new Set(names)].map((name) => new HostCgroups(name, hierarchies));
  }

  get roots(): string[] {
    return this.hierarchies.map(({ path }) => join(path, this.#name));
  }

  get leaves(): string[] {
    return this.roots.map((root) => join(root, LEAF));
  }

  create(): void {
    for (const { path, controllers } of this.hierarchies) {
      for (const group of [join(path, this.#name), join(path, this.#name, LEAF)]) {
        mkdirSync(group);
        if (!controllers.includes("cpuset")) continue;
        // A new v1 cpuset is empty, and takes no process until it is filled.
        for (const file of ["cpuset.cpus", "cpuset.mems"]) {
          writeFileSync(join(group, file), readFileSync(join(path, file)));
        }
      }
    }
  }

  /** The first processes start in the root, so that their cgroup namespace does. This moves them on. */
  vacateRoots(): void {
    const pids = this.pids();
    for (const leaf of this.leaves) for (const pid of pids) writeFileSync(join(leaf, "cgroup.procs"), String(pid));
    if (!this.hierarchies.some(({ path }) => path === CGROUP_ROOT)) return;
    const root = join(CGROUP_ROOT, this.#name);
    const available = readFileSync(join(root, "cgroup.controllers"), "utf8").match(/\S+/g) ?? [];
    for (const controller of available) writeFileSync(join(root, "cgroup.subtree_control"), `+${controller}`);
  }

  /** All the host's processes, containers included, by the machine's numbers. */
  pids(): number[] {
    const lists = this.#groups().map((group) => readIfPresent(join(group, "cgroup.procs")) ?? "");
    // A process outside our pid namespace shows as 0, which kill() would take for our own group.
    return [...new Set(lists.join("\n").split("\n").map(Number))].filter((pid) => pid > 0);
  }

  /**
   * Waits for the processes to end, which the death of the host's init brings about, and only then removes
   * the groups, from the leaves up. What is outside the pid namespace only waits for a child within it, and must
   * live to reap that child: the namespace cannot end before.
   */
  async remove(): Promise<void> {
    await waitFor(`the processes of ${this.#name} to end`, () => {
      this.#thaw();
      const pids = this.pids();
      for (const pid of pids) signalIfPresent(pid, "SIGCONT");
      return pids.length === 0;
    });
    await waitFor(`the cgroups of ${this.#name} to go`, () => this.#groups().every(removeGroup));
  }

  // On cgroup v1 a frozen process does not die even of SIGKILL.
  #thaw(): void {
    const states = this.#groups().map((group) => join(group, "freezer.state"));
    for (const state of states) if (readIfPresent(state)?.startsWith("F")) writeFileSync(state, "THAWED");
  }

  #groups(): string[] {
    return this.roots.filter((root) => existsSync(root)).flatMap(listDeepestFirst);
  }
}

function listDeepestFirst(group: string): string[] {
  try {
    const children = readdirSync(group, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    return [...children.flatMap(({ name }) => listDeepestFirst(join(group, name))), group];
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENODEV")) return [];
    throw error;
  }
}

function removeGroup(group: string): boolean {
  try {
    rmdirSync(group);
  } catch (error) {
    if (hasCode(error, "EBUSY")) return false;
    if (!hasCode(error, "ENOENT", "ENODEV")) throw error;
  }
  return true;
}

// A process has to join before it runs anything, and Node cannot act between fork and exec.
const JOIN_SCRIPT = 'while [ "$1" != -- ]; do echo 0 >"$1/cgroup.procs" || exit 125; shift; done; shift; exec "$@"';

/** The command that runs `command` inside the groups. Both reach the fixed script as arguments, never as its text. */
export function inCgroups(groups: readonly string[], command: readonly string[]): [string, string[]] {
  return ["/bin/sh", ["-c", JOIN_SCRIPT, "sh", ...groups, "--", ...command]];
}
