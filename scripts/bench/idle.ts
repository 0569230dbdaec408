import { setTimeout } from "node:timers/promises";
import { BUSYBOX_IMAGE } from "../../images/busybox.ts";
import { findCondition } from "../../internal/api/conditions.ts";
import type { Pod } from "../../internal/api/generated/core-v1.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import type { Cluster } from "../../test/support/cluster.ts";
import { joining, startProa } from "../../test/support/proa.ts";
import { runPod } from "./first-start.ts";
import { quantile, timeMs } from "./load.ts";
import type { Reading, Round, Scenario, Settings } from "./scenario.ts";
import { startWithAccount } from "./traffic.ts";
import { readUsage, usageDuring } from "./usage.ts";

const PODS = "/api/v1/namespaces/default/pods";
const POD_COUNT = 30;
const SECONDS_A_DAY = 86_400;

export const idle: Scenario = {
  name: "idle",
  isRestful: true,
  async run(prepare, host, settings, round) {
    await startWithNode(await prepare());
    const usage = await atRest([host], settings, round);
    return [share("Idle CPU, no pods", usage.cpuSeconds, usage), daily("Written when idle", usage)];
  },
};

export const idlePods: Scenario = {
  name: "idle pods",
  isRestful: true,
  async run(prepare, host, settings, round) {
    const cluster = await startWithNode(await prepare());
    for (let index = 0; index < POD_COUNT; index++) await startPod(cluster, `idle-${index}`);
    const usage = await atRest([host], settings, round);
    return [
      share(`Idle CPU, ${POD_COUNT} pods`, usage.cpuSeconds, usage),
      share(`Idle CPU of containerd and shims, ${POD_COUNT} pods`, usage.runtimeCpuSeconds, usage),
    ];
  },
};

/** The median of pods that are started one at a time. */
export const podStart: Scenario = {
  name: "pod start",
  async run(prepare) {
    const cluster = await startWithNode(await prepare());
    const startsMs = [];
    for (let index = 0; index < 11; index++) startsMs.push(await startPod(cluster, `started-${index}`));
    return [{ measure: "A pod from create to Ready", unit: "s", value: quantile(startsMs, 0.5) / 1000 }];
  },
};

export const agentAlone: Scenario = {
  name: "agent alone",
  async run(_prepare, host, { settleMs }, { network, contender }) {
    const node = await network.addHost();
    const cluster = await contender.startApart(host, node);
    await runPod(cluster);
    await setTimeout(settleMs);
    await cluster.untilNodeReady(node.name);
    return [{ measure: "Idle memory, agent alone", unit: "MiB", value: readUsage(node).clusterMiB }];
  },
};

/** What a small cluster in use writes: probes, a pod that keeps crashing, and five operators that hold a Lease. */
export const wear: Scenario = {
  name: "wear",
  isRestful: true,
  async run(prepare, host, settings, round) {
    const cluster = await prepare();
    await (await startWithAccount(cluster)).start("lead", 5);
    const probe = { httpGet: { port: 80, path: "/passwd" } };
    const probed = { command: ["httpd", "-f", "-h", "/etc"], readinessProbe: probe, livenessProbe: probe };
    for (let index = 0; index < 5; index++) await startPod(cluster, `probed-${index}`, probed);
    await (await cluster.connect()).request("POST", PODS, podOf("crashing", { command: ["false"] }));
    return [daily("Written with probes, a crash loop and five operators", await atRest([host], settings, round))];
  },
};

/** proa's other ways to keep an idle cluster. */
export const durableWear: Scenario = {
  name: "durable wear",
  isRestful: true,
  async run(_prepare, host, settings, round) {
    const { network, contender } = round;
    if (contender.name !== "proa") return [];
    const [a, b, c] = [await network.addHost(), await network.addHost(), await network.addHost()];
    await startProa(host, { flags: ["--durable-heartbeats"] });
    await startProa(a, { flags: ["--cluster-init"] });
    for (const other of [b, c]) await startProa(other, { flags: await joining(a) });
    const [alone, three] = await Promise.all([atRest([host], settings, round), atRest([a, b, c], settings, round)]);
    return [
      daily("Written when idle, with --durable-heartbeats", alone),
      daily("Written when idle, by each of three Raft servers", { ...three, writtenBytes: three.writtenBytes / 3 }),
    ];
  },
};

async function startWithNode(cluster: Cluster): Promise<Cluster> {
  await cluster.start();
  await cluster.untilNodeReady();
  return cluster;
}

async function atRest(hosts: Host[], { idleMs }: Settings, { settled }: Round) {
  await settled();
  return await usageDuring(hosts, () => setTimeout(idleMs));
}

function share(measure: string, cpuSeconds: number, { seconds }: { seconds: number }): Reading {
  return { measure, unit: "% of a core", value: (100 * cpuSeconds) / seconds };
}

function daily(measure: string, { writtenBytes, seconds }: { writtenBytes: number; seconds: number }): Reading {
  return { measure, unit: "MB a day", value: (writtenBytes * SECONDS_A_DAY) / seconds / 1e6 };
}

function podOf(name: string, container: object): object {
  const main = { name: "main", image: BUSYBOX_IMAGE, command: ["sleep", "86400"], ...container };
  return { apiVersion: "v1", kind: "Pod", metadata: { name }, spec: { containers: [main] } };
}

/** Resolves with the milliseconds until it is Ready. */
async function startPod(cluster: Cluster, name: string, container = {}): Promise<number> {
  const api = await cluster.connect();
  return await timeMs(async () => {
    await cluster.waitFor(
      `${name} to be accepted`,
      async () => (await api.request("POST", PODS, podOf(name, container))).status === 201,
    );
    await cluster.waitFor(`${name} to be Ready`, async () => {
      const { status }: Pod = JSON.parse((await api.request("GET", `${PODS}/${name}`)).body);
      return findCondition(status.conditions, "Ready")?.status === "True";
    });
  });
}
