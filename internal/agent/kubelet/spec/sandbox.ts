import type { Pod } from "../../../api/generated/core-v1.ts";
import { hostPortsOf } from "../../../api/pod.ts";
import type { DNSConfig, PodSandboxConfig } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import type { AgentConfig } from "../../config.ts";
import { podLogDirectory } from "../../host/paths.ts";
import { dottedSysctl } from "../pods/admission.ts";
import { podLabels, sandboxAnnotations } from "./labels.ts";
import { kernelHostname, podDnsConfig } from "./naming.ts";
import { cgroupOf } from "./resources.ts";
import { sandboxSecurity } from "./security.ts";

export function renderSandboxConfig(
  pod: Pod,
  attempt: number,
  hostDns: DNSConfig,
  config: AgentConfig,
): Init<PodSandboxConfig> {
  const { name, namespace, uid, labels } = pod.metadata;
  const sysctls = pod.spec.securityContext?.sysctls ?? [];
  return {
    metadata: { name, namespace, uid, attempt },
    hostname: kernelHostname(pod, config.clusterDomain),
    logDirectory: podLogDirectory(pod.metadata),
    dnsConfig: podDnsConfig(pod, hostDns, config),
    portMappings: hostPortsOf(pod).map(({ protocol, containerPort, hostPort, hostIP }) => ({
      protocol,
      containerPort,
      hostPort,
      hostIp: hostIP,
    })),
    labels: { ...labels, ...podLabels(pod) },
    annotations: sandboxAnnotations(pod),
    linux: {
      cgroupParent: cgroupOf(pod),
      securityContext: sandboxSecurity(pod),
      sysctls: Object.fromEntries(sysctls.map(({ name, value }) => [dottedSysctl(name), value])),
    },
  };
}
