import { SERVICES, type Service } from "../../../api/generated/core-v1.ts";
import { IP_ADDRESSES, type IPAddress } from "../../../api/generated/networking-v1.ts";
import { keyText } from "../../../api/object.ts";
import { timeMs } from "../../../api/time.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { parseIp } from "../../../net/ip.ts";
import type { Cluster } from "../../apiserver/cluster.ts";
import { claimantOf, createIpAddress, deleteIpAddress } from "./cluster-ips.ts";
import { CLAIM_GRACE_MS, changeNodePorts, isYoungClaim } from "./node-port-record.ts";
import { holdingsOf } from "./shape.ts";

/**
 * Claims what Services hold, and frees what none does. A young claim is spared, since another server may be about to
 * store its Service; the result says whether one was. It writes nothing when all is in order.
 */
export async function repairAllocations(cluster: Cluster): Promise<{ spared: boolean }> {
  const spared = await Promise.all([repairClusterIps(cluster), repairNodePorts(cluster)]);
  return { spared: spared.includes(true) };
}

/** Repairs a while after Services or addresses change, and at once when an address in use loses its IPAddress. */
export async function keepAllocations(cluster: Cluster, signal: AbortSignal): Promise<void> {
  const queue = new WorkQueue({ clock: cluster.clock, log: cluster.log });
  const later = () => queue.addAfter("allocations", CLAIM_GRACE_MS);
  const services = cluster.cached(SERVICES);
  const subscriptions = [
    services.subscribe(later),
    cluster.cached(IP_ADDRESSES).subscribe(({ current, object }) => {
      const claimant = claimantOf(object);
      const isInUse = claimant && holdingsOf(services.get(claimant)).ips.has(object.metadata.name);
      if (current === undefined && isInUse) queue.add("allocations");
      else if (!isInUse) later();
    }),
  ];
  await queue.run(
    async () => ((await repairAllocations(cluster)).spared ? { requeueAfterMs: CLAIM_GRACE_MS } : {}),
    signal,
  );
  for (const unsubscribe of subscriptions) unsubscribe();
}

async function repairClusterIps(cluster: Cluster): Promise<boolean> {
  // Claims are read first: one that is old by then has a Service in the later list, or never will.
  const nowMs = cluster.clock.nowMs();
  const addresses = (await cluster.client.list(IP_ADDRESSES)).items;
  const { unclaimed, leaked, spared } = planIpRepair(addresses, (await cluster.client.list(SERVICES)).items, nowMs);
  await Promise.all(leaked.map((address) => deleteIpAddress(cluster, address)));
  await Promise.all(
    [...unclaimed].map(async ([name, { metadata }]) => {
      const ip = parseIp(name);
      if (ip) await createIpAddress(cluster, ip, metadata);
    }),
  );
  return spared;
}

function planIpRepair(addresses: IPAddress[], services: Service[], nowMs: number) {
  const holdings = new Map(services.map((service) => [keyText(service.metadata), holdingsOf(service).ips]));
  const unheld = addresses.filter((address) => {
    const claimant = claimantOf(address);
    return claimant !== undefined && !holdings.get(keyText(claimant))?.has(address.metadata.name);
  });
  const leaked = unheld.filter(({ metadata }) => !isYoungClaim(timeMs(metadata.creationTimestamp), nowMs));
  const claimed = new Set(addresses.map(({ metadata }) => metadata.name));
  for (const { metadata } of leaked) claimed.delete(metadata.name);
  const held = services.flatMap((service) => [...holdingsOf(service).ips].map((ip) => [ip, service] as const));
  return { leaked, unclaimed: new Map(held.filter(([ip]) => !claimed.has(ip))), spared: unheld.length > leaked.length };
}

function repairNodePorts(cluster: Cluster): Promise<boolean> {
  return changeNodePorts(cluster, async (record) => {
    const { items } = await cluster.client.list(SERVICES);
    const held = new Set(items.flatMap((service) => [...holdingsOf(service).ports]));
    record.taken = new Set([...held, ...record.recent.keys()]);
    return record.taken.size > held.size;
  });
}
