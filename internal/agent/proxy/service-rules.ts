import type { Chain, NamedSet, Table } from "./nftables.ts";
import type { Backend, ProxiedPort } from "./service-ports.ts";

export const SERVICES_TABLE = "proa-services";

export interface Ranges {
  clusterCidr: string;
  serviceCidrs: readonly string[];
}

const MARK = "0x4000";
const MARK_TO_MASQUERADE = `meta mark set meta mark | ${MARK}`;
const BY_ADDRESS = "ip daddr . meta l4proto . th dport";
// A connection to a loopback address cannot be sent on to a pod, short of opening loopback to the network.
const BY_NODE_PORT = "fib daddr type local ip daddr != 127.0.0.0/8 meta l4proto . th dport";
const ADDRESS_MAP = "type ipv4_addr . inet_proto . inet_service : verdict";
const PORT_MAP = "type inet_proto . inet_service : verdict";

/**
 * A connection's first packet finds its Service in a verdict map, whatever their number. What is left untranslated
 * meets the `closed` maps later, in a filter chain. Of ports that claim one external address, the first has it.
 */
export function planServiceTable(ports: readonly ProxiedPort[], ranges: Ranges): Table {
  const table: Table = { name: SERVICES_TABLE, chains: fixedChains(ranges), sets: new Map() };
  const addresses = new Entrances(table, "addresses", ADDRESS_MAP);
  const nodePorts = new Entrances(table, "node-ports", PORT_MAP);
  const clusterIps = addSet(table, "cluster-ips", "type ipv4_addr");
  const hairpins = addSet(table, "hairpins", "type ipv4_addr . ipv4_addr");
  for (const { clusterIp } of ports) clusterIps.set(clusterIp, "");

  for (const port of ports) {
    const keyOf = (address: string): string => `${address} . ${port.protocol} . ${port.port}`;
    // Or one Service could take another's traffic by naming its cluster IP.
    const foreign = (all: string[]): string[] => all.filter((address) => !clusterIps.has(address));
    const chains = new PortChains(table, port, ranges.clusterCidr);
    addresses.add(keyOf(port.clusterIp), chains.internal());
    for (const address of foreign(port.balancerIps)) addresses.add(keyOf(address), chains.balancer());
    for (const address of foreign(port.externalIps)) addresses.add(keyOf(address), chains.external());
    if (port.nodePort !== undefined) nodePorts.add(`${port.protocol} . ${port.nodePort}`, chains.external());
    for (const { address } of port.backends) hairpins.set(`${address} . ${address}`, "");
  }
  return table;
}

function fixedChains({ clusterCidr, serviceCidrs }: Ranges): Map<string, Chain> {
  const onlyNewAndUntranslated = ["ct state != new return", "ct status dnat return"];
  const unrouted = [
    `${BY_ADDRESS} vmap @closed-addresses`,
    "ip daddr @cluster-ips goto refuse",
    // Or the packet would leave by the default route.
    ...serviceCidrs.map((cidr) => `ip daddr ${cidr} drop`),
  ];
  return new Map(
    Object.entries({
      "nat-prerouting": { hook: "type nat hook prerouting priority -100", rules: ["jump services"] },
      "nat-output": { hook: "type nat hook output priority -100", rules: ["jump services"] },
      "nat-postrouting": {
        hook: "type nat hook postrouting priority 100",
        rules: [
          `meta mark & ${MARK} != 0 meta mark set meta mark ^ ${MARK} masquerade fully-random`,
          // A pod that is sent to itself would answer itself directly, past the translation.
          "ct status dnat ip saddr . ip daddr @hairpins masquerade fully-random",
        ],
      },
      "filter-input": {
        hook: "type filter hook input priority -10",
        rules: [
          ...onlyNewAndUntranslated,
          `${BY_ADDRESS} vmap @closed-addresses`,
          `${BY_NODE_PORT} vmap @closed-node-ports`,
        ],
      },
      "filter-forward": {
        hook: "type filter hook forward priority -10",
        rules: [...onlyNewAndUntranslated, ...unrouted],
      },
      "filter-output": {
        hook: "type filter hook output priority -10",
        rules: [...onlyNewAndUntranslated, ...unrouted],
      },
      services: {
        rules: [
          `ip daddr @cluster-ips ip saddr != ${clusterCidr} ${MARK_TO_MASQUERADE}`,
          `${BY_ADDRESS} vmap @addresses`,
          `${BY_NODE_PORT} vmap @node-ports`,
        ],
      },
      // Unlike ICMP, a reset is not rate-limited.
      refuse: { rules: ["meta l4proto tcp reject with tcp reset", "reject"] },
    }),
  );
}

