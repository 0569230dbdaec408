import { findCondition } from "../../../api/conditions.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { isPodReady } from "../../../api/pod.ts";
import type { AgeOf } from "../ages.ts";

export interface Availability {
  /** Ready for at least `minReadySeconds`. */
  isAvailable: (pod: Pod) => boolean;
  /** When the next of the ready pods becomes available. */
  requeueAfterMs: number | undefined;
}

export function availabilityOf(pods: readonly Pod[], minReadySeconds: number | undefined, ageOf: AgeOf): Availability {
  const waitsMs = new Map(pods.filter(isPodReady).map((pod) => [pod, untilAvailableMs(pod, minReadySeconds, ageOf)]));
  return {
    isAvailable: (pod) => (waitsMs.get(pod) ?? Infinity) <= 0,
    requeueAfterMs: soonestMs([...waitsMs.values()]),
  };
}

/** The shortest of the waits that have yet to end. */
export function soonestMs(waitsMs: readonly (number | undefined)[]): number | undefined {
  const shortest = waitsMs.reduce<number>((best, ms = 0) => (ms > 0 ? Math.min(best, ms) : best), Infinity);
  return Number.isFinite(shortest) ? shortest : undefined;
}

function untilAvailableMs({ status }: Pod, minReadySeconds: number | undefined, ageOf: AgeOf): number {
  if (!minReadySeconds) return 0;
  const readySince = findCondition(status.conditions, "Ready")?.lastTransitionTime;
  return readySince ? minReadySeconds * 1000 - ageOf(readySince) : Infinity;
}
