import type { ResourceFacts } from "./schema-table.ts";

export const METRICS_GROUP = "metrics.k8s.io";

const SHARED = { group: METRICS_GROUP, version: "v1beta1", singular: "", verbs: ["get", "list"], subresources: [] };

/** The resources that upstream leaves to metrics-server, and proa serves itself. */
export const METRICS_FACTS: readonly ResourceFacts[] = [
  { ...SHARED, plural: "nodes", kind: "NodeMetrics", namespaced: false },
  { ...SHARED, plural: "pods", kind: "PodMetrics", namespaced: true },
];
