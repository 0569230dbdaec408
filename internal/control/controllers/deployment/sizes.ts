import type { Deployment, ReplicaSet } from "../../../api/generated/apps-v1.ts";
import { compareBytes } from "../../../api/json.ts";
import { shareOf } from "../ownership/pods.ts";

/** A Deployment's ReplicaSets, oldest first. `current` has its template. */
export interface Generations {
  current: ReplicaSet | undefined;
  old: ReplicaSet[];
}

export function allOf({ current, old }: Generations): ReplicaSet[] {
  return current === undefined ? old : [...old, current];
}

export function oldestFirst({ metadata: a }: ReplicaSet, { metadata: b }: ReplicaSet): number {
  // Timestamps count whole seconds, and two rollouts can fall within one.
  return (
    compareBytes(a.creationTimestamp, b.creationTimestamp) ||
    revisionOf({ metadata: a }) - revisionOf({ metadata: b }) ||
    compareBytes(a.name, b.name)
  );
}

export const REVISION = "deployment.kubernetes.io/revision";

export function revisionOf({ metadata }: Pick<ReplicaSet, "metadata">): number {
  return wholeNumber(metadata.annotations?.[REVISION]) ?? 0;
}

export function wholeNumber(text: string | undefined): number | undefined {
  return text !== undefined && /^\d{1,15}$/.test(text) ? Number(text) : undefined;
}

export function sizeOf({ spec }: Deployment | ReplicaSet): number {
  return spec.replicas ?? 1;
}

export function sum<T>(items: readonly T[], countOf: (item: T) => number | undefined): number {
  return items.reduce((total, item) => total + (countOf(item) ?? 0), 0);
}

export function isRolling({ spec }: Deployment): boolean {
  return spec.strategy.type !== "Recreate";
}

/** The most pods that a rollout may ask for, and the fewest that it must leave available. */
export function boundsOf(deployment: Deployment): { maxTotal: number; minAvailable: number } {
  const size = sizeOf(deployment);
  if (!isRolling(deployment)) return { maxTotal: size, minAvailable: size };
  const { maxSurge = 0, maxUnavailable = 0 } = deployment.spec.strategy.rollingUpdate ?? {};
  const surge = Math.ceil(shareOf(maxSurge, size));
  // Percentages can round both down to nothing, and the rollout could then never move.
  const unavailable = Math.floor(shareOf(maxUnavailable, size)) || (surge === 0 ? 1 : 0);
  return { maxTotal: size + surge, minAvailable: Math.max(0, size - unavailable) };
}