/** Where an entrance leads, and what becomes of a packet that this leaves untranslated. */
interface Route {
  chain?: string;
  otherwise?: "drop" | "goto refuse";
}

class Entrances {
  readonly #open: NamedSet["elements"];
  readonly #closed: NamedSet["elements"];

  constructor(table: Table, name: string, definition: string) {
    this.#open = addSet(table, name, definition);
    this.#closed = addSet(table, `closed-${name}`, definition);
  }

  add(key: string, { chain, otherwise }: Route): void {
    if (this.#open.has(key) || this.#closed.has(key)) return;
    if (chain !== undefined) this.#open.set(key, `goto ${chain}`);
    if (otherwise !== undefined) this.#closed.set(key, otherwise);
  }
}

/** Adds a port's chains to the table as they are asked for. */
class PortChains {
  readonly #table: Table;
  readonly #port: ProxiedPort;
  readonly #clusterCidr: string;

  constructor(table: Table, port: ProxiedPort, clusterCidr: string) {
    this.#table = table;
    this.#port = port;
    this.#clusterCidr = clusterCidr;
  }

  internal(): Route {
    return this.#choice(this.#port.isInternalLocal ? "local" : "all");
  }

  external(): Route {
    const all = this.#choice("all");
    if (all.chain === undefined) return all;
    const masqueraded = `${MARK_TO_MASQUERADE} goto ${all.chain}`;
    if (!this.#port.isExternalLocal) return { chain: this.#add("external", [masqueraded]) };
    const { chain, otherwise } = this.#choice("local");
    // The policy is about traffic from outside: pods and the host reach every endpoint.
    const inside = [`ip saddr ${this.#clusterCidr} goto ${all.chain}`, `fib saddr type local ${masqueraded}`];
    return { chain: this.#add("external", chain === undefined ? inside : [...inside, `goto ${chain}`]), otherwise };
  }

  balancer(): Route {
    const external = this.external();
    const { sourceRanges } = this.#port;
    if (sourceRanges === undefined || external.chain === undefined) return external;
    const admitted = sourceRanges.map((range) => `ip saddr ${range} goto ${external.chain}`);
    return { ...external, chain: this.#add("balancer", [...admitted, "drop"]) };
  }

  #choice(scope: "all" | "local"): Route {
    const { backends, protocol, affinitySeconds } = this.#port;
    const serving = backends.filter(({ isLocal }) => isLocal || scope === "all");
    const ready = serving.filter(({ isReady }) => isReady);
    // Terminating endpoints get new connections only when no other can take them.
    const chosen = ready.length > 0 ? ready : serving;
    if (chosen.length === 0) return { otherwise: backends.length === 0 ? "goto refuse" : "drop" };
    if (affinitySeconds !== undefined) return { chain: this.#add(scope, this.#stickyRules(chosen, affinitySeconds)) };
    const targets = chosen.map(({ address, port }, index) => `${index} : ${address} . ${port}`).join(", ");
    const rule = `meta l4proto ${protocol} dnat ip addr . port to numgen random mod ${chosen.length} map { ${targets} }`;
    return { chain: this.#add(scope, [rule]) };
  }

  #stickyRules(backends: readonly Backend[], seconds: number): string[] {
    const chains = backends.map(({ address, port }) => {
      const name = `sticky/${this.#port.id}/${address}/${port}`;
      addSet(this.#table, name, "type ipv4_addr; flags dynamic,timeout");
      const rules = [
        `update @${name} { ip saddr timeout ${seconds}s }`,
        `meta l4proto ${this.#port.protocol} dnat to ${address}:${port}`,
      ];
      this.#table.chains.set(name, { rules });
      return name;
    });
    return [
      ...chains.map((name) => `ip saddr @${name} goto ${name}`),
      ...chains.map((name, index) => `numgen random mod ${chains.length - index} == 0 goto ${name}`),
    ];
  }

  #add(role: string, rules: string[]): string {
    const name = `${role}/${this.#port.id}`;
    this.#table.chains.set(name, { rules });
    return name;
  }
}

function addSet(table: Table, name: string, definition: string): NamedSet["elements"] {
  const elements = new Map<string, string>();
  table.sets.set(name, { definition, elements });
  return elements;
}
