import { deepEqual } from "../../api/json.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { messageOf } from "../../errors/inspect.ts";
import { readRouteTable } from "../../net/host-links.ts";
import { dnsAddressesOf } from "../dns/dns.ts";
import { type NetworkContext, RETRY } from "../network-context.ts";
import { applyOverlay } from "./links.ts";
import { planOverlay } from "./plan.ts";
import { planServiceRoutes } from "./service-routes.ts";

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
  requestUpdate();
  await queue.run(async () => {
    const plan = planOverlay(config, uplink, nodes.list());
    plan.routes.push(...planServiceRoutes(config.serviceCidrs, uplink.address, readRouteTable()));
    await applyOverlay(plan, [...dnsAddressesOf(config), ...plan.ingressAddresses], signal).catch((cause: unknown) => {
      const needs = config.backend === "host-gw" ? "all nodes on one subnet" : "the kernel module vxlan, and its port";
      throw new Error(`cannot route to every node (${config.backend} needs ${needs}): ${messageOf(cause)}`, { cause });
    });
    return undefined;
  }, signal);
}
