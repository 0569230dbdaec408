import { withCondition } from "../../../api/conditions.ts";
import type { HorizontalPodAutoscalerStatus } from "../../../api/generated/autoscaling-v2.ts";
import type { Occurrence } from "../../../client/event-recorder.ts";
import type { Limit, Stabilization } from "./behavior.ts";

export const STEP_MESSAGES: Record<Stabilization | Limit, string> = {
  ReadyForNewScale: "recommended size matches current size",
  ScaleUpStabilized: "recent recommendations were lower than current one, applying the lowest recent recommendation",
  ScaleDownStabilized:
    "recent recommendations were higher than current one, applying the highest recent recommendation",
  DesiredWithinRange: "the desired count is within the acceptable range",
  ScaleUpLimit: "the desired replica count is increasing faster than the maximum scale rate",
  ScaleDownLimit: "the desired replica count is decreasing faster than the maximum scale rate",
  TooManyReplicas: "the desired replica count is more than the maximum replica count",
  TooFewReplicas: "the desired replica count is less than the minimum replica count",
};

type ConditionType = "AbleToScale" | "ScalingActive" | "ScalingLimited";

/** What one look at an autoscaler has found: its new status, and its Events. */
export class Report {
  readonly occurrences: Occurrence[] = [];
  readonly now: string;
  readonly #before: HorizontalPodAutoscalerStatus;
  readonly #conditions = new Map<ConditionType, { status: string; reason: string; message: string }>();
  #fields: Partial<HorizontalPodAutoscalerStatus> = {};

  constructor(before: HorizontalPodAutoscalerStatus, now: string) {
    this.#before = before;
    this.now = now;
  }

  // Only each condition's last value counts, so that one which flips within a look is no change to write.
  get status(): HorizontalPodAutoscalerStatus {
    let { conditions } = this.#before;
    for (const [type, rest] of this.#conditions) conditions = withCondition(conditions, { type, ...rest }, this.now);
    return { ...this.#before, ...this.#fields, conditions };
  }

  set(fields: Partial<HorizontalPodAutoscalerStatus>): void {
    this.#fields = { ...this.#fields, ...fields };
  }

  setCondition(type: ConditionType, holds: boolean, reason: string, message: string): void {
    this.#conditions.set(type, { status: holds ? "True" : "False", reason, message });
  }

  warn(reason: string, message: string): void {
    this.occurrences.push({ type: "Warning", reason, message });
  }
}
