import type { Pod } from "../../../api/generated/core-v1.ts";
import { hostPortsOf } from "../../../api/pod.ts";
import type { DNSConfig, PodSandboxConfig } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import { cgroupPath } from "../../host/cgroup-layout.ts";
import { podLogDirectory } from "../../host/paths.ts";
import type { UserMappings } from "../../host/user-namespaces.ts";
import type { KubeletDeps } from "../deps.ts";
import { podLabels, RANGES_ANNOTATION } from "./labels.ts";
import { kernelHostname, podDnsConfig } from "./naming.ts";
import { cgroupOf, sandboxResources } from "./resources.ts";
import { sandboxSecurity } from "./security.ts";
import { dottedSysctl } from "./sysctls.ts";

export function renderSandboxConfig(
  pod: Pod,
  { attempt, hostDns, users }: { attempt: number; hostDns: DNSConfig; users: UserMappings | undefined },
  node: Pick<KubeletDeps, "config" | "host"> & { node: { podRanges: readonly string[] } },
): Init<PodSandboxConfig> {
  const { name, namespace, uid, labels, annotations } = pod.metadata;
  const sysctls = pod.spec.securityContext?.sysctls ?? [];
  return {
    metadata: { name, namespace, uid, attempt },
    hostname: kernelHostname(pod, node.config.clusterDomain),
    logDirectory: podLogDirectory(pod.metadata),
    dnsConfig: podDnsConfig(pod, hostDns, node.config),
    portMappings: hostPortsOf(pod).map(({ protocol, containerPort, hostPort, hostIP }) => ({
      protocol,
      containerPort,
      hostPort,
      hostIp: hostIP,
    })),
    labels: { ...labels, ...podLabels(pod) },
    annotations: { ...annotations, [RANGES_ANNOTATION]: node.node.podRanges.join() },
    linux: {
      ...sandboxResources(pod, node),
      cgroupParent: cgroupPath(node.host.cgroups, cgroupOf(pod)),
      securityContext: sandboxSecurity(pod, users),
      sysctls: Object.fromEntries(sysctls.map(({ name, value }) => [dottedSysctl(name), value])),
    },
  };
}
