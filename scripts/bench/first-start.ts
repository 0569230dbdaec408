import { setTimeout } from "node:timers/promises";
import { BUSYBOX_IMAGE } from "../../images/busybox.ts";
import { run } from "../../internal/process/run.ts";
import { API_PORT } from "../../test/support/api-connection.ts";
import type { Cluster } from "../../test/support/cluster.ts";
import type { Scenario } from "./scenario.ts";
import { readUsage } from "./usage.ts";

const PODS = "/api/v1/namespaces/default/pods";
const POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "first" },
  spec: { containers: [{ name: "first", image: BUSYBOX_IMAGE, command: ["sleep", "86400"] }] },
};

/** From an empty disk to one running pod, and then at rest. */
export const firstStart: Scenario = {
  name: "first start",
  async run(prepare, host, { settleMs }) {
    const cluster = await prepare();
    // Neither the relay's start nor what earlier rounds left unwritten belongs on the clock.
    await host.forward(API_PORT);
    await run("sync", []);
    const startMs = performance.now();
    const elapsedSeconds = (): number => (performance.now() - startMs) / 1000;
    const reachMilestones = async (): Promise<[number, number]> => {
      await cluster.untilReady();
      const readySeconds = elapsedSeconds();
      await runPod(cluster);
      return [readySeconds, elapsedSeconds()];
    };
    const [, [readySeconds, podSeconds]] = await Promise.all([cluster.start(), reachMilestones()]);
    await setTimeout(settleMs);
    // The memory of a cluster that has lost a part would flatter it.
    await cluster.untilNodeReady();
    const memory = readUsage(host);
    return [
      { measure: "First start to /readyz", unit: "s", value: readySeconds },
      { measure: "First start to a running pod", unit: "s", value: podSeconds },
      { measure: "Idle memory", unit: "MiB", value: memory.clusterMiB },
      { measure: "Idle memory of containerd and shims", unit: "MiB", value: memory.runtimeMiB },
    ];
  },
};

export async function runPod(cluster: Cluster): Promise<void> {
  const api = await cluster.connect();
  await cluster.waitFor("the pod to be accepted", async () => {
    const { status, body } = await api.request("POST", PODS, POD);
    // A pod is refused until its namespace and that namespace's service account exist.
    if (status === 403 || status === 404) return false;
    if (status !== 201) throw new Error(`creating the pod gave ${status}: ${body}`);
    return true;
  });
  await cluster.waitFor("the pod to run", async () => {
    const { body } = await api.request("GET", `${PODS}/${POD.metadata.name}`);
    return JSON.parse(body).status?.phase === "Running";
  });
}
