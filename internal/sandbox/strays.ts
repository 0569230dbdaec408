import { HostCgroups, inCgroups, readHierarchies } from "./cgroups.ts";
import { signalIfPresent } from "./procfs.ts";
import { waitFor } from "./wait.ts";

/** A cgroup for a command that runs on the machine beside a network, so that all it starts ends with the network. */
export class StrayCatcher {
  readonly #cgroups: HostCgroups;

  constructor(networkId: string) {
    // One hierarchy is enough to find them. No host's name has an underscore.
    const hierarchy = readHierarchies().filter(
      ({ controllers }) => controllers.length === 0 || controllers.includes("pids"),
    );
    this.#cgroups = new HostCgroups(`${networkId}-_command`, hierarchy.slice(0, 1));
  }

  /** Makes the group, and gives the command that runs this one in it. */
  enclose(command: readonly string[]): [string, string[]] {
    this.#cgroups.create();
    return inCgroups(this.#cgroups.leaves, command);
  }

  async killAll(): Promise<void> {
    await waitFor("the command's processes to end", () => {
      const pids = this.#cgroups.pids();
      for (const pid of pids) signalIfPresent(pid, "SIGKILL");
      return pids.length === 0;
    });
  }
}
