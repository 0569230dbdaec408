import { join } from "node:path";
import type { Cluster } from "../../test/support/cluster.ts";
import { Proa } from "../../test/support/proa.ts";
import { COREDNS_PORT, startCoreDns, startTraefik, TRAEFIK_PORT } from "../../test/support/replacements.ts";
import type { Scenario } from "./scenario.ts";

const PROGRAM = join(import.meta.dirname, "network-program.ts");
const WRK_SECONDS = 10;

export const endpointChanges: Scenario = {
  name: "endpoint changes",
  async run(prepare) {
    const cluster = await started(prepare);
    await cluster.host.start(process.execPath, [PROGRAM, cluster.kubeconfigPath, "serve"]);
    // Upstream's proxy applies at most one change a second, and the time should not include waiting for that.
    const pauseMs = cluster instanceof Proa ? 100 : 1100;
    const readings = [];
    for (const count of [10, 5000]) {
      const [value = 0] = await onHost(cluster, "change", cluster.host.address, count, pauseMs);
      readings.push({ measure: `An endpoint change, with ${count} Services`, unit: "ms", value });
    }
    return readings;
  },
};

/** Upstream has Traefik in front. */
export const ingressThroughput: Scenario = {
  name: "ingress",
  async run(prepare, host) {
    const cluster = await started(prepare);
    await host.start(process.execPath, [PROGRAM, cluster.kubeconfigPath, "serve"]);
    await onHost(cluster, "publish", host.address);
    if (!(cluster instanceof Proa)) await startTraefik(cluster);
    const url = `http://${host.address}:${cluster instanceof Proa ? 80 : TRAEFIK_PORT}/`;
    await cluster.waitFor(
      "the ingress",
      async () => (await host.run("curl", ["-sfm", "1", url], { allowFailure: true })).exitCode === 0,
    );
    const load = async (seconds: number) => (await host.run("wrk", ["-t1", "-c32", `-d${seconds}s`, url])).stdout;
    await load(3);
    const printed = await load(WRK_SECONDS);
    if (/Non-2xx|Socket errors/.test(printed)) throw new Error(`requests failed:\n${printed}`);
    return [
      {
        measure: "Requests through the ingress",
        unit: "1/s",
        value: Number(/Requests\/sec: +(\S+)/.exec(printed)?.[1]),
      },
    ];
  },
};

/** Upstream has CoreDNS. */
export const dnsLatency: Scenario = {
  name: "dns",
  async run(prepare) {
    const cluster = await started(prepare);
    if (!(cluster instanceof Proa)) await startCoreDns(cluster);
    const server = cluster instanceof Proa ? "10.43.0.10:53" : `127.0.0.1:${COREDNS_PORT}`;
    await onHost(cluster, "fill");
    const [idle = 0] = await onHost(cluster, "resolve", server);
    const flood = await cluster.host.start(process.execPath, [PROGRAM, cluster.kubeconfigPath, "flood"], {
      logName: "flood",
    });
    await cluster.waitFor("the flood", async () => flood.log().includes("listed"));
    const [median = 0, tail = 0] = await onHost(cluster, "resolve", server);
    return [
      { measure: "A DNS answer, idle", unit: "ms", value: idle },
      { measure: "A DNS answer, under lists", unit: "ms", value: median },
      { measure: "A DNS answer, under lists, p99", unit: "ms", value: tail },
    ];
  },
};

async function started(prepare: () => Promise<Cluster>): Promise<Cluster> {
  const cluster = await prepare();
  await cluster.start();
  await cluster.untilNodeReady();
  return cluster;
}

async function onHost({ host, kubeconfigPath }: Cluster, ...task: (string | number)[]): Promise<number[]> {
  return JSON.parse((await host.run(process.execPath, [PROGRAM, kubeconfigPath, ...task.map(String)])).stdout);
}
