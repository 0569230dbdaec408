import type { HorizontalPodAutoscalerSpec, HPAScalingRules } from "../../../api/generated/autoscaling-v2.ts";

/** What an autoscaler has wanted and done lately, oldest first. Times are on the monotonic clock. */
export interface History {
  wishes: { atMs: number; replicas: number }[];
  /** Negative for a scale-down. */
  changes: { atMs: number; replicas: number }[];
}

export type Stabilization = "ReadyForNewScale" | "ScaleUpStabilized" | "ScaleDownStabilized";
export type Limit = "DesiredWithinRange" | "ScaleUpLimit" | "ScaleDownLimit" | "TooManyReplicas" | "TooFewReplicas";

export interface Moment {
  current: number;
  history: History;
  nowMs: number;
  /** For an autoscaler that names no window for scaling down. */
  downscaleStabilizationMs: number;
}

// The longest window and period that the API accepts.
const LONGEST_WINDOW_MS = 3_600_000;

/** How far to follow the metrics' wish now: within the stabilization windows, the policies' rates and the range. */
export function planStep(
  spec: HorizontalPodAutoscalerSpec,
  wish: number,
  moment: Moment,
): { replicas: number; stabilization: Stabilization; limit: Limit } {
  const { behavior, minReplicas = 1, maxReplicas } = spec;
  const { current } = moment;
  const steady = stabilize(spec, wish, moment);
  const isRising = behavior !== undefined && wish >= current;
  const stabilization = steady === wish ? "ReadyForNewScale" : isRising ? "ScaleUpStabilized" : "ScaleDownStabilized";
  const most = behavior ? current + allowance(behavior.scaleUp, 1, moment) : Math.max(2 * current, 4);
  const least = behavior ? current - allowance(behavior.scaleDown, -1, moment) : 0;
  const replicas = Math.max(minReplicas, least, Math.min(maxReplicas, most, steady));
  const upperLimit = most < maxReplicas ? "ScaleUpLimit" : "TooManyReplicas";
  const lowerLimit = least > minReplicas ? "ScaleDownLimit" : "TooFewReplicas";
  const limit = replicas === steady ? "DesiredWithinRange" : replicas < steady ? upperLimit : lowerLimit;
  return { replicas, stabilization, limit };
}

/** Drops what no window can reach any more. */
export function pruneHistory({ wishes, changes }: History, nowMs: number, downscaleStabilizationMs: number): History {
  const isRecent = ({ atMs }: { atMs: number }) => nowMs - atMs < Math.max(LONGEST_WINDOW_MS, downscaleStabilizationMs);
  // Of a run of equal wishes, the last stays in a window longest.
  const distinct = wishes.filter(({ replicas }, index) => wishes[index + 1]?.replicas !== replicas);
  return { wishes: distinct.filter(isRecent), changes: changes.filter(isRecent) };
}

function stabilize({ behavior }: HorizontalPodAutoscalerSpec, wish: number, moment: Moment): number {
  const { current, history, nowMs, downscaleStabilizationMs } = moment;
  const wishesWithin = (rules: HPAScalingRules | undefined, standardMs: number): number[] => {
    const windowMs = (rules?.stabilizationWindowSeconds ?? standardMs / 1000) * 1000;
    return [wish, ...history.wishes.filter(({ atMs }) => nowMs - atMs < windowMs).map(({ replicas }) => replicas)];
  };
  const highest = Math.max(...wishesWithin(behavior?.scaleDown, downscaleStabilizationMs));
  if (behavior === undefined) return highest;
  return Math.min(highest, Math.max(current, Math.min(...wishesWithin(behavior.scaleUp, 0))));
}

/** How many replicas the policies let come (direction 1) or go (-1) now. */
function allowance(rules: HPAScalingRules | undefined, direction: 1 | -1, { current, history, nowMs }: Moment): number {
  if (rules?.selectPolicy === "Disabled") return 0;
  const steps = (rules?.policies ?? []).map(({ type, value, periodSeconds }) => {
    const inPeriod = history.changes.filter(({ atMs }) => nowMs - atMs < periodSeconds * 1000);
    const atStart = inPeriod.reduce((count, { replicas }) => count - replicas, current);
    const share = atStart * (1 + (direction * value) / 100);
    const bound = type === "Pods" ? atStart + direction * value : direction > 0 ? Math.ceil(share) : Math.trunc(share);
    return direction * (bound - current);
  });
  if (steps.length === 0) return Infinity;
  return Math.max(
    0,
    steps.reduce((a, b) => (rules?.selectPolicy === "Min" ? Math.min(a, b) : Math.max(a, b))),
  );
}
