import type { Taint } from "../api/generated/core-v1.ts";
import type { User } from "../api/user.ts";
import type { Client } from "../client/client.ts";
import type { KubeletSettings } from "../config/kubelet-arguments.ts";
import type { ContainerdSettings, NodeConfig } from "../config/node-config.ts";
import { formatCidr } from "../net/ip.ts";

export interface AgentConfig {
  /** proa's data directory. The agent keeps its own files under `agent` in it. */
  dataDirectory: string;
  nodeName: string;
  nodeIp: string;
  nodeLabels: Readonly<Record<string, string>>;
  /** Set when the Node is first registered. */
  nodeTaints: readonly Taint[];
  /** The range of all pods' addresses, on every node. */
  clusterCidr: string;
  serviceCidrs: string[];
  /** The address that pods send DNS queries to. */
  clusterDns: string;
  clusterDomain: string;
  /** The resolver file for names outside the cluster. By default, the host's. */
  resolvConf?: string;
  /** A CRI runtime that is already running. By default the agent starts a containerd of its own. */
  containerRuntimeEndpoint?: string;
  containerd: ContainerdSettings;
  kubelet: KubeletSettings;
  disableKubeProxy: boolean;
  disableDns: boolean;
}

export function agentConfigOf(config: NodeConfig & { disabled: { proxy: boolean; dns: boolean } }): AgentConfig {
  const { dataDirectory, clusterCidr, clusterDns, clusterDomain, disabled } = config;
  const { name, ip, labels, taints, ...settings } = config.node;
  return {
    ...settings,
    dataDirectory,
    nodeName: name,
    nodeIp: ip,
    nodeLabels: labels,
    nodeTaints: taints,
    clusterCidr: formatCidr(clusterCidr),
    serviceCidrs: config.serviceCidrs.map(formatCidr),
    clusterDns,
    clusterDomain,
    disableKubeProxy: disabled.proxy,
    disableDns: disabled.dns,
  };
}

/** What the agent gets once the API server is up. Until then it prepares the host and the runtime. */
export interface ClusterAccess {
  clientFor: (user: User) => Client;
  /** For the kubelet's port, in PEM. `clientCa` signs the certificates of those who may call it. */
  tls: { cert: string; key: string; clientCa: string };
}
