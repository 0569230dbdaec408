import { join } from "node:path";
import type { Taint } from "../api/generated/core-v1.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { addressAt, bitsOf, type Cidr, cidrContains, cidrsOverlap, formatCidr, formatIp, parseIp } from "../net/ip.ts";
import type { Flags } from "./flags.ts";
import { type KubeletSettings, readKubeletArguments } from "./kubelet-arguments.ts";
import type { NodeFlag } from "./node-flags.ts";
import { badValue, readCidr, readDnsName, readIp, readLabel, readPath, readTaint } from "./values.ts";

/** What a server and an agent have in common. */
export interface NodeConfig {
  dataDirectory: string;
  debug: boolean;
  clusterCidr: Cidr;
  /** One range, or one of each family. */
  serviceCidrs: Cidr[];
  clusterDns: string;
  clusterDomain: string;
  node: {
    name: string;
    ip: string;
    labels: Record<string, string>;
    taints: Taint[];
    resolvConf: string | undefined;
    containerRuntimeEndpoint: string | undefined;
    containerd: ContainerdSettings;
    kubelet: KubeletSettings;
  };
}

/** For proa's own containerd. Each is unset unless it was given. */
export interface ContainerdSettings {
  defaultRuntime?: string;
  registriesFile?: string;
  disableDefaultEndpoint?: boolean;
}

/** What the defaults depend on. */
export interface HostFacts {
  isRoot: boolean;
  home: string;
  hostname: string;
  address: string | undefined;
}

export const DNS_PART_NAMES = ["dns", "coredns"];
const NODE_PREFIX_LENGTH = 24;

type NodeFlags = Pick<Flags<NodeFlag>, "one" | "all" | "texts" | "isOn">;

export function resolveNodeConfig(flags: NodeFlags, host: HostFacts, { runsPods }: { runsPods: boolean }): NodeConfig {
  const ip = flags.one("node-ip", readIp) ?? host.address ?? (runsPods ? refuseMissingAddress() : "127.0.0.1");
  const containerRuntimeEndpoint = flags.one("container-runtime-endpoint", (_flag, text) => text);
  return {
    dataDirectory: flags.one("data-dir", readPath) ?? (host.isRoot ? "/var/lib/proa" : join(host.home, ".proa")),
    debug: flags.isOn("debug"),
    ...readNetworks(flags, runsPods ? ip : undefined),
    node: {
      name:
        flags.one("node-name", readNodeName) ?? readNodeName("--node-name, by default the host's name,", host.hostname),
      ip,
      labels: Object.fromEntries(flags.all("node-label", readLabel)),
      taints: flags.all("node-taint", readTaint),
      resolvConf: flags.one("resolv-conf", readPath),
      containerRuntimeEndpoint,
      containerd: readContainerdSettings(flags, { isOurs: containerRuntimeEndpoint === undefined }),
      kubelet: readKubeletArguments(flags.texts("kubelet-arg")),
    },
  };
}

function readContainerdSettings(flags: NodeFlags, { isOurs }: { isOurs: boolean }): ContainerdSettings {
  const names = ["default-runtime", "private-registry", "disable-default-registry-endpoint"] as const;
  const given = names.find((name) => flags.texts(name).length > 0);
  if (!isOurs && given !== undefined) {
    throw new OperatorError(`--${given} has no effect with --container-runtime-endpoint`, {
      fix: "leave it out, and set it in that runtime's own configuration",
    });
  }
  return {
    defaultRuntime: flags.one("default-runtime", readDnsName),
    registriesFile: flags.one("private-registry", readPath),
    disableDefaultEndpoint: flags.isOn("disable-default-registry-endpoint"),
  };
}

/** `nodeIp` is undefined where no pod runs, and so no range can get in the way of the host's network. */
function readNetworks(flags: NodeFlags, nodeIp: string | undefined) {
  const [clusterCidr = readCidr("", "10.42.0.0/16"), ...morePodRanges] = flags.all("cluster-cidr", readCidr);
  const [serviceCidr = readCidr("", "10.43.0.0/16"), ...moreServiceRanges] = flags.all("service-cidr", readCidr);
  const serviceCidrs = [serviceCidr, ...moreServiceRanges];
  const refuse = (flag: string, ranges: Cidr[], fix: string): never => {
    throw badValue(flag, ranges.map(formatCidr).join(","), fix);
  };
  if (morePodRanges.length > 0 || clusterCidr.ip.family !== 4 || clusterCidr.prefixLength > NODE_PREFIX_LENGTH) {
    refuse(
      "--cluster-cidr",
      [clusterCidr, ...morePodRanges],
      "give one IPv4 range of /24 or larger: IPv6 pods are not supported",
    );
  }
  if (new Set(serviceCidrs.map(({ ip }) => ip.family)).size < serviceCidrs.length || serviceCidr.ip.family !== 4) {
    refuse("--service-cidr", serviceCidrs, "give one IPv4 range, and at most one IPv6 range after it");
  }
  if (serviceCidrs.some(({ ip, prefixLength }) => bitsOf(ip) - prefixLength < 4)) {
    refuse("--service-cidr", serviceCidrs, "give a range of 16 addresses or more");
  }
  if (cidrsOverlap(clusterCidr, serviceCidr))
    refuse("--service-cidr", serviceCidrs, `choose a range apart from the pods' ${formatCidr(clusterCidr)}`);
  for (const [flag, cidr] of [
    ["--cluster-cidr", clusterCidr],
    ["--service-cidr", serviceCidr],
  ] as const) {
    if (nodeIp !== undefined && holds(cidr, nodeIp))
      refuse(flag, [cidr], `this node's address ${nodeIp} is inside it: choose a range that your network does not use`);
  }
  const clusterDns = flags.one("cluster-dns", readIp) ?? formatIp(addressAt(serviceCidr, 10n));
  if (!holds(serviceCidr, clusterDns) || clusterDns === formatIp(addressAt(serviceCidr, 1n))) {
    throw badValue("--cluster-dns", clusterDns, `give an address in ${formatCidr(serviceCidr)} other than the first`);
  }
  return {
    clusterCidr,
    serviceCidrs,
    clusterDns,
    clusterDomain: flags.one("cluster-domain", readDnsName) ?? "cluster.local",
  };
}

function holds(cidr: Cidr, address: string): boolean {
  const ip = parseIp(address);
  return ip !== undefined && cidrContains(cidr, ip);
}

function readNodeName(flag: string, text: string): string {
  return readDnsName(flag, text.trim().toLowerCase());
}

function refuseMissingAddress(): never {
  throw new OperatorError("cannot find this host's address: no network link has an IPv4 one", {
    fix: "connect it to a network, or give an address with --node-ip",
  });
}
