import { POD_DISRUPTION_BUDGETS } from "../../../internal/api/generated/policy-v1.ts";
import type { Seeds } from "../support/seeds.ts";

const time = "2001-02-03T04:05:06Z";
const selector = { matchLabels: { app: "web" }, matchExpressions: [{ key: "tier", operator: "In", values: ["a"] }] };
const condition = { type: "DisruptionAllowed", status: "True", reason: "SufficientPods", message: "one is spare" };

export const seeds: Seeds[] = [
  {
    resource: POD_DISRUPTION_BUDGETS,
    objects: {
      minimal: {},
      full: {
        spec: { minAvailable: 2, selector, unhealthyPodEvictionPolicy: "AlwaysAllow" },
        status: {
          observedGeneration: 1,
          disruptedPods: { "web-1": time },
          disruptionsAllowed: 1,
          currentHealthy: 3,
          desiredHealthy: 2,
          expectedPods: 4,
          conditions: [{ ...condition, observedGeneration: 1, lastTransitionTime: time }],
        },
      },
      share: { spec: { maxUnavailable: "25%", selector: {} } },
    },
  },
];
