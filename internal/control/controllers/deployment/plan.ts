import type { Deployment, ReplicaSet } from "../../../api/generated/apps-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import type { Draft } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { asCurrent, expiredHistory, isEmptied, newReplicaSet, resized } from "./revisions.ts";
import { nextSize, planRollingUpdate } from "./rolling-update.ts";
import { hasBeenScaled, planScaling, type Sizes } from "./scaling.ts";
import { type Generations, isRolling, sizeOf } from "./sizes.ts";
import { isComplete } from "./status.ts";

export interface Plan {
  /** Whether the rollout is free to move, and so is judged by its progress. */
  isRollingOut: boolean;
  create?: Draft<ReplicaSet>;
  update: { from: ReplicaSet; to: ReplicaSet }[];
  delete: ReplicaSet[];
}

/** The next writes to a Deployment's ReplicaSets. `oldPodsRemain` matters to the Recreate strategy alone. */
export function planDeployment(deployment: Deployment, generations: Generations, oldPodsRemain: boolean): Plan {
  if (isTerminating(deployment)) return { isRollingOut: false, update: [], delete: [] };
  const { current, old } = generations;
  const isPaused = deployment.spec.paused === true;
  const isRollingOut = !isPaused && !hasBeenScaled(deployment, generations);
  const { sizes, createWith } = isRollingOut
    ? planRollout(deployment, generations, oldPodsRemain)
    : { sizes: planScaling(deployment, generations), createWith: undefined };

  const touched = new Set([...(current === undefined ? [] : [current]), ...sizes.keys()]);
  const update = [...touched].flatMap((from) => {
    const annotated = from === current ? asCurrent(deployment, from, old) : from;
    const size = sizes.get(from);
    const to = size === undefined ? annotated : resized(deployment, annotated, size);
    return semanticEqual(from, to) ? [] : [{ from, to }];
  });
  // History goes only after the current revision's number is written, since that number comes from the history.
  const isAtRest =
    update.length === 0 && (isPaused || (current !== undefined && isComplete(deployment, deployment.status)));
  return {
    isRollingOut,
    create: createWith === undefined ? undefined : newReplicaSet(deployment, old, createWith),
    update,
    delete: isAtRest ? expiredHistory(deployment, old) : [],
  };
}

function planRollout(
  deployment: Deployment,
  { current, old }: Generations,
  oldPodsRemain: boolean,
): { sizes: Sizes; createWith?: number } {
  if (isRolling(deployment)) {
    if (current === undefined) return { sizes: new Map(), createWith: nextSize(deployment, 0, old) };
    return { sizes: planRollingUpdate(deployment, current, old) };
  }
  if (oldPodsRemain || !old.every(isEmptied)) {
    return { sizes: new Map(old.filter((replicaSet) => sizeOf(replicaSet) > 0).map((replicaSet) => [replicaSet, 0])) };
  }
  if (current === undefined) return { sizes: new Map(), createWith: sizeOf(deployment) };
  return { sizes: new Map([[current, sizeOf(deployment)]]) };
}
