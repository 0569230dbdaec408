import { join } from "node:path";
import { waitFor } from "../../internal/sandbox/wait.ts";
import type { Scenario } from "./scenario.ts";
import { rate } from "./traffic.ts";

const PROGRAM = join(import.meta.dirname, "store-program.ts");
const CLIENTS = 32;

function storePuts(name: string, members: number): Scenario {
  return {
    name,
    async run(_prepare, host, _settings, { network, contender }) {
      const hosts = [host];
      while (hosts.length < members) hosts.push(await network.addHost());
      await contender.startStore(hosts);
      const load = (...task: unknown[]) => host.run(process.execPath, [PROGRAM, "-", ...task.map(String)]);
      await waitFor("the store", () => load("probe").catch(() => false));
      const where = `through etcd's API, ${members} member${members === 1 ? "" : "s"}`;
      const repeat = async (seconds: number) => JSON.parse((await load("put", seconds, CLIENTS)).stdout);
      return await rate(hosts, [`Puts ${where}`, `put ${where}`], repeat);
    },
  };
}

export const STORE_PUTS = [storePuts("puts", 1), storePuts("replicated puts", 3)];
