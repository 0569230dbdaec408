export const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };

const time = "2001-02-03T04:05:06Z";
const metric = { name: "requests", selector: { matchLabels: { verb: "GET" } } };
const describedObject = { apiVersion: "networking.k8s.io/v1", kind: "Ingress", name: "web" };
const total = { type: "Value", value: "10k" };
const average = { type: "AverageValue", averageValue: "500m" };
const utilization = { type: "Utilization", averageUtilization: 60 };
const current = { value: "7k", averageValue: "250m", averageUtilization: 45 };

const SOURCES = {
  Resource: ["resource", { name: "cpu" }, [utilization, average]],
  ContainerResource: ["containerResource", { name: "memory", container: "app" }, [utilization, average]],
  Pods: ["pods", { metric }, [average]],
  Object: ["object", { metric, describedObject }, [total, average]],
  External: ["external", { metric }, [total, average]],
};

/** Each source with each kind of target that it takes, and a reading for it. */
export const METRICS = Object.entries(SOURCES).flatMap(([type, [field, source, targets]]) =>
  targets.map((target) => ({
    spec: { type, [field]: { ...source, target } },
    status: { type, [field]: { ...source, current } },
  })),
);

const policies = [{ type: "Pods", value: 2, periodSeconds: 60 }];

export const fullAutoscaler = {
  spec: {
    scaleTargetRef,
    minReplicas: 2,
    maxReplicas: 10,
    metrics: METRICS.map(({ spec }) => spec),
    behavior: {
      scaleUp: { stabilizationWindowSeconds: 30, selectPolicy: "Min", policies, tolerance: "50m" },
      scaleDown: { stabilizationWindowSeconds: 600, selectPolicy: "Disabled", policies },
    },
  },
  status: {
    observedGeneration: 1,
    lastScaleTime: time,
    currentReplicas: 3,
    desiredReplicas: 4,
    currentMetrics: METRICS.map(({ status }) => status),
    conditions: [{ type: "AbleToScale", status: "True", lastTransitionTime: time, reason: "Ready", message: "3 < 4" }],
  },
};
