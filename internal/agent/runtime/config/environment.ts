import { delimiter } from "node:path";
import { type Cidr, formatCidr } from "../../../net/ip.ts";

export interface ClusterNames {
  clusterCidrs?: readonly Cidr[];
  serviceCidrs?: readonly Cidr[];
  clusterDomain?: string;
}

const PREFIX = "CONTAINERD_";
// Where NVIDIA's and KWasm's operators install runtimes. containerd 1.6 finds a shim by PATH alone.
const OPERATORS_FOLDERS = ["/usr/local/nvidia/toolkit", "/opt/kwasm/bin"];
const SYSTEM_FOLDERS = ["/usr/local/sbin", "/usr/sbin", "/sbin"];
const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

/** Ours, where `CONTAINERD_X` sets `X` for containerd alone, and where no proxy is used to reach the cluster. */
export function containerdEnvironment(
  ours: NodeJS.ProcessEnv,
  shimFolder: string,
  { clusterCidrs = [], serviceCidrs = [], clusterDomain }: ClusterNames,
): NodeJS.ProcessEnv & { PATH: string } {
  const prefixed = Object.entries(ours).filter(([name]) => name.startsWith(PREFIX) && name !== PREFIX);
  const own = Object.fromEntries(prefixed.map(([name, value]) => [name.slice(PREFIX.length), value]));
  // With NOTIFY_SOCKET it would tell systemd, in our name, that we are ready or stopping.
  const { NOTIFY_SOCKET: _, ...environment } = { ...ours, ...own };
  // Go prefers upper case, which must not let a general variable win over containerd's own.
  for (const name of PROXY_VARIABLES) {
    const lower = name.toLowerCase();
    environment[name] = own[name] ?? own[lower] ?? (ours[name] || ours[lower]);
    environment[lower] = undefined;
  }
  if (environment.HTTP_PROXY || environment.HTTPS_PROXY) {
    const ranges = [...clusterCidrs, ...serviceCidrs].map(formatCidr);
    const direct = [environment.NO_PROXY, ".svc", clusterDomain && `.${clusterDomain}`, ...ranges];
    environment.NO_PROXY = direct.filter(Boolean).join(",");
  }
  const folders = [shimFolder, ...OPERATORS_FOLDERS, environment.PATH ?? "/usr/bin:/bin", ...SYSTEM_FOLDERS];
  return { ...environment, PATH: folders.join(delimiter) };
}
