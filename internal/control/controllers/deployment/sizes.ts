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
    byRevision({ metadata: a }, { metadata: b }) ||
    compareBytes(a.name, b.name)
  );
}

export const REVISION = "deployment.kubernetes.io/revision";

/** Anyone may write the annotation, and with all of 64 bits. What is no such number counts as 0. */
export function revisionOf({ metadata }: Pick<ReplicaSet, "metadata">): bigint {
  const text = metadata.annotations?.[REVISION] ?? "";
  return /^\d{1,19}$/.test(text) && BigInt(text) < 2n ** 63n ? BigInt(text) : 0n;
}

export function byRevision(a: Pick<ReplicaSet, "metadata">, b: Pick<ReplicaSet, "metadata">): number {
  return Number(revisionOf(a) - revisionOf(b));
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
