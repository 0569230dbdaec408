import type { Deployment, ReplicaSet } from "../../../api/generated/apps-v1.ts";
import { DESIRED_REPLICAS, MAX_REPLICAS } from "./revisions.ts";
import { allOf, boundsOf, type Generations, isRolling, oldestFirst, sizeOf, sum, wholeNumber } from "./sizes.ts";

/** New sizes, in the order to write them. */
export type Sizes = Map<ReplicaSet, number>;

export function hasBeenScaled(deployment: Deployment, generations: Generations): boolean {
  const size = sizeOf(deployment);
  return allOf(generations).some((replicaSet) => sizeOf(replicaSet) > 0 && (sizedFor(replicaSet) ?? size) !== size);
}

/** Follows `spec.replicas` without moving a rollout on. */
export function planScaling(deployment: Deployment, generations: Generations): Sizes {
  const { current, old } = generations;
  const size = sizeOf(deployment);
  const active = allOf(generations).filter((replicaSet) => sizeOf(replicaSet) > 0);
  if (active.length <= 1) {
    const only = active[0] ?? current ?? old.at(-1);
    return new Map(only === undefined || (size === 0 && active.length === 0) ? [] : [[only, size]]);
  }
  if (current && [sizeOf(current), sizedFor(current), current.status.availableReplicas].every((n) => n === size)) {
    return new Map(active.map((replicaSet) => [replicaSet, replicaSet === current ? size : 0]));
  }
  if (isRolling(deployment)) return inProportion(deployment, active);
  return new Map(active.map((replicaSet) => [replicaSet, sizeOf(replicaSet)]));
}

// Each keeps its share, so that scaling up does not put all the new pods on a template that may be broken.
function inProportion(deployment: Deployment, active: readonly ReplicaSet[]): Sizes {
  const total = sizeOf(deployment) === 0 ? 0 : boundsOf(deployment).maxTotal;
  const change = total - sum(active, sizeOf);
  const largestFirst = active.toSorted(
    (a, b) => sizeOf(b) - sizeOf(a) || (change > 0 ? oldestFirst(b, a) : oldestFirst(a, b)),
  );
  const sizes: Sizes = new Map();
  let left = change;
  for (const replicaSet of largestFirst) {
    const size = sizeOf(replicaSet);
    const formerTotal = wholeNumber(replicaSet.metadata.annotations?.[MAX_REPLICAS]) || sum(active, sizeOf);
    const fair = Math.round((size * total) / formerTotal) - size;
    const share = left === 0 ? 0 : change > 0 ? Math.min(fair, left) : Math.max(fair, left);
    sizes.set(replicaSet, size + share);
    left -= share;
  }
  const [largest] = sizes;
  return largest === undefined ? sizes : sizes.set(largest[0], Math.max(0, largest[1] + left));
}

function sizedFor({ metadata }: ReplicaSet): number | undefined {
  return wholeNumber(metadata.annotations?.[DESIRED_REPLICAS]);
}
