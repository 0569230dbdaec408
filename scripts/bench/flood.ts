import { join } from "node:path";
import type { Scenario } from "./scenario.ts";

const PROGRAM = join(import.meta.dirname, "flood-program.ts");

export const underFlood: Scenario = {
  name: "flood",
  async run(prepare) {
    const cluster = await prepare();
    await cluster.start();
    await cluster.kubectl(["create", "clusterrole", "lister", "--verb=list", "--resource=configmaps"]);
    await cluster.kubectl(["create", "clusterrolebinding", "lister", "--clusterrole=lister", "--user=flooder"]);
    const start = (task: string) => [process.execPath, [PROGRAM, cluster.kubeconfigPath, task]] as const;
    const measure = async (when: string) => {
      const [lease, admin]: number[][] = JSON.parse((await cluster.host.run(...start("measure"))).stdout);
      const named = Object.entries({ "A node's lease renewal": lease, "An administrator's get": admin });
      return named.flatMap(([what, [median = 0, tail = 0] = []]) => [
        { measure: `${what}, ${when}`, unit: "ms", value: median },
        { measure: `${what}, ${when}, p99`, unit: "ms", value: tail },
      ]);
    };
    await cluster.host.run(...start("fill"));
    const idle = await measure("idle");
    const flood = await cluster.host.start(...start("flood"), { logName: "flood" });
    await cluster.waitFor("the flood", async () => flood.log().includes("listed"));
    return [...idle, ...(await measure("under a flood"))];
  },
};
