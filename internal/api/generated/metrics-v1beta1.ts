// Written by `npm run generate`.
import type * as object from "../object.ts";
import type * as metaV1 from "./meta-v1.ts";

export const NODE_METRICS: object.Resource<NodeMetrics> = { group: "metrics.k8s.io", version: "v1beta1", plural: "nodes", kind: "NodeMetrics", namespaced: false };
export const POD_METRICS: object.Resource<PodMetrics> = { group: "metrics.k8s.io", version: "v1beta1", plural: "pods", kind: "PodMetrics", namespaced: true };

export interface ContainerMetrics {
  name: string;
  usage?: Record<string, string> | null;
}

export interface NodeMetrics {
  apiVersion?: string;
  kind?: string;
  metadata: object.StoredMeta;
  timestamp?: string | null;
  window: string;
  usage?: Record<string, string> | null;
}

export interface NodeMetricsList {
  apiVersion?: string;
  kind?: string;
  metadata: metaV1.ListMeta;
  items?: NodeMetrics[] | null;
}

export interface PodMetrics {
  apiVersion?: string;
  kind?: string;
  metadata: object.NamespacedMeta;
  timestamp?: string | null;
  window: string;
  containers?: ContainerMetrics[] | null;
}

export interface PodMetricsList {
  apiVersion?: string;
  kind?: string;
  metadata: metaV1.ListMeta;
  items?: PodMetrics[] | null;
}
