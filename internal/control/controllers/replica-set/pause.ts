import type { Pod } from "../../../api/generated/core-v1.ts";
import { backoffMs } from "../../../clock/clock.ts";
import type { AgeOf } from "../ages.ts";

const BACKOFF = { initialMs: 5000, maxMs: 300_000 };
const MEMORY_MS = 3_600_000;
const FREE_ROUNDS = 2;

/**
 * How long to wait before making more pods. A node that is short of disk fails each pod that is bound to it at once,
 * and replacing those without pause would fill the store. So once all have failed more than twice over, it backs off.
 */
export function planPauseMs(replicas: number, pods: readonly Pod[], ageOf: AgeOf): number {
  const agesMs = pods
    .filter(({ status }) => status.phase === "Failed")
    .map(({ metadata }) => ageOf(metadata.creationTimestamp))
    .filter((ageMs) => ageMs < MEMORY_MS);
  const rounds = Math.floor(agesMs.length / Math.max(1, replicas)) - FREE_ROUNDS;
  if (rounds <= 0) return 0;
  return Math.max(0, backoffMs(BACKOFF, rounds) - agesMs.reduce((a, b) => Math.min(a, b)));
}
