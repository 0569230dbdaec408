import { join } from "node:path";
import type { Taint } from "../api/generated/core-v1.ts";
import { OperatorError } from "../errors/operator-error.ts";
import type { LogSettings } from "../log/open.ts";
import type { HostLink } from "../net/host-links.ts";
import { type KubeletSettings, readKubeletArguments } from "./kubelet-arguments.ts";
import { readLogSettings } from "./log-config.ts";
import {
  type NetworkConfig,
  type NodeAddresses,
  type NodeFlags,
  readNetworkConfig,
  readNodeAddresses,
  readTunnelSettings,
  type TunnelSettings,
} from "./network-config.ts";
import { badValue, readDnsName, readLabel, readPath, readTaint, splitPair } from "./values.ts";

/** What a server and an agent have in common. */
export interface NodeConfig extends NetworkConfig {
  dataDirectory: string;
  debug: boolean;
  logging: LogSettings;
  node: NodeAddresses &
    TunnelSettings & {
      name: string;
      labels: Record<string, string>;
      taints: Taint[];
      /** For the Node's status, after its addresses. */
      dnsNames: { type: string; address: string }[];
      needsSeLinux: boolean;
      resolvConf: string | undefined;
      droppedSearchDomains: string[];
      containerRuntimeEndpoint: string | undefined;
      containerd: ContainerdSettings;
      kubelet: KubeletSettings;
    };
}

/** The parts of a node's network that can be left out. */
export type DisabledNodeParts = Record<"proxy" | "dns" | "policy" | "ingress", boolean>;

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
  links: readonly HostLink[];
}

export const DNS_PART_NAMES = ["dns", "coredns"];
export const INGRESS_PART_NAMES = ["ingress", "traefik"];

export function resolveNodeConfig(flags: NodeFlags, host: HostFacts, { runsPods }: { runsPods: boolean }): NodeConfig {
  const network = readNetworkConfig(flags);
  const containerRuntimeEndpoint = flags.one("container-runtime-endpoint", (_flag, text) => text);
  const protection = flags.isOn("protect-kernel-defaults") ? ["protect-kernel-defaults=true"] : [];
  const kubelet = readKubeletArguments([...flags.texts("kubelet-arg"), ...protection]);
  return {
    dataDirectory: flags.one("data-dir", readPath) ?? defaultDataDirectory(host),
    debug: flags.isOn("debug"),
    logging: readLogSettings(flags),
    ...network,
    node: {
      name:
        flags.one("node-name", readNodeName) ?? readNodeName("--node-name, by default the host's name,", host.hostname),
      ...readNodeAddresses(flags, network, { links: host.links, runsPods }),
      ...readTunnelSettings(flags),
      labels: Object.fromEntries(flags.all("node-label", readLabel)),
      taints: flags.all("node-taint", readTaint),
      dnsNames: readDnsNames(flags, kubelet),
      needsSeLinux: flags.isOn("selinux"),
      resolvConf: flags.one("resolv-conf", readPath),
      droppedSearchDomains: flags.all("drop-search-domain", readSearchDomain),
      containerRuntimeEndpoint,
      containerd: readContainerdSettings(flags, { isOurs: containerRuntimeEndpoint === undefined }),
      kubelet,
    },
  };
}

export function defaultDataDirectory({ isRoot, home }: HostFacts): string {
  return isRoot ? "/var/lib/proa" : join(home, ".proa");
}

export function defaultKubeconfig({ isRoot, home }: HostFacts): string {
  return isRoot ? "/etc/proa/proa.yaml" : join(home, ".kube/proa.yaml");
}

export function refuseProxyArguments(flags: NodeFlags): void {
  const [text] = flags.texts("kube-proxy-arg");
  if (text === undefined) return;
  throw new OperatorError(`--kube-proxy-arg ${splitPair(text)[0]} is not supported`, {
    fix: "leave it out; or give --disable-kube-proxy, and run upstream's kube-proxy with it",
  });
}

function readDnsNames(flags: NodeFlags, { cloudProvider }: KubeletSettings): NodeConfig["node"]["dnsNames"] {
  const names = [
    ...flags.all("node-internal-dns", readNodeName).map((address) => ({ type: "InternalDNS", address })),
    ...flags.all("node-external-dns", readNodeName).map((address) => ({ type: "ExternalDNS", address })),
  ];
  if (names.length === 0 || cloudProvider === undefined) return names;
  throw new OperatorError("--node-internal-dns and --node-external-dns have no effect with cloud-provider=external", {
    fix: "leave them out: the cloud controller sets the node's addresses",
  });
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

// Routers hand out names that Kubernetes would not take, as with an underscore.
function readSearchDomain(flag: string, text: string): string {
  if (/^[^\s.]\S*$/.test(text)) return text.toLowerCase().replace(/\.$/, "");
  throw badValue(flag, text, "give one domain from the search line of /etc/resolv.conf");
}

function readNodeName(flag: string, text: string): string {
  return readDnsName(flag, text.trim().toLowerCase());
}
