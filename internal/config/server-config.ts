import { join, resolve } from "node:path";
import type { Taint } from "../api/generated/core-v1.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { addressAt, bitsOf, type Cidr, cidrContains, cidrsOverlap, formatCidr, formatIp, parseIp } from "../net/ip.ts";
import { type ApiServerArguments, readApiServerArguments } from "./apiserver-arguments.ts";
import { type ControllerArguments, readControllerArguments } from "./controller-arguments.ts";
import { readSchedulerArguments, type SchedulerArguments } from "./scheduler-arguments.ts";
import type { FlagValues, ServerFlag } from "./server-flags.ts";
import {
  badValue,
  readCidr,
  readDnsName,
  readFileMode,
  readIp,
  readLabel,
  readPort,
  readPortRange,
  readSwitch,
  readTaint,
  splitList,
} from "./values.ts";

export interface ServerConfig {
  dataDirectory: string;
  debug: boolean;
  listen: { address: string; port: number };
  advertise: { address: string; port: number };
  tlsNames: string[];
  kubeconfig: { path: string; mode: number };
  clusterCidr: Cidr;
  /** One range, or one of each family. */
  serviceCidrs: Cidr[];
  nodePortRange: { first: number; last: number };
  clusterDns: string;
  clusterDomain: string;
  node: {
    name: string;
    ip: string;
    labels: Record<string, string>;
    taints: Taint[];
    resolvConf: string | undefined;
    containerRuntimeEndpoint: string | undefined;
  };
  apiServer: ApiServerArguments;
  controllers: ControllerArguments;
  scheduler: SchedulerArguments;
  /** Set when this server has no API server: the kubeconfig of the one that it works for. */
  remoteKubeconfig: string | undefined;
  disabled: { agent: boolean; scheduler: boolean; controllers: boolean; proxy: boolean; dns: boolean };
}

/** What the defaults depend on. */
export interface HostFacts {
  isRoot: boolean;
  home: string;
  hostname: string;
  address: string | undefined;
}

const DNS_NAMES = ["dns", "coredns"];
const NODE_PREFIX_LENGTH = 24;

/** Checks the flags of `proa server` and fills in the defaults. Throws an `OperatorError` for the first that is wrong. */
export function resolveServerConfig(values: FlagValues, host: HostFacts): ServerConfig {
  const flags = new Flags(values);
  const disabled = readDisabled(flags);
  const controllers = readControllerArguments(values["kube-controller-manager-arg"] ?? []);
  const remoteKubeconfig = flags.isOn("disable-apiserver")
    ? readRemoteKubeconfig(flags, values, disabled)
    : refuseRemoteSettings(flags, controllers);
  const bindAddress = flags.one("bind-address", readIp) ?? "0.0.0.0";
  const nodeIp =
    flags.one("node-ip", readIp) ?? host.address ?? (disabled.agent ? "127.0.0.1" : refuseMissingAddress());
  const port = flags.one("https-listen-port", readPort) ?? 6443;
  const boundTo = parseIp(bindAddress)?.value === 0n ? undefined : bindAddress;
  return {
    dataDirectory: flags.one("data-dir", readPath) ?? (host.isRoot ? "/var/lib/proa" : join(host.home, ".proa")),
    debug: flags.isOn("debug"),
    listen: { address: bindAddress, port },
    advertise: {
      address:
        flags.one("advertise-address", readIp) ?? (boundTo === undefined || isLoopback(boundTo) ? nodeIp : boundTo),
      port: flags.one("advertise-port", readPort) ?? port,
    },
    tlsNames: flags.all("tls-san", (_flag, text) => text),
    kubeconfig: {
      path:
        flags.one("write-kubeconfig", readPath) ??
        (host.isRoot ? "/etc/proa/proa.yaml" : join(host.home, ".kube/proa.yaml")),
      mode: flags.one("write-kubeconfig-mode", readFileMode) ?? 0o600,
    },
    ...readNetworks(flags, disabled.agent ? undefined : nodeIp),
    node: {
      name:
        flags.one("node-name", readNodeName) ?? readNodeName("--node-name, by default the host's name,", host.hostname),
      ip: nodeIp,
      labels: Object.fromEntries(flags.all("node-label", readLabel)),
      taints: flags.all("node-taint", readTaint),
      resolvConf: flags.one("resolv-conf", readPath),
      containerRuntimeEndpoint: flags.one("container-runtime-endpoint", (_flag, text) => text),
    },
    apiServer: readApiServerArguments(values["kube-apiserver-arg"] ?? []),
    controllers,
    scheduler: readSchedulerArguments(values["kube-scheduler-arg"] ?? []),
    remoteKubeconfig,
    disabled,
  };
}

