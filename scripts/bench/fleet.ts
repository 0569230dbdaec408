import { setTimeout } from "node:timers/promises";
import { programOn } from "./program.ts";
import type { Scenario } from "./scenario.ts";
import { readUsage, usageDuring } from "./usage.ts";

const REPLICAS = 1000;

/** Deployments of 1,000 replicas, one after another, until each simulated node has 50 pods. */
export const fleet: Scenario = {
  name: "fleet",
  async run(prepare, host, { settleMs, scale }) {
    const cluster = await prepare();
    await cluster.start();
    await cluster.untilNodeReady();
    const load = programOn(cluster, "fleet-program.ts");
    const [nodes, deployments] = [100 * scale, 5 * scale];
    const kubelets = await load.start("nodes", nodes);
    const [bindingMs, tailsMs] = [[], []] as [number[], number[]];
    const filling = await usageDuring([host], async () => {
      for (let serial = 0; serial < deployments; serial++) {
        bindingMs.push(await load.run("deploy", serial, REPLICAS));
        tailsMs.push(await load.run("report", serial));
      }
    });
    await setTimeout(settleMs);
    const { clusterMiB } = readUsage(host);
    const [json = 0, protobuf = 0] = await load.run<number[]>("list");
    const renewalMs = Number([...kubelets.log().matchAll(/renewals at p99: (\S+)\n/g)].at(-1)?.[1]);
    const count = deployments * REPLICAS;
    const pods = `${count.toLocaleString("en")} pods`;
    const among = scale === 1 ? "" : ` among ${pods}`;
    const mean = bindingMs.reduce((sum, ms) => sum + ms) / deployments;
    return [
      { measure: `A Deployment of 1,000 replicas${among}, to all bound`, unit: "s", value: mean / 1000 },
      { measure: `A node's Lease renewal on the way to ${pods}, p99`, unit: "ms", value: renewalMs },
      { measure: `Server CPU for a pod${among}, to Ready`, unit: "ms", value: (filling.cpuSeconds * 1000) / count },
      { measure: `A status patch on the way to ${pods}, worst p99`, unit: "ms", value: Math.max(...tailsMs) },
      { measure: `Memory with ${pods} on ${nodes.toLocaleString("en")} nodes`, unit: "MiB", value: clusterMiB },
      { measure: `A list of ${pods}, as JSON`, unit: "ms", value: json },
      { measure: `A list of ${pods}, as protobuf`, unit: "ms", value: protobuf },
    ];
  },
};
