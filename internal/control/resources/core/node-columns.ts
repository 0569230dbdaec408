import { findCondition } from "../../../api/conditions.ts";
import type { Node, NodeSystemInfo } from "../../../api/generated/core-v1.ts";
import type { Column } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn, orNone } from "../tables/common.ts";

const ROLE_PREFIX = "node-role.kubernetes.io/";

export const nodeColumns: Column<Node>[] = [
  nameColumn,
  { name: "Status", description: "Whether it is ready, and takes new pods.", cell: statusText },
  { name: "Roles", description: "The roles that its labels name.", cell: (node) => orNone(rolesOf(node).join(",")) },
  ageColumn,
  { name: "Version", description: "Its kubelet's version.", cell: ({ status }) => status.nodeInfo.kubeletVersion },
  addressColumn("Internal-IP", "InternalIP", "Its address within the cluster."),
  addressColumn("External-IP", "ExternalIP", "Its address from outside the cluster."),
  systemColumn("OS-Image", "osImage", "Its operating system."),
  systemColumn("Kernel-Version", "kernelVersion", "Its kernel's version."),
  systemColumn("Container-Runtime", "containerRuntimeVersion", "Its container runtime, and that runtime's version."),
];

function statusText({ spec, status }: Node): string {
  const ready = findCondition(status.conditions?.toReversed(), "Ready");
  const readiness = ready === undefined ? "Unknown" : ready.status === "True" ? "Ready" : "NotReady";
  return spec.unschedulable ? `${readiness},SchedulingDisabled` : readiness;
}

function rolesOf({ metadata }: Node): string[] {
  const roles = Object.entries(metadata.labels ?? {}).map(([key, value]) => {
    if (key.startsWith(ROLE_PREFIX)) return key.slice(ROLE_PREFIX.length);
    return key === "kubernetes.io/role" ? value : "";
  });
  return [...new Set(roles)].filter((role) => role !== "").sort();
}

function addressColumn(name: string, type: string, description: string): Column<Node> {
  const cell = ({ status }: Node) => status.addresses?.find((entry) => entry.type === type)?.address ?? "<none>";
  return { name, description, wide: true, cell };
}

function systemColumn(name: string, field: keyof NodeSystemInfo, description: string): Column<Node> {
  return { name, description, wide: true, cell: ({ status }) => status.nodeInfo[field] || "<unknown>" };
}
