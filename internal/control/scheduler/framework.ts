import type { Pod } from "../../api/generated/core-v1.ts";
import type { NodeInfo } from "./cache.ts";
import type { PodInfo } from "./pod-info.ts";

/**
 * A plugin's hooks, in the order in which they run. Those up to `reserve` are synchronous, so the cache cannot change
 * under them. What a plugin works out before filtering or scoring lives in the closure that it returns.
 */
export interface Plugin {
  name: string;
  /** What can make room for a pod that this plugin refused, besides a new node or a change to the pod itself. */
  wakesOn?: readonly ClusterEvent[];
  /** False keeps the pod out of the queue until it changes. */
  preEnqueue?(pod: Pod): boolean;
  /** Returns nothing when the plugin has no say about this pod. */
  preFilter?(pod: PodInfo, nodes: readonly NodeInfo[]): Filtering | undefined;
  /** Runs when no node fits. Its answer is added to the explanation. */
  postFilter?(pod: PodInfo, refusals: ReadonlyMap<string, Refusal>): string | undefined;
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

export type Filtering =
  /** No node will do. */
  | { refusal: string }
  | {
      /** Spares a look at all other nodes. */
      onlyNodes?: ReadonlySet<string>;
      /** Why the node will not do, if it will not. */
      filter(node: NodeInfo): string | readonly string[] | undefined;
    };

export interface Scoring {
  weight: number;
  score(node: NodeInfo): number;
  /** Brings the feasible nodes' scores between 0 and `MAX_SCORE`, where `score` does not. */
  normalize?(scores: number[]): number[];
}

export interface Refusal {
  plugin: Plugin;
  reasons: readonly string[];
}

export interface Placement {
  pod: Pod;
  nodeName: string;
}

/** The pod events are about pods that have a node. */
export type ClusterEvent =
  | "nodeAdded"
  | "nodeRemoved"
  | "nodeLabels"
  | "nodeTaints"
  | "nodeAllocatable"
  | "podAdded"
  | "podRemoved"
  | "podLabels"
  | "podRequests"
  | "podTerminating"
  | "namespaceLabels";

export const MAX_SCORE = 100;

/** Scales scores so that the highest becomes `MAX_SCORE`. */
export function scaleToMax(scores: number[]): number[] {
  const highest = Math.max(...scores);
  return highest === 0 ? scores : scores.map((score) => Math.floor((MAX_SCORE * score) / highest));
}
