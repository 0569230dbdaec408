import type { Deployment, ReplicaSet } from "../../../api/generated/apps-v1.ts";
import type { Sizes } from "./scaling.ts";
import { boundsOf, sizeOf, sum } from "./sizes.ts";

/** One move of a rolling update: the current ReplicaSet grows if it may, and otherwise the old ones shrink. */
export function planRollingUpdate(deployment: Deployment, current: ReplicaSet, old: readonly ReplicaSet[]): Sizes {
  const next = nextSize(deployment, sizeOf(current), old);
  return next === sizeOf(current) ? shrinkOld(deployment, current, old) : new Map([[current, next]]);
}

/** The size that the surge allows the current ReplicaSet. */
export function nextSize(deployment: Deployment, currentSize: number, old: readonly ReplicaSet[]): number {
  const room = boundsOf(deployment).maxTotal - sum(old, sizeOf);
  return Math.min(sizeOf(deployment), Math.max(currentSize, room));
}

function shrinkOld(deployment: Deployment, current: ReplicaSet, old: readonly ReplicaSet[]): Sizes {
  const sizes: Sizes = new Map();
  // Current pods that are not available yet allow nothing: they may never be.
  let allowed = sum(old, sizeOf) + availableOf(current) - boundsOf(deployment).minAvailable;
  const shrink = (replicaSet: ReplicaSet, floor: number): void => {
    const size = sizes.get(replicaSet) ?? sizeOf(replicaSet);
    const cut = Math.min(allowed, size - floor);
    if (cut <= 0) return;
    sizes.set(replicaSet, size - cut);
    allowed -= cut;
  };
  // Unavailable pods go first, or a broken old template would block the rollout that replaces it.
  for (const replicaSet of old) shrink(replicaSet, availableOf(replicaSet));
  for (const replicaSet of old) shrink(replicaSet, 0);
  return sizes;
}

// Just after a ReplicaSet has shrunk, its status still counts the pods that are about to go.
function availableOf(replicaSet: ReplicaSet): number {
  return Math.min(sizeOf(replicaSet), replicaSet.status.availableReplicas ?? 0);
}
