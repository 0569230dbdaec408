import type { DeleteOptions } from "../../../api/generated/meta-v1.ts";
import { clone, semanticEqual } from "../../../api/json.ts";
import type { KubeObject, StoredMeta } from "../../../api/object.ts";
import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../../api/owners.ts";
import { formatTime, timeMs } from "../../../api/time.ts";
import type { DeletionRules } from "./strategy.ts";

export type DeletionPlan =
  | { action: "remove" }
  /** It is already on its way, and this request would not hurry it. */
  | { action: "leave" }
  /** Store this copy, which is then removed if nothing holds it. */
  | { action: "mark"; object: KubeObject };

// Keeps the deadline within the years that a timestamp can show.
const MAX_GRACE_SECONDS = 1000 * 365 * 86_400;

export function planDeletion(
  old: KubeObject,
  options: DeleteOptions,
  rules: DeletionRules<KubeObject>,
  nowMs: number,
): DeletionPlan {
  const requested = (options.gracePeriodSeconds ?? 0) < 0 ? 1 : options.gracePeriodSeconds;
  const isWaiting = old.metadata.deletionTimestamp !== undefined && (old.metadata.deletionGracePeriodSeconds ?? 0) > 0;
  if (isWaiting && (requested ?? Infinity) >= (old.metadata.deletionGracePeriodSeconds ?? 0))
    return { action: "leave" };
  if (old.metadata.deletionTimestamp !== undefined && rules.isHeld?.(old)) return { action: "leave" };
  const object = clone(old);
  const { metadata } = object;
  metadata.finalizers = finalizersFor(metadata, options, rules);
  if (isWaiting) shortenGrace(metadata, requested ?? 0, nowMs);
  else if (metadata.deletionTimestamp === undefined && rules.gracePeriodSeconds !== undefined) {
    startGrace(metadata, rules.gracePeriodSeconds(old, requested), nowMs);
  } else if (rules.isHeld?.(old)) metadata.deletionTimestamp ??= formatTime(nowMs);
  else if (metadata.finalizers.length === 0 && (rules.markTerminating === undefined || metadata.deletionTimestamp)) {
    return { action: "remove" };
  } else if (metadata.deletionTimestamp === undefined) startGrace(metadata, 0, nowMs);
  return semanticEqual(metadata, old.metadata) ? { action: "leave" } : { action: "mark", object };
}

function startGrace(metadata: StoredMeta, seconds: number, nowMs: number): void {
  metadata.deletionTimestamp = formatTime(nowMs + Math.min(seconds, MAX_GRACE_SECONDS) * 1000);
  metadata.deletionGracePeriodSeconds = seconds;
  // Controllers that watch generations alone must notice too.
  if (metadata.generation) metadata.generation++;
}

function shortenGrace(metadata: StoredMeta, seconds: number, nowMs: number): void {
  const savedSeconds =
    Math.min(metadata.deletionGracePeriodSeconds ?? 0, MAX_GRACE_SECONDS) - Math.min(seconds, MAX_GRACE_SECONDS);
  const deadlineMs = (timeMs(metadata.deletionTimestamp) ?? nowMs) - savedSeconds * 1000;
  metadata.deletionTimestamp = formatTime(Math.max(deadlineMs, nowMs));
  // Zero would mean "remove at once", which only the request may ask for.
  metadata.deletionGracePeriodSeconds = deadlineMs < nowMs ? Math.min(seconds, 1) : seconds;
}

/** The request's policy holds, then the finalizer that the object already has, then the kind's default. */
function finalizersFor(
  { finalizers = [] }: StoredMeta,
  options: DeleteOptions,
  rules: DeletionRules<KubeObject>,
): string[] {
  if (rules.defaultPropagation === "none") return finalizers;
  const isPolicy = (name: string): boolean => name === ORPHAN_FINALIZER || name === FOREGROUND_FINALIZER;
  const byLegacyOption =
    options.orphanDependents === undefined ? undefined : options.orphanDependents ? "Orphan" : "Background";
  const policy =
    byLegacyOption ?? options.propagationPolicy ?? (finalizers.some(isPolicy) ? undefined : rules.defaultPropagation);
  if (policy === undefined) return finalizers;
  const wanted = policy === "Orphan" ? ORPHAN_FINALIZER : policy === "Foreground" ? FOREGROUND_FINALIZER : undefined;
  const kept = finalizers.filter((name) => !isPolicy(name) || name === wanted);
  return wanted === undefined || kept.includes(wanted) ? kept : [...kept, wanted];
}
