import { isIP } from "node:net";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { readTextIfPresent } from "../../../files/read.ts";
import type { DNSConfig } from "../../../grpc/generated/cri.ts";
import type { AgentConfig } from "../../config.ts";

type ClusterNames = Pick<AgentConfig, "clusterDns" | "clusterDomain">;

const MAX_LABEL_LENGTH = 63;
const MAX_HOSTNAME_LENGTH = 64;
const MAX_SERVERS = 3;
const MAX_SEARCHES = 32;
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
export async function readHostDns({ spec }: Pod, resolvConf: string | undefined): Promise<DNSConfig> {
  const settings = parseResolvConf((await readTextIfPresent(resolvConf ?? "/etc/resolv.conf")) ?? "");
  // systemd-resolved's stub is on the host's loopback, which a pod with its own network cannot reach.
  if (resolvConf !== undefined || spec.hostNetwork || !settings.servers.includes("127.0.0.53")) return settings;
  const behindStub = await readTextIfPresent(SYSTEMD_RESOLVERS);
  return behindStub === undefined ? settings : parseResolvConf(behindStub);
}

export function parseResolvConf(text: string): DNSConfig {
  const settings: DNSConfig = { servers: [], searches: [], options: [] };
  for (const line of text.split(/[\r\n]/)) {
    const [keyword, ...values] = line
      .replace(/[#;].*/, "")
      .trim()
      .split(/\s+/);
    if (keyword === "nameserver") settings.servers.push(...values.slice(0, 1).filter(isIP));
    if (keyword === "search") settings.searches = values.map((domain) => domain.replace(/\.$/, "")).filter(Boolean);
    if (keyword === "options") settings.options.push(...values);
  }
  return settings;
}

/** The full name first, where there is a subdomain. */
function namesOf({ metadata, spec }: Pod, clusterDomain: string): string[] {
  const short = (spec.hostname || metadata.name).slice(0, MAX_LABEL_LENGTH).replace(/[-.]+$/, "");
  return spec.subdomain ? [`${short}.${spec.subdomain}.${metadata.namespace}.svc.${clusterDomain}`, short] : [short];
}
