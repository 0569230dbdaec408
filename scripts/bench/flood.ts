import { programOn } from "./program.ts";
import type { Scenario } from "./scenario.ts";

export const underFlood: Scenario = {
  name: "flood",
  async run(prepare) {
    const cluster = await prepare();
    await cluster.start();
    await cluster.kubectl(["create", "clusterrole", "lister", "--verb=list", "--resource=configmaps"]);
    await cluster.kubectl(["create", "clusterrolebinding", "lister", "--clusterrole=lister", "--user=flooder"]);
    const load = programOn(cluster, "flood-program.ts");
    const measure = async (when: string) => {
      const [lease, admin] = await load.run<number[][]>("measure");
      const named = Object.entries({ "A node's lease renewal": lease, "An administrator's get": admin });
      return named.flatMap(([what, [median = 0, tail = 0] = []]) => [
        { measure: `${what}, ${when}`, unit: "ms", value: median },
        { measure: `${what}, ${when}, p99`, unit: "ms", value: tail },
      ]);
    };
    await load.run("fill");
    const idle = await measure("idle");
    await load.start("flood");
    return [...idle, ...(await measure("under a flood"))];
  },
};
