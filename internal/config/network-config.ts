import { OperatorError } from "../errors/operator-error.ts";
import { addressesOn, type HostLink } from "../net/host-links.ts";
import {
  addressAt,
  bitsOf,
  type Cidr,
  cidrsOverlap,
  familyIn,
  formatCidr,
  formatIp,
  holdsAddress,
  parseCidr,
} from "../net/ip.ts";
import { type AddressChoice, chooseAddresses } from "../net/uplink.ts";
import type { Flags } from "./flags.ts";
import type { NodeFlag } from "./node-flags.ts";
import { badValue, readCidr, readDnsName, readIp, readSwitch } from "./values.ts";

export type NodeFlags = Pick<Flags<NodeFlag>, "one" | "all" | "texts" | "isOn">;

/** What must be the same on every node. */
export interface NetworkConfig {
  /** Of each: an IPv4 range, and perhaps an IPv6 one. */
  clusterCidrs: Cidr[];
  serviceCidrs: Cidr[];
  clusterDns: string;
  clusterDomain: string;
  /** How pods reach those of other nodes. `none` leaves all of the pod network to another CNI. */
  backend: (typeof BACKENDS)[number];
  /** A node without one is still reached at its own address. */
  tunnelsToExternalIps: boolean;
  masqueradesIpv6: boolean;
}

export interface NodeAddresses {
  /** As at the start. The primary one first. */
  ips: readonly string[];
  addressChoice: AddressChoice;
  externalIps: string[];
}

/** What each node may have its own way. */
export interface TunnelSettings {
  /** The largest packet between nodes, where the operator knows of a hop that is narrower than the link. */
  pathMtu?: number;
  offloadsChecksums?: boolean;
}

const BACKENDS = ["vxlan", "host-gw", "none"] as const;
const NODE_PREFIX_LENGTHS = { 4: 24, 6: 64 };
const PRIVATE_IPV6 = readCidr("", "fc00::/7");

export function readNetworkConfig(flags: NodeFlags): NetworkConfig {
  const clusterCidrs = readRanges(flags, "cluster-cidr", "10.42.0.0/16");
  const serviceCidrs = readRanges(flags, "service-cidr", "10.43.0.0/16");
  if (clusterCidrs.some(({ ip, prefixLength }) => prefixLength > NODE_PREFIX_LENGTHS[ip.family])) {
    throw badRanges("--cluster-cidr", clusterCidrs, "give /24 or larger for IPv4, and /64 or larger for IPv6");
  }
  if (serviceCidrs.some(({ ip, prefixLength }) => bitsOf(ip) - prefixLength < 4)) {
    throw badRanges("--service-cidr", serviceCidrs, "give a range of 16 addresses or more");
  }
  const shared = clusterCidrs.find((pods) => serviceCidrs.some((services) => cidrsOverlap(pods, services)));
  if (shared !== undefined) {
    throw badRanges("--service-cidr", serviceCidrs, `choose a range apart from the pods' ${formatCidr(shared)}`);
  }
  const [serviceCidr] = serviceCidrs;
  const clusterDns = flags.one("cluster-dns", readIp) ?? formatIp(addressAt(serviceCidr, 10n));
  if (!holdsAddress(serviceCidr, clusterDns) || clusterDns === formatIp(addressAt(serviceCidr, 1n))) {
    throw badValue("--cluster-dns", clusterDns, `give an address in ${formatCidr(serviceCidr)} other than the first`);
  }
  const backend = flags.one("flannel-backend", readBackend) ?? "vxlan";
  const tunnelsToExternalIps = flags.isOn("flannel-external-ip");
  if (tunnelsToExternalIps && backend !== "vxlan") {
    throw new OperatorError(`--flannel-external-ip has no effect with --flannel-backend ${backend}`, {
      fix: "leave it out, or use vxlan",
    });
  }
  return {
    clusterCidrs,
    serviceCidrs,
    clusterDns,
    clusterDomain: flags.one("cluster-domain", readDnsName) ?? "cluster.local",
    backend,
    tunnelsToExternalIps,
    masqueradesIpv6:
      flags.one("flannel-ipv6-masq", readSwitch) ?? clusterCidrs.some((range) => cidrsOverlap(range, PRIVATE_IPV6)),
  };
}

export function readTunnelSettings(flags: NodeFlags): TunnelSettings {
  return { pathMtu: flags.one("flannel-mtu", readPathMtu), offloadsChecksums: flags.isOn("flannel-offload") };
}

function readPathMtu(flag: string, text: string): number {
  if (/^\d{3,5}$/.test(text) && Number(text) >= 576 && Number(text) <= 65_535) return Number(text);
  throw badValue(flag, text, 'give a size from 576 to 65535 bytes; "proa check-config" finds the one that passes');
}

