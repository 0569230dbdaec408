import { nodeAddressesOf } from "../api/built-ins.ts";
import { findCondition, isConditionTrue } from "../api/conditions.ts";
import { NODES, type Node, PODS, type Pod } from "../api/generated/core-v1.ts";
import { Client } from "../client/client.ts";
import type { Endpoint } from "../client/http/kubeconfig.ts";
import { HttpTransport } from "../client/http/transport.ts";
import { type ClusterReport, STATUS_TIMEOUT_MS } from "./report.ts";

const ROLE_PREFIX = "node-role.kubernetes.io/";

/** Of the whole cluster, or of one node. It is read from the server's cache, which answers without a quorum. */
export async function surveyCluster(endpoint: Endpoint, nodeName?: string): Promise<ClusterReport> {
  const client = new Client(new HttpTransport(endpoint, { "user-agent": "proa-status" }));
  const options = { resourceVersion: "0", signal: AbortSignal.timeout(STATUS_TIMEOUT_MS) };
  const [nodes, pods] = await Promise.all([
    client.list(NODES, { ...options, fieldSelector: nodeName && `metadata.name=${nodeName}` }),
    client.list(PODS, { ...options, fieldSelector: nodeName && `spec.nodeName=${nodeName}` }),
  ]);
  return summarise(nodes.items, pods.items);
}

export function summarise(nodes: readonly Node[], pods: readonly Pod[]): ClusterReport {
  const unhealthy = pods.filter(
    ({ status }) => status.phase !== "Succeeded" && !isConditionTrue(status.conditions, "Ready"),
  );
  return { nodes: nodes.map(describeNode), pods: { total: pods.length, unhealthy: unhealthy.map(describePod) } };
}

function describeNode(node: Node): ClusterReport["nodes"][number] {
  const { metadata, spec, status } = node;
  const isReady = isConditionTrue(status.conditions, "Ready");
  const pressures = (status.conditions ?? []).filter((it) => it.type.endsWith("Pressure") && it.status === "True");
  const notes = [...pressures.map(({ type }) => type), ...(spec.unschedulable ? ["SchedulingDisabled"] : [])];
  const roles = Object.keys(metadata.labels ?? {}).filter((key) => key.startsWith(ROLE_PREFIX));
  return {
    name: metadata.name,
    isReady,
    status: [isReady ? "Ready" : "NotReady", ...notes].join(),
    roles: roles.map((key) => key.slice(ROLE_PREFIX.length)),
    address: nodeAddressesOf(node, "InternalIP")[0] ?? "",
    version: status.nodeInfo?.kubeletVersion ?? "",
  };
}

function describePod({ metadata, spec, status }: Pod): ClusterReport["pods"]["unhealthy"][number] {
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const reasons = [
    metadata.deletionTimestamp && "Terminating",
    status.reason,
    ...containers.map(
      ({ state }) => state?.waiting?.reason ?? (state?.terminated?.exitCode ? state.terminated.reason : ""),
    ),
    findCondition(status.conditions, "PodScheduled")?.reason,
    status.phase === "Running" ? "NotReady" : status.phase,
  ];
  return {
    namespace: metadata.namespace ?? "",
    name: metadata.name,
    node: spec.nodeName ?? "",
    reason: reasons.find(Boolean) || "Unknown",
    restarts: containers.reduce((sum, { restartCount = 0 }) => sum + restartCount, 0),
  };
}
