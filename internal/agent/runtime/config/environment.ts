import { delimiter } from "node:path";

export interface ClusterNames {
  clusterCidr?: string;
  serviceCidrs?: readonly string[];
  clusterDomain?: string;
}

const PREFIX = "CONTAINERD_";
const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];

/** Ours, where `CONTAINERD_X` sets `X` for containerd alone, and where no proxy is used to reach the cluster. */
export function containerdEnvironment(
  ours: NodeJS.ProcessEnv,
  shimFolder: string,
  { clusterCidr, serviceCidrs = [], clusterDomain }: ClusterNames,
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
    const direct = [environment.NO_PROXY, ".svc", clusterDomain && `.${clusterDomain}`, clusterCidr, ...serviceCidrs];
    environment.NO_PROXY = direct.filter(Boolean).join(",");
  }
  const folders = [shimFolder, environment.PATH ?? "/usr/bin:/bin", "/usr/local/sbin:/usr/sbin:/sbin"];
  return { ...environment, PATH: folders.join(delimiter) };
}