/** Where no pod runs, the host needs no address, and no range can get in the way of its networks. */
export function readNodeAddresses(
  flags: NodeFlags,
  network: NetworkConfig,
  { links, runsPods }: { links: readonly HostLink[]; runsPods: boolean },
): NodeAddresses {
  const link = flags.one("flannel-iface", (_flag, text) => text);
  const addressChoice = {
    given: readOneOfEachFamily(flags, "node-ip"),
    link,
    families: network.clusterCidrs.map(({ ip }) => ip.family),
  };
  const [primary] = addressChoice.given;
  const isOnLink = (ip: string): boolean => links.some((it) => it.name === link && addressesOn(it).includes(ip));
  if (link !== undefined && primary !== undefined && !isOnLink(primary)) {
    throw new OperatorError(`--node-ip ${primary} is not an address of --flannel-iface ${link}`, {
      fix: "give one of them: nodes reach each other at their own addresses",
    });
  }
  const found = chooseAddresses(addressChoice, links);
  const hasPrimary = addressChoice.given.length > 0 || found.some((address) => familyIn(address) === 4);
  if (!hasPrimary && (runsPods || link !== undefined)) {
    const where = link === undefined ? "no network link has an IPv4 one" : `${link} is absent, down or has no IPv4 one`;
    throw new OperatorError(`cannot find this host's address: ${where}`, {
      fix: "connect it to a network, or give an address with --node-ip",
    });
  }
  if (runsPods) checkApart(network, links, found);
  const externalIps = readOneOfEachFamily(flags, "node-external-ip");
  return { ips: hasPrimary ? found : ["127.0.0.1"], addressChoice, externalIps };
}

/** Each range of the cluster's that shares addresses with a network of this host, beside that network. */
export function overlapsWithHost({ clusterCidrs, serviceCidrs }: NetworkConfig, links: readonly HostLink[]) {
  const ranges = [
    ...clusterCidrs.map((range) => ({ flag: "--cluster-cidr", range })),
    ...serviceCidrs.map((range) => ({ flag: "--service-cidr", range })),
  ];
  return links.flatMap(({ name, addresses }) =>
    addresses.flatMap((text) => {
      const own = parseCidr(text);
      return ranges.flatMap((it) => (own && cidrsOverlap(it.range, own) ? { ...it, link: name, own } : []));
    }),
  );
}

// A host network that only encloses a range, as 10.0.0.0/8 does, may well have no machine in it.
function checkApart(network: NetworkConfig, links: readonly HostLink[], nodeIps: readonly string[]): void {
  const given = { name: "--node-ip", addresses: nodeIps.map((ip) => `${ip}/${bitsOf({ family: familyIn(ip) })}`) };
  const overlaps = overlapsWithHost(network, [...links, given]);
  const clash = overlaps.find(({ range, own }) => holdsAddress(range, formatIp(own.ip)));
  if (clash === undefined) return;
  const { flag, range, link, own } = clash;
  throw new OperatorError(`${flag} ${formatCidr(range)} overlaps this host's network: ${link} has ${formatCidr(own)}`, {
    fix: "give the server a range that your networks do not use, or move this host to another network",
  });
}

function readRanges(flags: NodeFlags, name: "cluster-cidr" | "service-cidr", usual: string): [Cidr, ...Cidr[]] {
  const [first = readCidr("", usual), ...rest] = flags.all(name, readCidr);
  if (first.ip.family === 4 && rest.length <= 1 && rest.every(({ ip }) => ip.family === 6)) return [first, ...rest];
  throw badRanges(`--${name}`, [first, ...rest], "give one IPv4 range, and at most one IPv6 range after it");
}

function readOneOfEachFamily(flags: NodeFlags, name: "node-ip" | "node-external-ip"): string[] {
  const addresses = flags.all(name, readIp);
  if (new Set(addresses.map(familyIn)).size === addresses.length) return addresses;
  throw badValue(`--${name}`, addresses.join(), "give at most one IPv4 and one IPv6 address");
}

export function readBackend(flag: string, text: string): NetworkConfig["backend"] {
  const backend = BACKENDS.find((known) => known === text);
  if (backend !== undefined) return backend;
  const fix =
    "give vxlan or host-gw, neither of which encrypts, or give none and install a CNI that does what you need";
  throw badValue(flag, text, fix);
}

function badRanges(flag: string, ranges: readonly Cidr[], fix: string): OperatorError {
  return badValue(flag, ranges.map(formatCidr).join(), fix);
}
