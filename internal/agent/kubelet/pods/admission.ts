import type { ContainerPort, Node, Pod } from "../../../api/generated/core-v1.ts";
import { matchesRequiredNodeAffinity } from "../../../api/node-selector.ts";
import { allContainers, hostPortsOf } from "../../../api/pod.ts";
import { type Amounts, addAmounts, amountsOf, podRequests } from "../../../api/pod-resources.ts";
import { NANOS_PER_UNIT } from "../../../api/quantity.ts";
import { findUntoleratedTaint } from "../../../api/taints.ts";
import type { ResourceList } from "../../volumes/downward-api.ts";
import type { Verdict } from "./status.ts";

export interface Host {
  node: Node;
  allocatable: ResourceList;
  hasAppArmor: boolean;
  /** The pods that were admitted and have not finished. */
  active: readonly Pod[];
}

// Those that affect no other pod.
const SAFE_SYSCTLS = new Set([
  "kernel.shm_rmid_forced",
  "net.ipv4.ip_local_port_range",
  "net.ipv4.ip_local_reserved_ports",
  "net.ipv4.ip_unprivileged_port_start",
  "net.ipv4.ping_group_range",
  "net.ipv4.tcp_fin_timeout",
  "net.ipv4.tcp_keepalive_intvl",
  "net.ipv4.tcp_keepalive_probes",
  "net.ipv4.tcp_keepalive_time",
  "net.ipv4.tcp_rmem",
  "net.ipv4.tcp_syncookies",
  "net.ipv4.tcp_wmem",
]);

/** Why a new pod cannot run here. The scheduler's view may be old, and a pod can name its node itself. */
export function findRejection(pod: Pod, host: Host): Verdict | undefined {
  return [wrongPlace, forbiddenSysctl, missingAppArmor, shortage, takenPort]
    .values()
    .map((check) => check(pod, host))
    .find(Boolean);
}

export function dottedSysctl(name: string): string {
  return /^[^.]*\//.test(name) ? name.replace(/[./]/g, (separator) => (separator === "/" ? "." : "/")) : name;
}

function wrongPlace({ spec }: Pod, { node }: Host): Verdict | undefined {
  if (spec.os !== undefined && spec.os.name !== "linux") {
    return { reason: "PodOSNotSupported", message: `the pod is for ${spec.os.name}, and the node runs Linux` };
  }
  if (!matchesRequiredNodeAffinity(spec, node)) {
    return { reason: "NodeAffinity", message: "the node does not match the pod's node selector or affinity" };
  }
  const taint = findUntoleratedTaint(node.spec.taints, spec.tolerations, ["NoExecute"]);
  return taint && { reason: "TaintToleration", message: `the pod does not tolerate the node's taint ${taint.key}` };
}

function forbiddenSysctl({ spec }: Pod): Verdict | undefined {
  for (const { name } of spec.securityContext?.sysctls ?? []) {
    const isHosts = name.startsWith("net") ? spec.hostNetwork : spec.hostIPC;
    if (SAFE_SYSCTLS.has(dottedSysctl(name)) && !isHosts) continue;
    const why = SAFE_SYSCTLS.has(dottedSysctl(name)) ? "would be set on the host" : "not allowlisted";
    return { reason: "SysctlForbidden", message: `forbidden sysctl: "${name}" ${why}` };
  }
  return undefined;
}

function missingAppArmor({ spec }: Pod, { hasAppArmor }: Host): Verdict | undefined {
  const isConfined = allContainers(spec).some(({ securityContext }) => {
    const profile = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
    return profile !== undefined && profile.type !== "Unconfined";
  });
  if (!isConfined || hasAppArmor) return undefined;
  return { reason: "AppArmor", message: "the pod asks for an AppArmor profile, and the host has no AppArmor" };
}

function shortage(pod: Pod, { allocatable, active }: Host): Verdict | undefined {
  const needsOf = ({ spec }: Pod): Amounts => addAmounts(amountsOf({ pods: "1" }), podRequests(spec));
  const used = active.map(needsOf).reduce(addAmounts, new Map());
  const capacity = amountsOf(allocatable);
  for (const [name, { nanos }] of needsOf(pod)) {
    const [taken = 0n, total = 0n] = [used, capacity].map((amounts) => amounts.get(name)?.nanos);
    if (nanos === 0n || taken + nanos <= total) continue;
    const unit = name === "cpu" ? NANOS_PER_UNIT / 1000n : NANOS_PER_UNIT;
    const figures = `requested: ${nanos / unit}, used: ${taken / unit}, capacity: ${total / unit}`;
    return { reason: `OutOf${name}`, message: `Node didn't have enough resource: ${name}, ${figures}` };
  }
  return undefined;
}

function takenPort(pod: Pod, { active }: Host): Verdict | undefined {
  const taken = active.flatMap(hostPortsOf);
  const port = hostPortsOf(pod).find((wanted) => taken.some((other) => collide(wanted, other)));
  return port && { reason: "NodePorts", message: `another pod has the host port ${port.hostPort}` };
}

function collide(a: ContainerPort, b: ContainerPort): boolean {
  const addresses = [a, b].map(({ hostIP }) => hostIP || "0.0.0.0");
  return (
    a.hostPort === b.hostPort && a.protocol === b.protocol && (addresses.includes("0.0.0.0") || a.hostIP === b.hostIP)
  );
}
