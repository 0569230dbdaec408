import type { Node, Pod } from "../../api/generated/core-v1.ts";
import type { KubeObject, Resource } from "../../api/object.ts";
import type { NodeInfo } from "./cache.ts";
import type { Nominations } from "./nominations.ts";
import type { PodInfo } from "./pod-info.ts";

export const EXTENSION_POINTS = [
  "preEnqueue",
  "queueSort",
  "preFilter",
  "filter",
  "postFilter",
  "preScore",
  "score",
  "reserve",
  "permit",
  "preBind",
  "bind",
  "postBind",
] as const;

export type ExtensionPoint = (typeof EXTENSION_POINTS)[number];

/** The plugins that serve the pods of one `schedulerName`. */
export interface Profile {
  name: string;
  /** 0 lets the cluster's size decide. */
  percentageOfNodesToScore: number;
  plugins: Record<ExtensionPoint, readonly Plugin[]>;
  /** Of the scoring plugins, by name. */
  weights: ReadonlyMap<string, number>;
}

/**
 * A plugin's hooks, in the order in which they run. Those up to `reserve` are synchronous, so the cache cannot change
 * under them. What a plugin works out before filtering or scoring lives in the closure that it returns.
 */
export interface Plugin {
  name: string;
  /**
   * Whether this may make room for a pod that the plugin refused. Nothing else wakes such a pod but a change to
   * itself, so say yes when in doubt, and to every new node that the plugin might accept.
   */
  mayHelp?(waiting: PodInfo, event: ClusterEvent): boolean;
  /** False keeps the pod out of the queue until it changes. */
  preEnqueue?(pod: Pod): boolean;
  /** The highest rank goes first. */
  queueSort?(pod: Pod): number;
  /** Returns nothing when the plugin has no say about this pod. */
  preFilter?(pod: PodInfo, nodes: readonly NodeInfo[]): Filtering | undefined;
  /** Runs when no node fits, until one plugin finds victims. */
  postFilter?(cycle: FailedCycle): Remedy;
  preScore?(pod: PodInfo, feasible: readonly NodeInfo[], nodes: readonly NodeInfo[]): Scoring | undefined;
  reserve?(placement: Placement): void;
  /** Runs after any later failure, whether or not this plugin's `reserve` did. */
  unreserve?(placement: Placement): void;
  permit?: BindingHook;
  preBind?: BindingHook;
  bind?: BindingHook;
  postBind?(placement: Placement): void;
}

/** Runs beside later cycles. Throw to give the placement up. */
export type BindingHook = (placement: Placement, signal: AbortSignal) => Promise<void>;

/** Wraps a binding's wait for others, such as a provisioner. Meanwhile it does not count among those under way. */
export type Idly = (wait: Promise<void>) => Promise<void>;

export type Filtering =
  /** No node will do. */
  { refusal: string } | NodeFilter;

export interface NodeFilter {
  /** Spares a look at all other nodes. */
  onlyNodes?: ReadonlySet<string>;
  /** Why the node will not do, if it will not. */
  filter(node: NodeInfo): Objection | undefined;
  /** For a filter that counted pods beforehand: supposes one more or one less on the node that is asked about next. */
  suppose?(other: Pod, node: NodeInfo, change: 1 | -1): void;
}

export interface Objection {
  reasons: readonly string[];
  /** Whether taking pods off the node could lift it. */
  isResolvable: boolean;
}

export interface Refusal extends Objection {
  plugin: Plugin;
}

export function resolvable(reason: string): Objection {
  return { reasons: [reason], isResolvable: true };
}

export function unresolvable(reason: string): Objection {
  return { reasons: [reason], isResolvable: false };
}

export interface ClusterView {
  nodes: readonly NodeInfo[];
  nominations: Nominations;
}

export interface FailedCycle extends ClusterView {
  pod: PodInfo;
  /** By node name. */
  refusals: ReadonlyMap<string, Refusal>;
  tryOut(node: NodeInfo): Trial;
}

/** A copy of one node, on which pods can come and go. Dispose of it before the next. */
export interface Trial extends Disposable {
  add(other: PodInfo): void;
  remove(other: PodInfo): void;
  refusal(): Refusal | undefined;
}

export interface Remedy {
  /** Added to the explanation. */
  remark?: string;
  /** The node to hold for the pod. Empty gives up the one that is held. */
  nominatedNodeName?: string;
  /** The pods that must leave that node. */
  victims?: readonly Pod[];
  /** Further plugins that stand in the pod's way. */
  refusedBy?: readonly Plugin[];
  /** Frees something other than room. Its effect must wake the pod, and no later plugin is asked. */
  act?(signal: AbortSignal): Promise<void>;
}

export interface Scoring {
  score(node: NodeInfo): number;
  /** Brings the feasible nodes' scores between 0 and `MAX_SCORE`, where `score` does not. */
  normalize?(scores: number[]): number[];
}

export interface Placement {
  pod: Pod;
  nodeName: string;
}

export type NodeChange = "added" | "removed" | "labels" | "taints" | "allocatable";
export type PodChange = "added" | "removed" | "labels" | "requests" | "terminating";

/** The pod events are about pods that have a node, or for which one is held. */
export type ClusterEvent =
  | { of: "node"; change: NodeChange; node: Node }
  | { of: "pod"; change: PodChange; pod: Pod; old?: Pod }
  | { of: "namespace"; change: "labels" }
  /** Of a kind that only the plugins for volumes and devices watch. `object` is the last version of one that is gone. */
  | { of: "object"; change: "written" | "deleted"; resource: Resource<unknown>; object: KubeObject; old?: KubeObject };

/** The node, if the event is that it is new or has changed in this way. */
export function changedNode(event: ClusterEvent, change: NodeChange): Node | undefined {
  return event.of === "node" && (event.change === "added" || event.change === change) ? event.node : undefined;
}

export const MAX_SCORE = 100;

/** Scales scores so that the highest becomes `MAX_SCORE`. */
export function scaleToMax(scores: number[]): number[] {
  const highest = Math.max(...scores);
  return highest === 0 ? scores : scores.map((score) => Math.floor((MAX_SCORE * score) / highest));
}
