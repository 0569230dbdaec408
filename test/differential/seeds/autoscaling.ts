import * as v1 from "../../../internal/api/generated/autoscaling-v1.ts";
import * as v2 from "../../../internal/api/generated/autoscaling-v2.ts";
import type { Seeds } from "../support/seeds.ts";
import { fullAutoscaler, scaleTargetRef } from "./parts/autoscalers.ts";

const minimal = { spec: { scaleTargetRef, maxReplicas: 3 } };
const { currentMetrics: _metrics, conditions: _conditions, ...counts } = fullAutoscaler.status;

export const seeds: Seeds[] = [
  { resource: v2.HORIZONTAL_POD_AUTOSCALERS, objects: { minimal, full: fullAutoscaler } },
  {
    resource: v1.HORIZONTAL_POD_AUTOSCALERS,
    objects: {
      minimal,
      full: {
        spec: { scaleTargetRef, minReplicas: 2, maxReplicas: 10, targetCPUUtilizationPercentage: 60 },
        status: { ...counts, currentCPUUtilizationPercentage: 45 },
      },
    },
  },
];
