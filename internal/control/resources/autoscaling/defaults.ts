import type { HorizontalPodAutoscaler, MetricSpec } from "../../../api/generated/autoscaling-v2.ts";

const DEFAULT_CPU_PERCENT = 80;

export function setAutoscalerDefaults({ spec }: HorizontalPodAutoscaler): void {
  spec.minReplicas ??= 1;
  spec.metrics ??= [cpuMetric()];
  const { behavior } = spec;
  if (behavior === undefined) return;
  const fourPods = { type: "Pods", value: 4, periodSeconds: 15 };
  const allPods = { type: "Percent", value: 100, periodSeconds: 15 };
  behavior.scaleUp = {
    stabilizationWindowSeconds: 0,
    selectPolicy: "Max",
    policies: [fourPods, { ...allPods }],
    ...behavior.scaleUp,
  };
  // The window for scaling down stays unset, so that the controller's setting decides it.
  behavior.scaleDown = { selectPolicy: "Max", policies: [allPods], ...behavior.scaleDown };
}

export function cpuMetric(averageUtilization = DEFAULT_CPU_PERCENT): MetricSpec {
  return { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization } } };
}
