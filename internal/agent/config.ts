import type { Taint } from "../api/generated/core-v1.ts";
import type { Client } from "../client/client.ts";
import type { KubeletSettings } from "../config/kubelet-arguments.ts";
import type { NetworkConfig, NodeAddresses, TunnelSettings } from "../config/network-config.ts";
import type { ContainerdSettings, DisabledNodeParts, NodeConfig } from "../config/node-config.ts";
import type { ServerTls } from "../net/tls-server.ts";

export interface AgentConfig extends NetworkConfig, NodeAddresses, TunnelSettings {
  /** proa's data directory. The agent keeps its own files under `agent` in it. */
  dataDirectory: string;
  nodeName: string;
  nodeLabels: Readonly<Record<string, string>>;
  /** Set when the Node is first registered. */
  nodeTaints: readonly Taint[];
  dnsNames?: NodeConfig["node"]["dnsNames"];
  needsSeLinux?: boolean;
  /** The resolver file for names outside the cluster. By default, the host's. */
  resolvConf?: string;
  /** In lower case, with no final dot. */
  droppedSearchDomains?: readonly string[];
  /** A CRI runtime that is already running. By default the agent starts a containerd of its own. */
  containerRuntimeEndpoint?: string;
  containerd: ContainerdSettings;
  kubelet: KubeletSettings;
  disabled: DisabledNodeParts;
}

export function agentConfigOf({ node, ...shared }: NodeConfig & { disabled: DisabledNodeParts }): AgentConfig {
  const { name, labels, taints, ...settings } = node;
  return { ...shared, ...settings, nodeName: name, nodeLabels: labels, nodeTaints: taints };
}

/** What the agent gets once the API server is up. Until then it prepares the host and the runtime. */
export interface ClusterAccess {
  kubelet: Client;
  network: Client;
  /** Set where `network` may have no more rights than upstream's proxy. */
  isForeign?: boolean;
  /** For the kubelet's port. */
  tls: ServerTls & {
    /** Calls back with the present certificate, and with each that renews it. */
    follow?(use: (current: Omit<ServerTls, "clientCa">) => void): void;
  };
}
