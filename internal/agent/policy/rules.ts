import { hash } from "node:crypto";
import { DNS_PORT } from "../../api/built-ins.ts";
import type { NetworkPolicy, NetworkPolicyPeer, NetworkPolicyPort } from "../../api/generated/networking-v1.ts";
import { type Labels, matchesSelector } from "../../api/labels.ts";
import { keyText } from "../../api/object.ts";
import { type Family, holdsAddress } from "../../net/ip.ts";
import { parseLegacyCidr } from "../../net/legacy.ts";
import { DNS_ADDRESS } from "../dns/dns.ts";
import { POD_BRIDGE } from "../network-context.ts";
import { emptyTable, setIn, type Table, WORDS } from "../nftables/table.ts";
import { addressesIn, isPort, PROTOCOLS, rangeIn } from "../proxy/service-ports.ts";
import type { Member } from "./members.ts";

export interface PolicyWorld {
  policies: readonly NetworkPolicy[];
  members: readonly Member[];
  /** Undefined for a namespace that is not known. */
  labelsOf(namespace: string): Labels | undefined;
  /** The built-in DNS, as the pod that it stands in for. */
  dns: Member | undefined;
  /** Where this node's ingress sends from. Policies hold for it, unlike for the rest of the host. */
  ownIngress: readonly string[];
}

type Direction = "ingress" | "egress";

/** An empty list stands for everything. */
interface Rule {
  peers: readonly NetworkPolicyPeer[];
  ports: readonly NetworkPolicyPort[];
}

const FAMILIES = [4, 6] as const;
const SIDES = { ingress: { own: "daddr", peer: "saddr" }, egress: { own: "saddr", peer: "daddr" } };
const DNS_PORT_NAMES = { udp: "dns", tcp: "dns-tcp" };

/**
 * A new connection must pass its source's egress chain and its destination's ingress chain. Each finds an isolated pod
 * in a verdict map, tries that pod's policies, and drops what none of them has accepted. Services are translated first.
 */
export function planPolicyRules(world: PolicyWorld): Table {
  return new Planner(world).plan();
}

class Planner {
  readonly #world: PolicyWorld;
  readonly #table = emptyTable();
  readonly #byNamespace: Map<string, Member[]>;

  constructor(world: PolicyWorld) {
    this.#world = world;
    this.#byNamespace = Map.groupBy(world.members, ({ namespace }) => namespace);
  }