function isLoopback(address: string): boolean {
  return address === "::1" || address.startsWith("127.");
}

type Read<T> = (flag: string, text: string) => T;

class Flags {
  readonly #values: FlagValues;

  constructor(values: FlagValues) {
    this.#values = values;
  }

  /** The last one given holds. */
  one<T>(name: ServerFlag, read: Read<T>): T | undefined {
    const text = this.#values[name]?.at(-1);
    return text === undefined ? undefined : read(`--${name}`, text);
  }

  all<T>(name: ServerFlag, read: Read<T>): T[] {
    return splitList(this.#values[name] ?? []).map((text) => read(`--${name}`, text));
  }

  isOn(name: ServerFlag): boolean {
    return this.one(name, readSwitch) ?? false;
  }
}

function readDisabled(flags: Flags): ServerConfig["disabled"] {
  const parts = flags.all("disable", (flag, text) => {
    if (DNS_NAMES.includes(text)) return text;
    throw badValue(flag, text, "the only part that can be left out this way is dns");
  });
  return {
    agent: flags.one("disable-agent", readSwitch) ?? flags.isOn("disable-apiserver"),
    scheduler: flags.isOn("disable-scheduler"),
    controllers: flags.isOn("disable-controller-manager"),
    proxy: flags.isOn("disable-kube-proxy"),
    dns: parts.length > 0,
  };
}

const FLAGS_WITHOUT_API_SERVER: readonly string[] = [
  "cluster-cidr",
  "debug",
  "disable-agent",
  "disable-apiserver",
  "disable-controller-manager",
  "disable-scheduler",
  "kube-controller-manager-arg",
  "kube-scheduler-arg",
  "kubeconfig",
  "node-name",
  "service-cidr",
] satisfies ServerFlag[];

function readRemoteKubeconfig(flags: Flags, values: FlagValues, disabled: ServerConfig["disabled"]): string {
  const refuse = (problem: string, fix: string): never => {
    throw new OperatorError(`--disable-apiserver ${problem}`, { fix });
  };
  if (!disabled.agent) refuse("cannot run an agent", "leave out --disable-agent=false");
  if (disabled.scheduler && disabled.controllers) {
    refuse("leaves nothing to run", "leave out --disable-scheduler or --disable-controller-manager");
  }
  for (const [name, given] of Object.entries(values)) {
    if (given.length === 0 || FLAGS_WITHOUT_API_SERVER.includes(name)) continue;
    refuse(`has no use for --${name}`, "leave it and its variable out: this server has no store, API server or agent");
  }
  return (
    flags.one("kubeconfig", readPath) ?? refuse("needs an API server to work for", "name one with --kubeconfig FILE")
  );
}

function refuseRemoteSettings(flags: Flags, { serviceAccountKeyFile }: ControllerArguments): undefined {
  if (flags.one("kubeconfig", readPath) !== undefined) {
    throw new OperatorError("--kubeconfig needs --disable-apiserver", {
      fix: "add that, or use --write-kubeconfig to say where the admin's kubeconfig goes",
    });
  }
  if (serviceAccountKeyFile === undefined) return;
  throw new OperatorError("--kube-controller-manager-arg service-account-private-key-file needs --disable-apiserver", {
    fix: "leave it out: the controllers sign with the key of this server's own API server",
  });
}

/** `nodeIp` is undefined where no pod runs, and so no range can get in the way of the host's network. */
function readNetworks(flags: Flags, nodeIp: string | undefined) {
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
    nodePortRange: flags.one("service-node-port-range", readPortRange) ?? { first: 30_000, last: 32_767 },
    clusterDomain: flags.one("cluster-domain", readDnsName) ?? "cluster.local",
  };
}

function holds(cidr: Cidr, address: string): boolean {
  const ip = parseIp(address);
  return ip !== undefined && cidrContains(cidr, ip);
}

function readPath(flag: string, text: string): string {
  if (text === "") throw badValue(flag, text, "give a path");
  return resolve(text);
}

function readNodeName(flag: string, text: string): string {
  return readDnsName(flag, text.trim().toLowerCase());
}

function refuseMissingAddress(): never {
  throw new OperatorError("cannot find this host's address: no network link has an IPv4 one", {
    fix: "connect it to a network, or give an address with --node-ip",
  });
}
