import type { Strategy } from "../apiserver/registry/strategy.ts";
import { autoscalerStrategy, autoscalerV1Strategy } from "./autoscaling/autoscaler.ts";
import { podDisruptionBudgetStrategy } from "./policy/pod-disruption-budget.ts";
import { priorityClassStrategy } from "./scheduling/priority-class.ts";

export const clusterStrategies: Strategy[] = [
  autoscalerStrategy,
  autoscalerV1Strategy,
  podDisruptionBudgetStrategy,
  priorityClassStrategy,
];
