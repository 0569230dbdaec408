import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { Logger } from "../../log/logger.ts";
import { run } from "../../process/run.ts";
import { clearStaleFlows } from "./conntrack.ts";
import { applyCommands, type Chain, renderRemoval, renderReplacement, type Table } from "./nftables.ts";
import { ipv4Range, isIpv4 } from "./service-ports.ts";
import { SERVICES_TABLE } from "./service-rules.ts";

export interface HostNetwork {
  clusterCidr: string;
  /** Where the built-in DNS listens. Port 53 of this address is sent there. */
  dns: { address: string; port: number } | undefined;
  /** False removes the Service rules of an earlier run, which would fight another proxy's. */
  keepsServices: boolean;
}

const POD_BRIDGE = "cni0";
// Marks the address as ours, so that it can be found after the setting has changed.
const DNS_ADDRESS_LABEL = "lo:proa-dns";
const BRIDGE_FILTER = "net/bridge/bridge-nf-call-iptables";
const TIMEOUT_MS = 30_000;

/** Sets up all that does not depend on the cluster's objects. */
export async function prepareHost(network: HostNetwork, log: Logger, signal: AbortSignal): Promise<void> {
  const { dns, keepsServices } = network;
  const commands = [
    ...renderReplacement(planHostTable(network)),
    ...(keepsServices ? [] : renderRemoval(SERVICES_TABLE)),
  ];
  await loadBridgeFilter(signal);
  for (const setting of ["net/ipv4/ip_forward", BRIDGE_FILTER]) await switchOn(setting);
  await applyCommands(commands, signal).catch((cause: unknown) => {
    throw new OperatorError(`cannot write the pod network's rules: ${messageOf(cause)}`, {
      fix: "run proa as root, on a kernel that has the modules nf_tables, nft_chain_nat, nft_nat and nft_masq",
      cause,
    });
  });

  const ip = (...args: string[]) => run("ip", ["-4", "address", ...args], { signal, timeoutMs: TIMEOUT_MS });
  await ip("flush", "dev", "lo", "label", DNS_ADDRESS_LABEL);
  if (dns === undefined) return;
  await ip("replace", `${dns.address}/32`, "dev", "lo", "scope", "host", "label", DNS_ADDRESS_LABEL);
  const targets = new Map([[`${dns.address}:53`, [`${dns.address}:${dns.port}`]]]);
  await clearStaleFlows(new Map(), targets, signal).catch((error: unknown) => {
    if (!signal.aborted) log.warn("cannot clear old DNS flows", { error });
  });
}

export function planHostTable({ clusterCidr, dns }: Pick<HostNetwork, "clusterCidr" | "dns">): Table {
  const pods = ipv4Range(clusterCidr);
  if (pods !== clusterCidr || (dns !== undefined && !isIpv4(dns.address))) {
    throw new OperatorError("cannot set up the pod network: only IPv4 is supported", {
      fix: "set --cluster-cidr to one range such as 10.42.0.0/16, and --cluster-dns to one address such as 10.43.0.10",
    });
  }
  const chains = new Map<string, Chain>().set("nat-postrouting", {
    // After the Services' chain, which must get to take its mark off.
    hook: "type nat hook postrouting priority 110",
    rules: [`ip saddr ${pods} ip daddr != ${pods} ip daddr != 224.0.0.0/4 masquerade fully-random`],
  });
  if (dns !== undefined) {
    const { address, port } = dns;
    const rules = ["udp", "tcp"].map(
      (protocol) => `ip daddr ${address} ${protocol} dport 53 dnat to ${address}:${port}`,
    );
    // Before any Service proxy.
    for (const hook of ["prerouting", "output"]) {
      chains.set(`nat-${hook}`, { hook: `type nat hook ${hook} priority -120`, rules });
    }
    // By interface, since a neighbour on the LAN can claim any source address.
    chains.set("filter-input", {
      hook: "type filter hook input priority -10",
      rules: [`ip daddr ${address} iifname != { "lo", "${POD_BRIDGE}" } drop`],
    });
  }
  return { name: "proa-host", chains, sets: new Map() };
}

// Without it, a pod's answer to a neighbour crosses the bridge untranslated, and the neighbour drops it.
async function loadBridgeFilter(signal: AbortSignal): Promise<void> {
  const isLoaded = (): boolean => existsSync(`/proc/sys/${BRIDGE_FILTER}`);
  if (isLoaded()) return;
  const cause = await run("modprobe", ["br_netfilter"], { signal, timeoutMs: TIMEOUT_MS }).then(
    () => "it loaded, but its settings did not appear",
    messageOf,
  );
  if (isLoaded()) return;
  throw new OperatorError(`cannot load the kernel module br_netfilter, which Services need: ${cause}`, {
    fix: 'install the modules of the running kernel, then check with "modprobe br_netfilter"',
  });
}

// Reads first: in a container the file may be read-only, and already right.
async function switchOn(setting: string): Promise<void> {
  const path = `/proc/sys/${setting}`;
  try {
    if ((await readFile(path, "utf8")).trim() !== "1") await writeFile(path, "1");
  } catch (cause) {
    const name = setting.replaceAll("/", ".");
    throw new OperatorError(`cannot set ${name}, which pods need: ${messageOf(cause)}`, {
      fix: `run proa as root, or run "sysctl -w ${name}=1" first`,
      cause,
    });
  }
}
