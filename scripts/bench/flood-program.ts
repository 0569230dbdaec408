// The load of the flood scenario.
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { LEASES } from "../../internal/api/generated/coordination-v1.ts";
import { CONFIG_MAPS, NAMESPACES } from "../../internal/api/generated/core-v1.ts";
import { formatMicroTime } from "../../internal/api/time.ts";
import { Client } from "../../internal/client/client.ts";
import { Connections } from "../../internal/client/http/connections.ts";
import { readKubeconfig } from "../../internal/client/http/kubeconfig.ts";
import { HttpTransport } from "../../internal/client/http/transport.ts";
import { inParallel, quantile } from "./load.ts";
import { runTask } from "./program.ts";

const endpoint = await readKubeconfig(process.argv[2] ?? "");
const admin = new Client(new HttpTransport(endpoint, {}));
const node = new Client(
  new HttpTransport(endpoint, { "impersonate-user": "system:node:bench", "impersonate-group": "system:nodes" }),
);
const LEASE = { namespace: "kube-node-lease", name: "bench" };
const FLOODERS = 200;
const MEASURE_MS = 15_000;

const TASKS: Record<string, () => Promise<unknown>> = {
  async fill() {
    const data = { text: "x".repeat(2000) };
    await inParallel(2000, (index) =>
      admin.create(CONFIG_MAPS, { metadata: { namespace: "default", name: `filler-${index}` }, data }),
    );
    return await node.create(LEASES, { metadata: LEASE });
  },

  flood() {
    const connections = new Connections(endpoint);
    const list = async (): Promise<never> => {
      for (;;) {
        const stream = connections.request({ ":path": "/api/v1/configmaps", "impersonate-user": "flooder" }, undefined);
        await once(stream.resume(), "close").catch(() => {});
        console.error("started");
      }
    };
    return Promise.all(Array.from({ length: FLOODERS }, list));
  },

  /** A call that fails ends the scenario. */
  async measure() {
    let lease = await node.get(LEASES, LEASE);
    const renew = async (): Promise<void> => {
      lease = await node.update(LEASES, { ...lease, spec: { renewTime: formatMicroTime(Date.now()) } });
    };
    return await Promise.all([renew, () => admin.get(NAMESPACES, { name: "default" })].map(timed));
  },
};

async function timed(call: () => Promise<unknown>): Promise<number[]> {
  const times = [];
  await call();
  for (const endMs = performance.now() + MEASURE_MS; performance.now() < endMs; await setTimeout(50)) {
    const startMs = performance.now();
    await call();
    times.push(performance.now() - startMs);
  }
  return [quantile(times, 0.5), quantile(times, 0.99)];
}

await runTask(TASKS);