  plan(): Table {
    const { policies, members } = this.#world;
    this.#addHooks();
    const byNamespace = Map.groupBy(policies, ({ metadata }) => metadata.namespace);
    for (const member of members.filter(({ isLocal }) => isLocal)) {
      const own = (byNamespace.get(member.namespace) ?? []).filter(({ spec }) =>
        matchesSelector(spec.podSelector, member.labels),
      );
      this.#isolate(
        member,
        "ingress",
        own.filter(({ spec }) => spec.policyTypes?.includes("Ingress")),
      );
      this.#isolate(
        member,
        "egress",
        own.filter(({ spec }) => spec.policyTypes?.includes("Egress")),
      );
    }
    return this.#table;
  }

  #addHooks(): void {
    const known = [
      "ct state established,related accept",
      "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept",
    ];
    const lookUp = (direction: Direction): string[] =>
      FAMILIES.flatMap((family) => {
        const { ip } = WORDS[family];
        this.#isolated(direction, family);
        this.#selves(family);
        return [
          `${ip} saddr . ${ip} daddr @selves-${ip} accept`,
          `${ip} ${SIDES[direction].own} vmap @${direction}-${ip}`,
        ];
      });
    // No policy can name these addresses, which every pod has.
    const linkLocal = ["saddr", "daddr"].map((side) => `iifname "${POD_BRIDGE}" ip6 ${side} fe80::/10 drop`);
    const fromIngress = FAMILIES.flatMap((family) =>
      addressesIn(family, this.#world.ownIngress).map((address) => `${WORDS[family].ip} saddr ${address} goto ingress`),
    );
    const hook = (name: string, priority: number) => `type filter hook ${name} priority ${priority}`;
    const chains = {
      ingress: { rules: [...known, ...lookUp("ingress")] },
      egress: { rules: [...known, ...linkLocal, ...lookUp("egress")] },
      "forward-egress": { hook: hook("forward", -6), rules: ["goto egress"] },
      "forward-ingress": { hook: hook("forward", -5), rules: ["goto ingress"] },
      "input-egress": { hook: hook("input", -6), rules: ["goto egress"] },
      "output-ingress": { hook: hook("output", -5), rules: fromIngress },
    };
    for (const [name, chain] of Object.entries(chains)) this.#table.chains.set(name, chain);
  }

  #isolate(member: Member, direction: Direction, policies: readonly NetworkPolicy[]): void {
    if (policies.length === 0) return;
    const jumps = policies.map((policy) => `jump ${this.#policyChain(policy, direction)}`).sort();
    const name = `isolated/${digestOf(jumps)}`;
    this.#table.chains.set(name, { rules: [...jumps, "drop"] });
    for (const family of FAMILIES) {
      for (const address of addressesIn(family, member.addresses)) {
        this.#isolated(direction, family).set(address, `goto ${name}`);
        // A pod cannot be kept from itself, even by way of a Service.
        this.#selves(family).set(`${address} . ${address}`, "");
      }
    }
  }

  #policyChain({ metadata, spec }: NetworkPolicy, direction: Direction): string {
    const readable = keyText(metadata)
      .replace(/[^\w./-]/g, "")
      .slice(0, 128);
    const name = `${direction}/${readable}/${digestOf(keyText(metadata))}`;
    if (this.#table.chains.has(name)) return name;
    const given: Rule[] =
      direction === "ingress"
        ? (spec.ingress ?? []).map(({ from = [], ports = [] }) => ({ peers: from, ports }))
        : (spec.egress ?? []).map(({ to = [], ports = [] }) => ({ peers: to, ports }));
    const rules = given.flatMap((rule) => [
      ...(direction === "egress" ? this.#dnsRules(rule, metadata.namespace) : []),
      ...this.#peerMatches(rule.peers, metadata.namespace, SIDES[direction].peer).map(
        (match) => `${match}${this.#portVerdict(rule.ports)}`,
      ),
    ]);
    this.#table.chains.set(name, { rules });
    return name;
  }

  #peerMatches(peers: Rule["peers"], namespace: string, side: string): string[] {
    if (peers.length === 0) return [""];
    const selecting = peers.filter(({ ipBlock }) => ipBlock === undefined);
    return FAMILIES.flatMap((family) => {
      const field = `${WORDS[family].ip} ${side}`;
      const blocks = peers.flatMap(({ ipBlock: { cidr = "", except = [] } = {} }) => {
        const spared = except.flatMap((text) => rangeIn(family, text)).map((range) => `${field} != ${range} `);
        return rangeIn(family, cidr).map((range) => `${field} ${range} ${spared.join("")}`);
      });
      return selecting.length === 0 ? blocks : [`${field} @${this.#peerSet(selecting, namespace, family)} `, ...blocks];
    });
  }

  #peerSet(peers: Rule["peers"], namespace: string, family: Family): string {
    const name = `peers-${WORDS[family].ip}/${digestOf([namespace, peers])}`;
    if (this.#table.sets.has(name)) return name;
    const elements = setIn(this.#table, name, `type ${WORDS[family].address}`);
    for (const peer of peers) {
      const candidates = peer.namespaceSelector ? this.#world.members : (this.#byNamespace.get(namespace) ?? []);
      for (const member of candidates.filter((it) => this.#selects(peer, namespace, it))) {
        for (const address of addressesIn(family, member.addresses)) elements.set(address, "");
      }
    }
    return name;
  }

  #selects(
    { podSelector = {}, namespaceSelector }: NetworkPolicyPeer,
    own: string,
    { namespace, labels }: Member,
  ): boolean {
    if (namespaceSelector === undefined) return namespace === own && matchesSelector(podSelector, labels);
    const known = this.#world.labelsOf(namespace);
    return known !== undefined && matchesSelector(namespaceSelector, known) && matchesSelector(podSelector, labels);
  }

  #portVerdict(ports: Rule["ports"]): string {
    if (ports.length === 0) return "accept";
    const name = `ports/${digestOf(ports)}`;
    if (!this.#table.chains.has(name)) {
      this.#table.chains.set(name, {
        rules: ports.flatMap((port) => this.#portMatches(port)).map((it) => `${it} accept`),
      });
    }
    return `jump ${name}`;
  }

  #portMatches({ protocol: written = "TCP", port, endPort }: NetworkPolicyPort): string[] {
    const protocol = PROTOCOLS.get(written);
    if (protocol === undefined) return [];
    if (port === undefined) return [`meta l4proto ${protocol}`];
    if (isPort(port)) return [`${protocol} dport ${port}${isPort(endPort) && endPort > port ? `-${endPort}` : ""}`];
    // A name means whatever number the destination gives it.
    return FAMILIES.map((family) => {
      const { ip, address } = WORDS[family];
      const name = `named-${ip}/${digestOf([written, port])}`;
      const isFilled = this.#table.sets.has(name);
      const elements = setIn(this.#table, name, `type ${address} . inet_service`);
      for (const { namedPorts, addresses } of isFilled ? [] : this.#world.members) {
        const found = namedPorts.find((it) => it.name === port && (it.protocol ?? "TCP") === written);
        if (!isPort(found?.containerPort)) continue;
        for (const own of addressesIn(family, addresses)) elements.set(`${own} . ${found.containerPort}`, "");
      }
      return `${ip} daddr . ${protocol} dport @${name}`;
    });
  }

  /** A query has been given another address and port by now, so what the rule means for it is worked out here. */
  #dnsRules({ peers, ports }: Rule, namespace: string): string[] {
    const { dns } = this.#world;
    if (dns === undefined) return [];
    const holds = (text: string): boolean => {
      const range = parseLegacyCidr(text);
      return range !== undefined && dns.addresses.some((address) => holdsAddress(range, address));
    };
    const namesDns = (peer: NetworkPolicyPeer): boolean =>
      peer.ipBlock
        ? holds(peer.ipBlock.cidr) && !peer.ipBlock.except?.some(holds)
        : this.#selects(peer, namespace, dns);
    if (peers.length > 0 && !peers.some(namesDns)) return [];
    return Object.entries(DNS_PORT_NAMES).flatMap(([protocol, portName]) => {
      const isAllowed = ({ protocol: written = "TCP", port, endPort }: NetworkPolicyPort): boolean =>
        PROTOCOLS.get(written) === protocol &&
        (typeof port === "number" ? port <= 53 && 53 <= (endPort ?? port) : [undefined, portName].includes(port));
      return ports.length === 0 || ports.some(isAllowed)
        ? `ip daddr ${DNS_ADDRESS} ${protocol} dport ${DNS_PORT} accept`
        : [];
    });
  }

  #isolated(direction: Direction, family: Family): Map<string, string> {
    return setIn(this.#table, `${direction}-${WORDS[family].ip}`, `type ${WORDS[family].address} : verdict`);
  }

  #selves(family: Family): Map<string, string> {
    const { ip, address } = WORDS[family];
    return setIn(this.#table, `selves-${ip}`, `type ${address} . ${address}`);
  }
}

// Long enough that nobody can make a policy which shares another's chain or set.
function digestOf(value: unknown): string {
  return hash("sha256", JSON.stringify(value)).slice(0, 32);
}
