import { ingressAddressesOf, nodeAddressesOf, VXLAN_PORT } from "../../api/built-ins.ts";
import type { Node } from "../../api/generated/core-v1.ts";
import { oldestFirst } from "../../api/object.ts";
import {
  addressAt,
  type Cidr,
  cidrContains,
  cidrsOverlap,
  familyIn,
  formatIp,
  networkText,
  parseCidr,
} from "../../net/ip.ts";
import type { Uplink } from "../../net/uplink.ts";
import type { AgentConfig } from "../config.ts";

export const TUNNEL_LINK = "proa-vxlan";
const VXLAN_ID = 1;
export const VXLAN_OVERHEAD = { 4: 50, 6: 70 };
// The kernel takes IPv6 off a link with less.
const MIN_IPV6_MTU = 1280;

type Settings = Pick<
  AgentConfig,
  "backend" | "clusterCidrs" | "nodeName" | "disabled" | "tunnelsToExternalIps" | "pathMtu"
>;
type Underlay = Pick<Uplink, "address" | "mtu">;

/** What the host should hold for pods to reach other nodes. Every text is safe to hand to `ip`. */
export interface OverlayPlan {
  /** There is none while the node has no peer, so a lone node opens no port. */
  tunnel?: { local: string; mtu: number; mac: string; addresses: string[] };
  /** With `mac`, the gateway is behind the tunnel, at `remote`. */
  routes: { range: string; gateway: string; mac?: string; remote?: string }[];
  ingressAddresses: string[];
  /** Those that need a route of last resort. */
  serviceRanges?: string[];
}

export const TUNNEL_TYPE = `type vxlan id ${VXLAN_ID} dstport ${VXLAN_PORT} nolearning`;

export function podMtu({ backend, clusterCidrs, pathMtu }: Settings, { address, mtu }: Underlay): number {
  const fitting = Math.min(mtu, pathMtu ?? mtu) - (backend === "vxlan" ? VXLAN_OVERHEAD[familyIn(address)] : 0);
  return clusterCidrs.some(({ ip }) => ip.family === 6) ? Math.max(fitting, MIN_IPV6_MTU) : fitting;
}

/** All follows from the Nodes' ranges and addresses, so nodes have nothing else to tell each other. */
export function planOverlay(settings: Settings, underlay: Underlay, nodes: readonly Node[]): OverlayPlan {
  const self = nodes.find(({ metadata }) => metadata.name === settings.nodeName);
  const [own, ...ownRest] = self === undefined ? [] : rangesOf(self, settings);
  if (self === undefined || own === undefined || settings.backend === "none")
    return { routes: [], ingressAddresses: [] };
  const ingressAddresses = settings.disabled.ingress ? [] : ingressAddressesOf(self, settings);

  // A node may register with a range of its own choice, which must not take over an older node's.
  const taken = [own, ...ownRest];
  const routes = nodes.toSorted(oldestFirst).flatMap((node) => {
    const ranges = rangesOf(node, settings).filter((range) => !taken.some((other) => cidrsOverlap(range, other)));
    taken.push(...ranges);
    return routesTo(node, ranges, settings, underlay);
  });
  if (settings.backend !== "vxlan" || routes.length === 0) return { routes, ingressAddresses };
  const addresses = [own, ...ownRest].map(firstAddressOf);
  const tunnel = { local: underlay.address, mtu: podMtu(settings, underlay), mac: macOf(own), addresses };
  return { tunnel, routes, ingressAddresses };
}

/** Where a node's packets for pods may come from. Ours go to the first of each family. */
export function peerAddressesOf(node: Node, settings: Pick<Settings, "tunnelsToExternalIps">): string[] {
  const external = settings.tunnelsToExternalIps ? nodeAddressesOf(node, "ExternalIP") : [];
  return [...external, ...nodeAddressesOf(node, "InternalIP")];
}

function routesTo(node: Node, ranges: Cidr[], settings: Settings, underlay: Underlay): OverlayPlan["routes"] {
  const { backend } = settings;
  const addressOf = (family: number) => peerAddressesOf(node, settings).find((it) => familyIn(it) === family);
  const [first] = ranges;
  return ranges.flatMap((cidr) => {
    const range = networkText(cidr);
    const remote = addressOf(backend === "vxlan" ? familyIn(underlay.address) : cidr.ip.family);
    if (first === undefined || remote === undefined || remote === underlay.address) return [];
    if (backend === "host-gw") return { range, gateway: remote };
    return { range, gateway: firstAddressOf(cidr), mac: macOf(first), remote };
  });
}

function rangesOf({ spec }: Node, { clusterCidrs }: Settings): Cidr[] {
  const ranges = (spec.podCIDRs ?? []).flatMap((text) => parseCidr(text) ?? []);
  const isWithin = (range: Cidr, pods: Cidr) => cidrContains(pods, range.ip) && range.prefixLength >= pods.prefixLength;
  return clusterCidrs.flatMap((pods) => ranges.find((range) => isWithin(range, pods)) ?? []);
}

function firstAddressOf(range: Cidr): string {
  return formatIp(addressAt(range, 0n));
}

function macOf(range: Cidr): string {
  const digits = BigInt.asUintN(32, addressAt(range, 0n).value).toString(16).padStart(8, "0");
  return `0e:70${digits.replace(/../g, ":$&")}`;
}
