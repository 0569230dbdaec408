import type { NodeAffinity, TopologySpreadConstraint } from "../../api/generated/core-v1.ts";
import { EXTENSION_POINTS, type ExtensionPoint } from "./framework.ts";

export interface SchedulerSettings {
  profiles: readonly ProfileSettings[];
  backoff: { initialMs: number; maxMs: number };
}

export interface ProfileSettings {
  name: string;
  percentageOfNodesToScore: number;
  plugins: Record<ExtensionPoint, readonly WeightedPlugin[]>;
  args: PluginArguments & Partial<ClaimArguments>;
}

export interface WeightedPlugin {
  name: PluginName;
  weight: number;
}

export type ScoringStrategy = { resources: readonly { name: string; weight: number }[] } & (
  | { type: "LeastAllocated" | "MostAllocated" }
  | { type: "RequestedToCapacityRatio"; shape: readonly { utilization: number; score: number }[] }
);

export interface PluginArguments {
  NodeResourcesFit: {
    ignoredResources: readonly string[];
    ignoredResourceGroups: readonly string[];
    scoringStrategy: ScoringStrategy;
  };
  NodeResourcesBalancedAllocation: { resources: readonly string[] };
  NodeAffinity: { addedAffinity?: NodeAffinity };
  /** Without a list, pods spread softly over hosts and zones. */
  PodTopologySpread: { defaultConstraints?: readonly TopologySpreadConstraint[] };
  InterPodAffinity: { hardPodAffinityWeight: number; ignorePreferredTermsOfExistingPods: boolean };
  DefaultPreemption: { minCandidateNodesPercentage: number; minCandidateNodesAbsolute: number };
}

export interface ClaimArguments {
  VolumeBinding: { bindTimeoutMs: number };
  DynamicResources: { filterTimeoutMs: number };
}

export const DEFAULT_CLAIM_ARGUMENTS: ClaimArguments = {
  VolumeBinding: { bindTimeoutMs: 600_000 },
  // Upstream's 10 s would be too long for the thread that also serves the API.
  DynamicResources: { filterTimeoutMs: 500 },
};

const FILTERS_AND_SCORES = ["preFilter", "filter", "preScore", "score"] as const;

/** Where each plugin can run. In upstream's order: a node's first refusal is the one that users are told. */
export const PLUGIN_POINTS = {
  SchedulingGates: ["preEnqueue"],
  PrioritySort: ["queueSort"],
  NodeUnschedulable: ["filter"],
  NodeName: ["filter"],
  TaintToleration: ["filter", "preScore", "score"],
  NodeAffinity: FILTERS_AND_SCORES,
  NodePorts: ["preFilter", "filter"],
  NodeResourcesFit: FILTERS_AND_SCORES,
  VolumeRestrictions: ["preFilter", "filter"],
  NodeVolumeLimits: ["preFilter", "filter"],
  VolumeBinding: ["preFilter", "filter", "reserve", "preBind"],
  VolumeZone: ["preFilter", "filter"],
  PodTopologySpread: FILTERS_AND_SCORES,
  InterPodAffinity: FILTERS_AND_SCORES,
  DynamicResources: ["preEnqueue", "preFilter", "filter", "postFilter", "reserve", "preBind"],
  DefaultPreemption: ["preEnqueue", "postFilter"],
  NodeResourcesBalancedAllocation: ["preScore", "score"],
  ImageLocality: ["score"],
  DefaultBinder: ["bind"],
} as const satisfies Record<string, readonly ExtensionPoint[]>;

export type PluginName = keyof typeof PLUGIN_POINTS;

const WEIGHTS: Partial<Record<PluginName, number>> = {
  TaintToleration: 3,
  NodeAffinity: 2,
  PodTopologySpread: 2,
  InterPodAffinity: 2,
};

export const DEFAULT_PLUGINS: readonly WeightedPlugin[] = (Object.keys(PLUGIN_POINTS) as PluginName[]).map((name) => ({
  name,
  weight: WEIGHTS[name] ?? 1,
}));

export function runsAt(name: PluginName, point: ExtensionPoint): boolean {
  return PLUGIN_POINTS[name].some((each) => each === point);
}

export function byPoint<T>(make: (point: ExtensionPoint) => T): Record<ExtensionPoint, T> {
  return Object.fromEntries(EXTENSION_POINTS.map((point) => [point, make(point)])) as Record<ExtensionPoint, T>;
}

const SCORED_RESOURCES = ["cpu", "memory"];

export const DEFAULT_PROFILE: ProfileSettings = {
  name: "default-scheduler",
  percentageOfNodesToScore: 0,
  plugins: byPoint((point) => DEFAULT_PLUGINS.filter(({ name }) => runsAt(name, point))),
  args: {
    NodeResourcesFit: {
      ignoredResources: [],
      ignoredResourceGroups: [],
      scoringStrategy: { type: "LeastAllocated", resources: SCORED_RESOURCES.map((name) => ({ name, weight: 1 })) },
    },
    NodeResourcesBalancedAllocation: { resources: SCORED_RESOURCES },
    NodeAffinity: {},
    PodTopologySpread: {},
    InterPodAffinity: { hardPodAffinityWeight: 1, ignorePreferredTermsOfExistingPods: false },
    DefaultPreemption: { minCandidateNodesPercentage: 10, minCandidateNodesAbsolute: 100 },
  },
};

export const DEFAULT_SETTINGS: SchedulerSettings = {
  profiles: [DEFAULT_PROFILE],
  backoff: { initialMs: 1000, maxMs: 10_000 },
};
