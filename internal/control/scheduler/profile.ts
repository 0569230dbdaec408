import type { Client } from "../../client/client.ts";
import { ClaimPlugins } from "./claim-plugins.ts";
import type { Plugin, Profile } from "./framework.ts";
import { defaultBinder } from "./plugins/binder.ts";
import { imageLocality } from "./plugins/image-locality.ts";
import { interPodAffinity, type NamespaceLabels } from "./plugins/inter-pod-affinity.ts";
import { nodeAffinity, nodeName } from "./plugins/node-affinity.ts";
import { nodePorts } from "./plugins/node-ports.ts";
import { nodeResourcesFit } from "./plugins/node-resources.ts";
import type { OwnerSelector } from "./plugins/owners.ts";
import { type BudgetsIn, defaultPreemption } from "./plugins/preemption.ts";
import { prioritySort, schedulingGates } from "./plugins/queueing.ts";
import { balancedAllocation } from "./plugins/resource-scores.ts";
import { nodeUnschedulable, taintToleration } from "./plugins/taints.ts";
import { podTopologySpread } from "./plugins/topology-spread.ts";
import { byPoint, type PluginName, type ProfileSettings } from "./settings.ts";

/** What plugins know of the cluster besides its nodes and pods. */
export interface PluginDeps {
  client: Client;
  ownerSelector: OwnerSelector;
  labelsOf: NamespaceLabels;
  budgetsIn: BudgetsIn;
}

export function createProfile(settings: ProfileSettings, deps: PluginDeps, claims = new ClaimPlugins()): Profile {
  const { name, percentageOfNodesToScore, args } = settings;
  const all: Record<PluginName, Plugin> = {
    SchedulingGates: schedulingGates,
    PrioritySort: prioritySort,
    NodeUnschedulable: nodeUnschedulable,
    NodeName: nodeName,
    TaintToleration: taintToleration,
    NodeAffinity: nodeAffinity(args.NodeAffinity),
    NodePorts: nodePorts,
    NodeResourcesFit: nodeResourcesFit(args.NodeResourcesFit),
    PodTopologySpread: podTopologySpread(args.PodTopologySpread, deps.ownerSelector),
    InterPodAffinity: interPodAffinity(args.InterPodAffinity, deps.labelsOf),
    DefaultPreemption: defaultPreemption(args.DefaultPreemption, deps.budgetsIn),
    NodeResourcesBalancedAllocation: balancedAllocation(args.NodeResourcesBalancedAllocation),
    ImageLocality: imageLocality,
    DefaultBinder: defaultBinder(deps.client),
    ...claims.forProfile(args),
  };
  const plugins = byPoint((point) => settings.plugins[point].map((chosen) => all[chosen.name]));
  const weights = new Map(settings.plugins.score.map((chosen) => [chosen.name, chosen.weight]));
  return { name, percentageOfNodesToScore, plugins, weights };
}
