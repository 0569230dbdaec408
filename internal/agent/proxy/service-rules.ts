import { type Family, hostAndPort } from "../../net/ip.ts";
import { VACANT } from "../nftables/assembly.ts";
import { emptyTable, type NamedSet, setIn, type Table, WORDS } from "../nftables/table.ts";
import type { Backend, ProxiedPort } from "./service-ports.ts";

/** One family's ranges. */
export interface Ranges {
  family: Family;
  /** Unset where pods have no address of this family. */
  pods: string | undefined;
  services: readonly string[];
}

export const MASQUERADE_MARK = "0x4000";
const MARK_TO_MASQUERADE = `meta mark set meta mark | ${MASQUERADE_MARK}`;
const LOOPBACK = { 4: "127.0.0.0/8", 6: "::1" };

type Entrance = "cluster-addresses" | "addresses" | "node-ports";

/**
 * What all Services share. A connection's first packet finds its Service in a verdict map, whatever their number. What
 * is left untranslated meets the `closed` maps later, in a filter chain.
 */
export function planSharedRules({ family, pods, services }: Ranges): Table {
  const { ip } = WORDS[family];
  const table = emptyTable();
  for (const entrance of ["cluster-addresses", "addresses", "node-ports"] as const) mapsOf(table, entrance, family);
  clusterIpsIn(table, family);
  hairpinsIn(table, family);
  for (const protocol of ["tcp", "udp", "sctp"]) endpointsIn(table, protocol, family);

  const byAddress = `${ip} daddr . meta l4proto . th dport`;
  // A connection to a loopback address cannot be sent on to a pod, short of opening loopback to the network.
  const byNodePort = `fib daddr type local ${ip} daddr != ${LOOPBACK[family]} meta l4proto . th dport`;
  const closed = ["ct state != new return", "ct status dnat return"];
  const unrouted = [
    ...closed,
    `${ip} daddr @cluster-ips goto closed-cluster`,
    `${byAddress} vmap @closed-addresses`,
    // Or the packet would leave by the default route.
    ...services.map((cidr) => `${ip} daddr ${cidr} drop`),
  ];
  const chains = {
    "nat-prerouting": { hook: "type nat hook prerouting priority -100", rules: ["jump services"] },
    "nat-output": { hook: "type nat hook output priority -100", rules: ["jump services"] },
    "nat-postrouting": {
      hook: "type nat hook postrouting priority 100",
      rules: [
        `meta mark & ${MASQUERADE_MARK} != 0 meta mark set meta mark ^ ${MASQUERADE_MARK} masquerade fully-random`,
        // A pod that is sent to itself would answer itself directly, past the translation.
        `ct status dnat ${ip} saddr . ${ip} daddr @hairpins masquerade fully-random`,
      ],
    },
    "filter-input": {
      hook: "type filter hook input priority -10",
      rules: [...closed, `${byAddress} vmap @closed-addresses`, `${byNodePort} vmap @closed-node-ports`],
    },
    "filter-forward": { hook: "type filter hook forward priority -10", rules: unrouted },
    "filter-output": { hook: "type filter hook output priority -10", rules: unrouted },
    // Cluster IPs come first and end the search, so no Service can take another's by naming it as external.
    services: {
      rules: [
        `${ip} daddr @cluster-ips goto cluster`,
        `${byAddress} vmap @addresses`,
        `${byNodePort} vmap @node-ports`,
      ],
    },
    cluster: {
      rules: [`${pods ? `${ip} saddr != ${pods} ` : ""}${MARK_TO_MASQUERADE}`, `${byAddress} vmap @cluster-addresses`],
    },
    "closed-cluster": { rules: [`${byAddress} vmap @closed-cluster-addresses`, "goto refuse"] },
    // Unlike ICMP, a reset is not rate-limited.
    refuse: { rules: ["meta l4proto tcp reject with tcp reset", "reject"] },
  };
  return { ...table, chains: new Map(Object.entries(chains)) };
}

/** One Service's part of the table. */
export function planServiceRules(ports: readonly ProxiedPort[], ranges: Ranges): Table {
  const { family } = ranges;
  const table = emptyTable();
  const enter = (entrance: Entrance, key: string, { chain, otherwise }: Route): void => {
    const { open, closed } = mapsOf(table, entrance, family);
    if (open.has(key)) return;
    open.set(key, chain === undefined ? VACANT : `goto ${chain}`);
    closed.set(key, otherwise ?? VACANT);
  };
  for (const port of ports) {
    const keyOf = (address: string): string => `${address} . ${port.protocol} . ${port.port}`;
    const chains = new PortChains(table, port, ranges);
    clusterIpsIn(table, family).set(port.clusterIp, "");
    enter("cluster-addresses", keyOf(port.clusterIp), chains.internal());
    for (const address of port.balancerIps) enter("addresses", keyOf(address), chains.balancer());
    for (const address of port.externalIps) enter("addresses", keyOf(address), chains.external());
    if (port.nodePort !== undefined) enter("node-ports", `${port.protocol} . ${port.nodePort}`, chains.external());
    for (const { address } of port.backends) hairpinsIn(table, family).set(`${address} . ${address}`, "");
  }
  return table;
}

/** Where an entrance leads, and what becomes of a packet that this leaves untranslated. */
interface Route {
  chain?: string;
  otherwise?: "drop" | "goto refuse";
}

type Scope = "all" | "local";

/** Adds a port's chains to the table as they are asked for. */
class PortChains {
  readonly #table: Table;
  readonly #port: ProxiedPort;
  readonly #ranges: Ranges;
  readonly #ip: string;

