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
  const isDiscovered = async () => (await api.request("GET", "/apis").catch(() => undefined))?.status === 200;
  const discover = async (): Promise<number> => {
    await Promise.all([cluster.untilReady(), cluster.waitFor("discovery", isDiscovered)]);
    return (performance.now() - startMs) / 1000;
  };
  const [, seconds] = await Promise.all([cluster.start(), discover()]);
  return { cluster, seconds };
}
