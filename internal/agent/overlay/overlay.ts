import { deepEqual } from "../../api/json.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { messageOf } from "../../errors/inspect.ts";
import { readKernelFile } from "../../files/kernel-files.ts";
import { readMtu, readRouteTable } from "../../net/host-links.ts";
import { formatCidr } from "../../net/ip.ts";
import { dnsAddressesOf } from "../dns/dns.ts";
import { type NetworkContext, RETRY } from "../network-context.ts";
import { applyOverlay } from "./links.ts";
import { offloadSetter } from "./offload.ts";
import { planOverlay, TUNNEL_LINK } from "./plan.ts";

/** Keeps a route to every other node's pods, through changes of nodes, addresses and the host's own routes. */
export async function runOverlay(context: NetworkContext, signal: AbortSignal): Promise<void> {
  const { config, uplink, nodes, clock, log } = context;
  // Until then the last run's routes are the best that there is.
  await nodes.synced(signal);
  const queue = new WorkQueue({ clock, log, backoff: RETRY });
  const requestUpdate = (): void => queue.add("routes");
  nodes.subscribe(({ old, current }) => {
    const [before, now] = [old, current].map((node) => [node?.spec.podCIDRs, node?.status.addresses]);
    if (!deepEqual(before, now)) requestUpdate();
  });
  uplink.subscribe(requestUpdate);
  // The uplink compares one look with the next, and so misses what is mended and broken again between two.
  let left: string | undefined;
  context.onHostChange(() => left !== undefined && left !== readTraces() && requestUpdate());
  const serviceRanges = config.serviceCidrs.filter(({ ip }) => ip.family === 4).map(formatCidr);
  const setOffload = offloadSetter(config.offloadsChecksums === true, log);
  requestUpdate();
  await queue.run(async () => {
    left = undefined;
    const plan = planOverlay(config, uplink, nodes.list());
    try {
      await applyOverlay({ ...plan, serviceRanges }, [...dnsAddressesOf(config), ...plan.ingressAddresses], signal);
      left = readTraces();
    } catch (cause) {
      const needs = config.backend === "host-gw" ? "all nodes on one subnet" : "the kernel module vxlan, and its port";
      throw new Error(`cannot route to every node (${config.backend} needs ${needs}): ${messageOf(cause)}`, { cause });
    } finally {
      if (plan.tunnel !== undefined) await setOffload(signal);
      uplink.setPeers(plan.routes.map(({ remote, gateway }) => remote ?? gateway));
    }
    return undefined;
  }, signal);
}

/** What shows of the overlay without starting a program. */
function readTraces(): string {
  const neighbours = readKernelFile("/proc/net/arp").split("\n");
  return [readRouteTable(), readMtu(TUNNEL_LINK), ...neighbours.filter((it) => it.endsWith(TUNNEL_LINK)).sort()].join();
}
