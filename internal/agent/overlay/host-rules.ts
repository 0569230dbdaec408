import { DNS_PORT, isNetworkNews, VXLAN_PORT } from "../../api/built-ins.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { overlapsWithHost } from "../../config/network-config.ts";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Part } from "../../lifecycle/run.ts";
import { readHostLinks } from "../../net/host-links.ts";
import { familyIn, formatCidr } from "../../net/ip.ts";
import type { AgentConfig } from "../config.ts";
import { DNS_ADDRESS } from "../dns/dns.ts";
import { type NetworkContext, POD_BRIDGE, RETRY } from "../network-context.ts";
import { KernelTable } from "../nftables/kernel-table.ts";
import { emptyTable, setIn, type Table, WORDS } from "../nftables/table.ts";
import { enableForwarding, findSettingsOff } from "./kernel-settings.ts";
import { peerAddressesOf } from "./plan.ts";

const MULTICAST = { 4: "224.0.0.0/4", 6: "ff00::/8" };

/** Sets up forwarding, masquerading and the way to DNS. The part that it returns keeps them so. */
export async function openHostRules(context: NetworkContext, signal: AbortSignal): Promise<Part> {
  const { config, nodes, clock, log } = context;
  for (const { flag, range, link, own } of overlapsWithHost(config, readHostLinks())) {
    const fields = { flag, range: formatCidr(range), link, network: formatCidr(own) };
    log.warn("a range of the cluster overlaps this host's network, whose machines in it are out of reach", fields);
  }
  const families = { ipv6: config.clusterCidrs.length > 1 };
  await enableForwarding(families, signal);
  const table = new KernelTable("inet proa-host", log);
  table.put("host", planHostTable(config));
  await table.sync(signal).catch((cause: unknown) => {
    throw new OperatorError(`cannot write the pod network's rules: ${messageOf(cause)}`, {
      fix: "run proa as root, on Linux 5.2 or later with the modules nf_tables, nft_chain_nat, nft_nat and nft_masq",
      cause,
    });
  });

  return async (running) => {
    const queue = new WorkQueue({ clock, log, backoff: RETRY });
    context.patrol(async () => (await table.isLost()) && context.flushes.dispatchEvent(new Event("flush")));
    context.onHostChange(async () => {
      const settings = findSettingsOff(families).join(" ");
      if (settings === "") return;
      await enableForwarding(families, running);
      log.warn("something turned off what pods need, and it is on again", { settings });
    });
    context.flushes.addEventListener("flush", () => queue.add("rules"));
    let isSynced = false;
    const follow = (): void => {
      isSynced = true;
      nodes.subscribe((change) => isNetworkNews(change) && queue.add("rules"));
    };
    // With half a list, the guard would cut off the nodes that the last run's routes lead to.
    if (config.backend === "vxlan") nodes.synced(running).then(follow, () => {});
    await queue.run(async () => {
      const others = isSynced ? nodes.list().filter(({ metadata }) => metadata.name !== config.nodeName) : [];
      const peers = others.flatMap((node) => peerAddressesOf(node, config));
      table.put("guard", peers.length > 0 ? planTunnelGuard(peers) : undefined);
      await table.sync(running);
      return undefined;
    }, running);
  };
}

export function planHostTable(config: AgentConfig): Table {
  const table = emptyTable();
  const masqueraded = config.clusterCidrs.filter(({ ip }) => ip.family === 4 || config.masqueradesIpv6);
  if (config.backend !== "none") {
    const rules = masqueraded.map((range) => {
      const [{ ip }, pods] = [WORDS[range.ip.family], formatCidr(range)];
      return `${ip} saddr ${pods} ${ip} daddr != ${pods} ${ip} daddr != ${MULTICAST[range.ip.family]} masquerade fully-random`;
    });
    // After the Services' chain, which must get to take its mark off.
    table.chains.set("nat-postrouting", { hook: "type nat hook postrouting priority 110", rules });
  }
  if (config.disabled.dns) return table;
  const rules = ["udp", "tcp"].map(
    (protocol) => `ip daddr ${config.clusterDns} ${protocol} dport 53 dnat ip to ${DNS_ADDRESS}:${DNS_PORT}`,
  );
  // Before any Service proxy.
  for (const hook of ["prerouting", "output"]) {
    table.chains.set(`nat-${hook}`, { hook: `type nat hook ${hook} priority -120`, rules });
  }
  const fromOutside = `meta nfproto ipv4 meta l4proto { tcp, udp } th dport ${DNS_PORT} iifname != "lo"`;
  table.chains.set("filter-input", {
    hook: "type filter hook input priority -10",
    rules: [
      `${fromOutside} ip saddr != ${config.clusterCidrs.map(formatCidr)[0]} drop`,
      // A neighbour on the LAN can claim a pod's address, but not arrive by the pod's link.
      `${fromOutside} fib saddr . iif oif missing drop`,
    ],
  });
  return table;
}

/** VXLAN has no authentication. This keeps out senders that are no node, and pods that would pass for theirs. */
export function planTunnelGuard(peers: readonly string[]): Table {
  const table = emptyTable();
  const [input, forward] = [[`iifname "${POD_BRIDGE}" udp dport ${VXLAN_PORT} drop`], [] as string[]];
  for (const family of [4, 6] as const) {
    const { ip, address } = WORDS[family];
    const set = setIn(table, `nodes-${ip}`, `type ${address}`);
    for (const peer of peers) if (familyIn(peer) === family) set.set(peer, "");
    input.push(`udp dport ${VXLAN_PORT} ${ip} saddr != @nodes-${ip} drop`);
    forward.push(`udp dport ${VXLAN_PORT} ${ip} daddr @nodes-${ip} drop`);
  }
  table.chains.set("guard-input", { hook: "type filter hook input priority -10", rules: input });
  table.chains.set("guard-forward", { hook: "type filter hook forward priority -10", rules: forward });
  return table;
}
