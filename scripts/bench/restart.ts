import { run } from "../../internal/process/run.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import { API_PORT } from "../../test/support/api-connection.ts";
import type { Cluster } from "../../test/support/cluster.ts";

/** After a power cut. The clock runs until discovery has answered too, so that reading definitions late gains nothing. */
export async function restart(
  host: Host,
  prepare: () => Promise<Cluster>,
): Promise<{ cluster: Cluster; seconds: number }> {
  await host.cut();
  await host.boot();
  const cluster = await prepare();
  await host.forward(API_PORT);
  const api = await cluster.connect();
  await run("sync", []);
  const startMs = performance.now();
  const discover = async (): Promise<number> => {
    await cluster.untilReady();
    await cluster.waitFor("discovery", async () => (await api.request("GET", "/apis")).status === 200);
    return (performance.now() - startMs) / 1000;
  };
  const [, seconds] = await Promise.all([cluster.start(), discover()]);
  return { cluster, seconds };
}