  constructor(table: Table, port: ProxiedPort, ranges: Ranges) {
    this.#table = table;
    this.#port = port;
    this.#ranges = ranges;
    this.#ip = WORDS[ranges.family].ip;
  }

  /**
   * nft reads every chain and set before any change. So most Services, which have a cluster IP alone, are only elements:
   * they share one chain for each number of endpoints.
   */
  internal(): Route {
    const { clusterIp, port, protocol, isInternalLocal, affinitySeconds } = this.#port;
    const scope = isInternalLocal ? "local" : "all";
    const chosen = this.#chosen(scope);
    if (chosen.length === 0 || affinitySeconds !== undefined) return this.#choice(scope);
    const endpoints = endpointsIn(this.#table, protocol, this.#ranges.family);
    for (const [index, it] of chosen.entries()) {
      endpoints.set(`${clusterIp} . ${port} . ${index}`, `${it.address} . ${it.port}`);
    }
    const chain = `pick/${protocol}/${chosen.length}`;
    const key = `${this.#ip} daddr . ${protocol} dport . numgen random mod ${chosen.length}`;
    this.#table.chains.set(chain, { rules: [`${this.#translate()} ${key} map @endpoints-${protocol}`] });
    return { chain };
  }

  external(): Route {
    const all = this.#choice("all");
    if (all.chain === undefined) return all;
    const masqueraded = `${MARK_TO_MASQUERADE} goto ${all.chain}`;
    if (!this.#port.isExternalLocal) return { chain: this.#add("external", [masqueraded]) };
    const { chain, otherwise } = this.#choice("local");
    const { pods } = this.#ranges;
    // The policy is about traffic from outside: pods and the host reach every endpoint.
    const fromPods = pods === undefined ? [] : [`${this.#ip} saddr ${pods} goto ${all.chain}`];
    const inside = [...fromPods, `fib saddr type local ${masqueraded}`];
    return { chain: this.#add("external", chain === undefined ? inside : [...inside, `goto ${chain}`]), otherwise };
  }

  balancer(): Route {
    const external = this.external();
    const { sourceRanges } = this.#port;
    if (sourceRanges === undefined || external.chain === undefined) return external;
    const admitted = sourceRanges.map((range) => `${this.#ip} saddr ${range} goto ${external.chain}`);
    return { ...external, chain: this.#add("balancer", [...admitted, "drop"]) };
  }

  #chosen(scope: Scope): Backend[] {
    const serving = this.#port.backends.filter(({ isLocal }) => isLocal || scope === "all");
    const ready = serving.filter(({ isReady, isNear }) => isReady && (isNear || scope === "local"));
    // Terminating endpoints get new connections only when no other can take them.
    return ready.length > 0 ? ready : serving;
  }

  #choice(scope: Scope): Route {
    const { backends, affinitySeconds } = this.#port;
    const chosen = this.#chosen(scope);
    if (chosen.length === 0) return { otherwise: backends.length === 0 ? "goto refuse" : "drop" };
    if (affinitySeconds !== undefined) return { chain: this.#add(scope, this.#stickyRules(chosen, affinitySeconds)) };
    const targets = chosen.map(({ address, port }, index) => `${index} : ${address} . ${port}`).join(", ");
    return { chain: this.#add(scope, [`${this.#translate()} numgen random mod ${chosen.length} map { ${targets} }`]) };
  }

  #stickyRules(backends: readonly Backend[], seconds: number): string[] {
    const chains = backends.map(({ address, port }) => {
      const name = `sticky/${this.#port.id}/${address.replaceAll(":", ".")}/${port}`;
      setIn(this.#table, name, `type ${WORDS[this.#ranges.family].address}; flags dynamic,timeout`);
      const rules = [
        `update @${name} { ${this.#ip} saddr timeout ${seconds}s }`,
        `meta l4proto ${this.#port.protocol} dnat to ${hostAndPort(address, port)}`,
      ];
      this.#table.chains.set(name, { rules });
      return name;
    });
    return [
      ...chains.map((name) => `${this.#ip} saddr @${name} goto ${name}`),
      ...chains.map((name, index) => `numgen random mod ${chains.length - index} == 0 goto ${name}`),
    ];
  }

  #translate(): string {
    return `meta l4proto ${this.#port.protocol} dnat ${this.#ip} addr . port to`;
  }

  #add(role: string, rules: string[]): string {
    const name = `${role}/${this.#port.id}`;
    this.#table.chains.set(name, { rules });
    return name;
  }
}

type Elements = NamedSet["elements"];

function mapsOf(table: Table, entrance: Entrance, family: Family): Record<"open" | "closed", Elements> {
  const definition = `type ${entrance === "node-ports" ? "" : `${WORDS[family].address} . `}inet_proto . inet_service : verdict`;
  return { open: setIn(table, entrance, definition), closed: setIn(table, `closed-${entrance}`, definition) };
}

function clusterIpsIn(table: Table, family: Family): Elements {
  return setIn(table, "cluster-ips", `type ${WORDS[family].address}`);
}

function hairpinsIn(table: Table, family: Family): Elements {
  return setIn(table, "hairpins", `type ${WORDS[family].address} . ${WORDS[family].address}`);
}

// One for each protocol: nft 1.0 cannot read back a map whose values have `th dport`.
function endpointsIn(table: Table, protocol: string, family: Family): Elements {
  const target = `${WORDS[family].ip} daddr . ${protocol} dport`;
  return setIn(table, `endpoints-${protocol}`, `typeof ${target} . numgen random mod 2 : ${target}`);
}
