import type { Host } from "../../internal/sandbox/host.ts";
import type { Cluster } from "../../test/support/cluster.ts";
import { programOn } from "./program.ts";
import { restart } from "./restart.ts";
import type { Reading, Scenario } from "./scenario.ts";
import { usageDuring } from "./usage.ts";

const CLIENTS = 32;
// V8 takes several seconds to compile what a load runs.
const WARM_UP_SECONDS = 8;
const MEASURE_SECONDS = 8;
const WATCHERS = 500;
const WRITES = 200;
const OBJECTS = 5000;

type Repeated = { count: number; seconds: number };

export const traffic: Scenario = {
  name: "traffic",
  async run(prepare, host) {
    const load = await startWithAccount(await prepare());
    const delivery = await usageDuring([host], () => load.run<number[]>("deliver", WATCHERS, WRITES));
    const [median = 0, tail = 0] = delivery.result;
    const measure = `Write to delivery at ${WATCHERS} watchers`;
    return [
      ...(await rate([host], ["Reads", "read"], (seconds) => load.run("read", seconds, CLIENTS))),
      ...(await rate([host], ["Durable creates", "create"], (seconds) => load.run("create", seconds, CLIENTS))),
      { measure, unit: "ms", value: median },
      { measure: `${measure}, p99`, unit: "ms", value: tail },
      { measure: "Server CPU for a delivery", unit: "µs", value: (delivery.cpuSeconds * 1e6) / (WATCHERS * WRITES) },
    ];
  },
};

export const restartWithObjects: Scenario = {
  name: "restart",
  async run(prepare, host) {
    await (await startWithAccount(await prepare())).run("fill", OBJECTS);
    return [{ measure: "Restart with 5,000 objects", unit: "s", value: (await restart(host, prepare)).seconds }];
  },
};

export async function startWithAccount(cluster: Cluster): Promise<ReturnType<typeof programOn>> {
  await cluster.start();
  await cluster.untilNodeReady();
  const load = programOn(cluster, "traffic-program.ts");
  await load.run("grant");
  return load;
}

/** Calls a second, and the server's processor time for each, after a warm-up. */
export async function rate(
  hosts: Host[],
  [many, one]: [string, string],
  repeat: (seconds: number) => Promise<Repeated>,
): Promise<Reading[]> {
  await repeat(WARM_UP_SECONDS);
  const { result, cpuSeconds } = await usageDuring(hosts, () => repeat(MEASURE_SECONDS));
  return [
    { measure: many, unit: "1/s", value: result.count / result.seconds, isMoreBetter: true },
    { measure: `Server CPU for a ${one}`, unit: "µs", value: (cpuSeconds * 1e6) / result.count },
  ];
}
