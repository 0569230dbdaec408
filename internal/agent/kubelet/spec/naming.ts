import type { Pod } from "../../../api/generated/core-v1.ts";
import { readTextIfPresent } from "../../../files/read.ts";
import type { DNSConfig } from "../../../grpc/generated/cri.ts";
import type { AgentConfig } from "../../config.ts";
import { HOST_RESOLV_CONF, parseResolvConf, searchesKept } from "../../dns/resolv-conf.ts";

type ClusterNames = Pick<AgentConfig, "clusterDns" | "clusterDomain">;
type HostDnsSettings = Pick<AgentConfig, "resolvConf" | "droppedSearchDomains" | "clusterDns" | "disabled">;

const MAX_LABEL_LENGTH = 63;
const MAX_HOSTNAME_LENGTH = 64;
const MAX_SERVERS = 3;
const MAX_SEARCHES = 32;
const HOSTS_OWN_ADDRESS = /^(?:127\.|::1$|0\.0\.0\.0$)/;
const SYSTEMD_RESOLVERS = "/run/systemd/resolve/resolv.conf";

/** The name that the pod's kernel reports. Empty on the host's network, where it is the host's. */
export function kernelHostname(pod: Pod, clusterDomain: string): string {
  if (pod.spec.hostNetwork) return "";
  const [full = "", short = full] = namesOf(pod, clusterDomain);
  if (!pod.spec.setHostnameAsFQDN) return short;
  if (full.length <= MAX_HOSTNAME_LENGTH) return full;
  throw new Error(`setHostnameAsFQDN: ${full} is longer than the ${MAX_HOSTNAME_LENGTH} characters that Linux allows`);
}

/** `hostsOfNode` is the node's own file, for a pod on its network. */
export function renderHostsFile(pod: Pod, clusterDomain: string, hostsOfNode: string | undefined): string {
  const { spec, status } = pod;
  const standard = [
    "127.0.0.1\tlocalhost",
    "::1\tlocalhost ip6-localhost ip6-loopback",
    "fe00::0\tip6-localnet",
    "fe00::0\tip6-mcastprefix",
    "fe00::1\tip6-allnodes",
    "fe00::2\tip6-allrouters",
    ...(status.podIPs ?? []).map(({ ip }) => [ip, ...namesOf(pod, clusterDomain)].join("\t")),
  ];
  const aliases = (spec.hostAliases ?? []).map(({ ip, hostnames = [] }) => [ip, ...hostnames].join("\t"));
  // Programs look for this first line to tell that the file is not the image's.
  const heading = `# Kubernetes-managed hosts file${spec.hostNetwork ? " (host network)" : ""}.`;
  return [heading, ...(hostsOfNode === undefined ? standard : [hostsOfNode.trimEnd()]), ...aliases, ""].join("\n");
}

export function podDnsConfig(
  { metadata, spec }: Pod,
  ofHost: DNSConfig,
  { clusterDns, clusterDomain }: ClusterNames,
): DNSConfig {
  const { dnsPolicy = "ClusterFirst", dnsConfig: { nameservers = [], searches = [], options = [] } = {} } = spec;
  const ofCluster: DNSConfig = {
    servers: [clusterDns],
    searches: [`${metadata.namespace}.svc.${clusterDomain}`, `svc.${clusterDomain}`, clusterDomain, ...ofHost.searches],
    options: ["ndots:5"],
  };
  const usesCluster = dnsPolicy === "ClusterFirstWithHostNet" || (dnsPolicy === "ClusterFirst" && !spec.hostNetwork);
  const base = dnsPolicy === "None" ? parseResolvConf("") : usesCluster ? ofCluster : ofHost;
  const allOptions = [...base.options, ...options.map(({ name, value }) => (value ? `${name}:${value}` : `${name}`))];
  return {
    servers: [...new Set([...base.servers, ...nameservers])].slice(0, MAX_SERVERS),
    searches: [...new Set([...base.searches, ...searches])].slice(0, MAX_SEARCHES),
    options: [...new Map(allOptions.map((option) => [option.split(":")[0], option])).values()],
  };
}

/** The host's resolver settings, as this pod can use them. */
export async function readHostDns(pod: Pod, config: HostDnsSettings): Promise<DNSConfig> {
  const ofHost = parseResolvConf((await readTextIfPresent(config.resolvConf ?? HOST_RESOLV_CONF)) ?? "");
  const usesStub = config.resolvConf === undefined && !pod.spec.hostNetwork && ofHost.servers.includes("127.0.0.53");
  const behindStub = usesStub ? await readTextIfPresent(SYSTEMD_RESOLVERS) : undefined;
  return hostDnsFor(pod, behindStub === undefined ? ofHost : parseResolvConf(behindStub), config);
}

/** A pod with its own network cannot reach a server on the host's loopback. The built-in DNS can, and stands in. */
export function hostDnsFor({ spec }: Pod, ofHost: DNSConfig, config: HostDnsSettings): DNSConfig {
  const kept = { ...ofHost, searches: searchesKept(ofHost, config.droppedSearchDomains) };
  if (spec.hostNetwork) return kept;
  const servers = ofHost.servers.filter((address) => !HOSTS_OWN_ADDRESS.test(address));
  const hasServer = servers.length > 0 || (spec.dnsConfig?.nameservers ?? []).length > 0;
  // Another DNS server at the cluster's address may be this very pod, which would then forward to itself.
  return { ...kept, servers: hasServer || config.disabled.dns ? servers : [config.clusterDns] };
}

/** The full name first, where there is a subdomain. */
function namesOf({ metadata, spec }: Pod, clusterDomain: string): string[] {
  const short = (spec.hostname || metadata.name).slice(0, MAX_LABEL_LENGTH).replace(/[-.]+$/, "");
  return spec.subdomain ? [`${short}.${spec.subdomain}.${metadata.namespace}.svc.${clusterDomain}`, short] : [short];
}
