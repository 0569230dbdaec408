import {
  BUILT_INS_ANNOTATION,
  EXTERNAL_IPS_ANNOTATION,
  NODE_IPS_ANNOTATION,
  UNINITIALIZED_TAINT,
} from "../../../api/built-ins.ts";
import type { NodeSpec } from "../../../api/generated/core-v1.ts";
import { ARCHITECTURE } from "../../../api/version.ts";
import type { AgentConfig } from "../../config.ts";

/** What a node says of itself outside its status. */

export function nodeLabels({ nodeName, nodeLabels }: AgentConfig): Record<string, string> {
  return {
    "kubernetes.io/hostname": nodeName,
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": ARCHITECTURE,
    "beta.kubernetes.io/os": "linux",
    "beta.kubernetes.io/arch": ARCHITECTURE,
    ...nodeLabels,
  };
}

export function nodeAnnotations(config: AgentConfig, ips: readonly string[]): Record<string, string> {
  const builtIns = (["dns", "ingress"] as const).filter((part) => !config.disabled[part]);
  const forCloud = { [NODE_IPS_ANNOTATION]: ips.join(), [EXTERNAL_IPS_ANNOTATION]: config.externalIps.join() };
  return {
    "volumes.kubernetes.io/controller-managed-attach-detach": "true",
    [BUILT_INS_ANNOTATION]: builtIns.join(),
    ...(config.kubelet.cloudProvider && forCloud),
  };
}

export function newNodeSpec({ nodeTaints, kubelet }: AgentConfig): NodeSpec {
  const waiting = { key: UNINITIALIZED_TAINT, value: "true", effect: "NoSchedule" } as const;
  return { taints: [...nodeTaints, ...(kubelet.cloudProvider ? [waiting] : [])], providerID: kubelet.providerId };
}
