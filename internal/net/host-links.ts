import { networkInterfaces } from "node:os";
import { readKernelFile } from "../files/kernel-files.ts";
import { formatIp } from "./ip.ts";

/** A link by which other machines may reach this one. */
export interface HostLink {
  name: string;
  /** Each with its prefix length, as in `192.168.1.10/24`. */
  addresses: string[];
}

// Bridges and tunnels that containers sit behind.
const INNER_LINK = /^(?:cni|proa-|flannel|docker|veth|br-|virbr|cali|cilium|lxc|tunl|vxlan|kube-)/;
// Temporary, failed, deprecated and tentative addresses.
const PASSING_FLAGS = 0x01 | 0x08 | 0x20 | 0x40;
const ETHERNET_MTU = 1500;

/** Those with a default route first, the best foremost. */
export function readHostLinks(): HostLink[] {
  const all = networkInterfaces();
  const lasting = lastingIpv6Addresses(readKernelFile("/proc/net/if_inet6"));
  const names = [...defaultRouteLinks(readRouteTable()), ...Object.keys(all).filter((name) => !INNER_LINK.test(name))];
  return [...new Set(names)].map((name) => ({
    name,
    addresses: (all[name] ?? []).flatMap(({ family, internal, address, cidr }) => {
      const isUsable = family === "IPv4" ? !address.startsWith("169.254.") : lasting.includes(address);
      return isUsable && !internal && cidr !== null ? cidr : [];
    }),
  }));
}

export function addressesOn({ addresses }: HostLink): string[] {
  return addresses.map((text) => text.slice(0, text.indexOf("/")));
}

export function readMtu(link: string): number {
  // An address with a label shows as a link of its own, such as `eth0:1`.
  return Number(readKernelFile(`/sys/class/net/${link.split(":")[0]}/mtu`)) || ETHERNET_MTU;
}

export function readRouteTable(): string {
  return readKernelFile("/proc/net/route");
}

/** The link of the narrowest route to an IPv4 address. `table` is /proc/net/route, whose numbers are little-endian. */
export function linkToward(address: string, table: string): string | undefined {
  const target = Buffer.from(address.split(".").map(Number)).readUInt32LE();
  const routes = table.split("\n").flatMap((line) => {
    const [link, destination, , , , , metric, mask] = line.split("\t");
    const [network, bits] = [Number(`0x${destination}`), Number(`0x${mask}`)];
    return (target & bits) >>> 0 === network ? { link, bits, metric: Number(metric) } : [];
  });
  return routes.sort((a, b) => b.bits - a.bits || a.metric - b.metric)[0]?.link;
}

function defaultRouteLinks(table: string): string[] {
  const rows = table.split("\n").map((line) => line.split("\t"));
  const defaults = rows.filter(([, destination, , , , , , mask]) => destination === "00000000" && mask === "00000000");
  return defaults.sort((a, b) => Number(a[6]) - Number(b[6])).map(([link = ""]) => link);
}

function lastingIpv6Addresses(table: string): string[] {
  return table.split("\n").flatMap((line) => {
    const [digits, , , scope, flags] = line.split(/\s+/);
    if (scope !== "00" || Number(`0x${flags}`) & PASSING_FLAGS) return [];
    return formatIp({ family: 6, value: BigInt(`0x${digits}`) });
  });
}
