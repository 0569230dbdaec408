import type { Node, Pod } from "../../../api/generated/core-v1.ts";
import { matchesRequiredNodeAffinity } from "../../../api/node-selector.ts";
import { allContainers, hostPortsClash, hostPortsOf } from "../../../api/pod.ts";
import { findUntoleratedTaint, isTolerated } from "../../../api/taints.ts";
import type { Pressure } from "../eviction/evictor.ts";
import { qosOf } from "../spec/resources.ts";
import { findForbiddenSysctl } from "../spec/sysctls.ts";
import { isCritical, isStatic } from "./priority.ts";
import { findShortages, type Room } from "./room.ts";
import type { Verdict } from "./status.ts";

export interface Host extends Room {
  node: { metadata: Pick<Node["metadata"], "name" | "labels">; spec: Node["spec"] };
  hasAppArmor: boolean;
  hasStrictGroups: boolean;
  allowedSysctls: readonly string[];
  pressures: ReadonlySet<Pressure>;
}

const MEMORY_TAINT = { key: "node.kubernetes.io/memory-pressure", effect: "NoSchedule" } as const;

/**
 * Why a new pod cannot run here. The scheduler's view may be old, and a pod can name its node itself. A shortage comes
 * last, so that it is the only reason when it is given.
 */
export function findRejection(pod: Pod, host: Host): Verdict | undefined {
  return [underPressure, wrongPlace, forbiddenSysctl, missingAppArmor, laxGroups, takenPort, shortage]
    .values()
    .map((check) => check(pod, host))
    .find(Boolean);
}

function underPressure(pod: Pod, { pressures }: Host): Verdict | undefined {
  if (pressures.size === 0 || isCritical(pod)) return undefined;
  const bearsLowMemory = qosOf(pod) !== "BestEffort" || isTolerated(MEMORY_TAINT, pod.spec.tolerations);
  if (bearsLowMemory && pressures.size === 1 && pressures.has("MemoryPressure")) return undefined;
  return { reason: "Evicted", message: `The node had condition: [${[...pressures].join(" ")}]. ` };
}

function wrongPlace(pod: Pod, { node }: Host): Verdict | undefined {
  const { spec } = pod;
  if (spec.os !== undefined && spec.os.name !== "linux") {
    return { reason: "PodOSNotSupported", message: `the pod is for ${spec.os.name}, and the node runs Linux` };
  }
  if (!matchesRequiredNodeAffinity(spec, node)) {
    return { reason: "NodeAffinity", message: "the node does not match the pod's node selector or affinity" };
  }
  const taint = isStatic(pod) ? undefined : findUntoleratedTaint(node.spec.taints, spec.tolerations, ["NoExecute"]);
  return taint && { reason: "TaintToleration", message: `the pod does not tolerate the node's taint ${taint.key}` };
}

function forbiddenSysctl({ spec }: Pod, { allowedSysctls }: Host): Verdict | undefined {
  const why = findForbiddenSysctl(spec, allowedSysctls);
  return why === undefined ? undefined : { reason: "SysctlForbidden", message: `forbidden sysctl: ${why}` };
}

function missingAppArmor({ spec }: Pod, { hasAppArmor }: Host): Verdict | undefined {
  const isConfined = allContainers(spec).some(({ securityContext }) => {
    const profile = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
    return profile !== undefined && profile.type !== "Unconfined";
  });
  if (!isConfined || hasAppArmor) return undefined;
  return { reason: "AppArmor", message: "the pod asks for an AppArmor profile, and the host has no AppArmor" };
}

// An older runtime would ignore the field, and leave the image's groups in place.
function laxGroups({ spec }: Pod, { hasStrictGroups }: Host): Verdict | undefined {
  if (hasStrictGroups || spec.securityContext?.supplementalGroupsPolicy !== "Strict") return undefined;
  return {
    reason: "SupplementalGroupsPolicyNotSupported",
    message: "supplementalGroupsPolicy: Strict needs containerd 2.0 or later",
  };
}

function takenPort(pod: Pod, { active }: Host): Verdict | undefined {
  const taken = active.flatMap(hostPortsOf);
  const port = hostPortsOf(pod).find((wanted) => taken.some((other) => hostPortsClash(wanted, other)));
  return port && { reason: "NodePorts", message: `another pod has the host port ${port.hostPort}` };
}

function shortage(pod: Pod, host: Host): Verdict | undefined {
  const [first] = findShortages(pod, host);
  return first && { reason: `OutOf${first.resource}`, message: first.message };
}
