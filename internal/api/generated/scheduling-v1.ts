// Written by `npm run generate`.
import type * as object from "../object.ts";
import type * as metaV1 from "./meta-v1.ts";

export const PRIORITY_CLASSES: object.Resource<PriorityClass> = { group: "scheduling.k8s.io", version: "v1", plural: "priorityclasses", kind: "PriorityClass", namespaced: false };

export interface PriorityClass {
  apiVersion?: string;
  kind?: string;
  metadata: object.StoredMeta;
  value: number;
  globalDefault?: boolean;
  description?: string;
  preemptionPolicy?: "Never" | "PreemptLowerPriority";
}

export interface PriorityClassList {
  apiVersion?: string;
  kind?: string;
  metadata: metaV1.ListMeta;
  items?: PriorityClass[] | null;
}
