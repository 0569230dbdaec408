import { own } from "../api/json.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { formatCidr } from "../net/ip.ts";
import { Flags, type FlagValues } from "./flags.ts";
import {
  type DisabledNodeParts,
  DNS_PART_NAMES,
  type HostFacts,
  type NodeConfig,
  refuseProxyArguments,
  resolveNodeConfig,
} from "./node-config.ts";
import type { AgentFlag } from "./node-flags.ts";
import { readSecretSource, type SecretSource } from "./secret-source.ts";
import { badValue, readIp, readNamedValues, readPath, readServerUrl } from "./values.ts";

export interface AgentCommandConfig extends NodeConfig {
  access: JoinAccess | KubeconfigAccess;
  offlineRestart: boolean;
  disabled: DisabledNodeParts;
}

export interface JoinAccess {
  /** Such as `https://192.168.1.10:6443`. */
  server: string;
  /** A node that has joined needs none. */
  token: SecretSource | undefined;
}

export interface KubeconfigAccess {
  kubeconfig: string;
  /** The proxy and DNS read EndpointSlices, which a node's own credentials may not. */
  proxyKubeconfig: string | undefined;
}

/** What a server tells the nodes that join it. */
export interface ClusterSettings {
  flags: Record<string, string[]>;
  disabled: DisabledNodeParts;
}

export const CLUSTER_FLAGS = [
  "cluster-cidr",
  "service-cidr",
  "cluster-dns",
  "cluster-domain",
  "flannel-backend",
  "flannel-external-ip",
  "flannel-ipv6-masq",
] as const satisfies AgentFlag[];

export function clusterSettingsOf(config: NodeConfig & { disabled: DisabledNodeParts }): ClusterSettings {
  const { proxy, dns, policy, ingress } = config.disabled;
  const flags: Record<(typeof CLUSTER_FLAGS)[number], string[]> = {
    "cluster-cidr": config.clusterCidrs.map(formatCidr),
    "service-cidr": config.serviceCidrs.map(formatCidr),
    "cluster-dns": [config.clusterDns],
    "cluster-domain": [config.clusterDomain],
    "flannel-backend": [config.backend],
    "flannel-external-ip": [String(config.tunnelsToExternalIps)],
    "flannel-ipv6-masq": [String(config.masqueradesIpv6)],
  };
  return { flags, disabled: { proxy, dns, policy, ingress } };
}

/**
 * Checks the flags of `proa agent` and fills in the defaults. An agent that joins does so twice: to learn how to reach
 * its server, and then with that server's settings.
 */
export function resolveAgentConfig(
  values: FlagValues<AgentFlag>,
  host: HostFacts,
  cluster?: ClusterSettings,
): AgentCommandConfig {
  const given = new Flags(values);
  const access = readAccess(given);
  given.one("bind-address", (flag, text) => {
    if (["0.0.0.0", "::"].includes(readIp(flag, text))) return;
    throw badValue(flag, text, "leave it out, and close port 10250 with a firewall: the kubelet takes every address");
  });
  const told = CLUSTER_FLAGS.map((name) => [name, own(cluster?.flags, name) ?? values[name]]);
  const flags = new Flags<AgentFlag>({ ...values, ...Object.fromEntries(told) });
  const parts = flags.all("disable", (flag, text) => {
    if (!DNS_PART_NAMES.includes(text)) throw badValue(flag, text, "an agent can leave out only dns this way");
  });
  // The rights that upstream gives a proxy do not reach what policies and the ingress need.
  const disabled = cluster?.disabled ?? { proxy: false, dns: parts.length > 0, policy: true, ingress: true };
  return {
    ...resolveNodeConfig(flags, host, { runsPods: cluster !== undefined || "kubeconfig" in access }),
    access,
    offlineRestart: flags.isOn("offline-restart"),
    disabled: { ...disabled, proxy: disabled.proxy || flags.isOn("disable-kube-proxy") },
  };
}

function readAccess(flags: Flags<AgentFlag>): JoinAccess | KubeconfigAccess {
  const refuseAny = (names: readonly AgentFlag[], other: string, fix: string): void => {
    const name = names.find((it) => flags.texts(it).length > 0);
    if (name !== undefined) throw new OperatorError(`--${name} has no effect with ${other}`, { fix });
  };
  const server = flags.one("server", readServerUrl);
  if (server !== undefined) {
    refuseAny([...CLUSTER_FLAGS, "disable"], "--server", "set it on the server, which tells its nodes");
    refuseAny(["kubeconfig"], "--server", "leave it out: a node gets its credentials by joining");
    refuseProxyArguments(flags);
    return { server, token: readSecretSource(flags, "token", "token-file") };
  }
  const kubeconfig = flags.one("kubeconfig", readPath);
  if (kubeconfig === undefined) {
    throw new OperatorError("an agent needs a server to work for", {
      fix: "join one with --server https://HOST:6443 --token TOKEN, or name any API server with --kubeconfig FILE",
    });
  }
  refuseAny(["token", "token-file"], "--kubeconfig", "leave it out, or join with --server");
  const path = readNamedValues("--kube-proxy-arg", flags.texts("kube-proxy-arg"), ["kubeconfig"])("kubeconfig").at(-1);
  return { kubeconfig, proxyKubeconfig: path && readPath("--kube-proxy-arg kubeconfig", path) };
}
