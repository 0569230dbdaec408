import type { Client } from "../../../client/client.ts";
import type { Plugin } from "../framework.ts";
import { defaultBinder } from "./binder.ts";
import { interPodAffinity, type NamespaceLabels } from "./inter-pod-affinity.ts";
import { nodeAffinity, nodeName } from "./node-affinity.ts";
import { nodePorts } from "./node-ports.ts";
import { balancedAllocation, nodeResourcesFit } from "./node-resources.ts";
import type { OwnerSelector } from "./owners.ts";
import { schedulingGates } from "./scheduling-gates.ts";
import { nodeUnschedulable, taintToleration } from "./taints.ts";
import { podTopologySpread } from "./topology-spread.ts";
import { unsupportedConstraints } from "./unsupported.ts";

/** In upstream's order: a node's first refusal is the one that users are told. */
export function defaultPlugins(client: Client, ownerSelector: OwnerSelector, labelsOf: NamespaceLabels): Plugin[] {
  return [
    schedulingGates,
    unsupportedConstraints,
    nodeUnschedulable,
    nodeName,
    taintToleration,
    nodeAffinity,
    nodePorts,
    nodeResourcesFit,
    podTopologySpread(ownerSelector),
    interPodAffinity(labelsOf),
    balancedAllocation,
    defaultBinder(client),
  ];
}
