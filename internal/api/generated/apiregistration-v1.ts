// Written by `npm run generate`.
import type * as object from "../object.ts";
import type * as metaV1 from "./meta-v1.ts";

export const API_SERVICES: object.Resource<APIService> = { group: "apiregistration.k8s.io", version: "v1", plural: "apiservices", kind: "APIService", namespaced: false };

export interface APIService {
  apiVersion?: string;
  kind?: string;
  metadata: object.StoredMeta;
  spec: APIServiceSpec;
  status: APIServiceStatus;
}

export interface APIServiceCondition {
  type: string;
  status: string;
  lastTransitionTime?: string | null;
  reason?: string;
  message?: string;
}

export interface APIServiceList {
  apiVersion?: string;
  kind?: string;
  metadata: metaV1.ListMeta;
  items?: APIService[] | null;
}

export interface APIServiceSpec {
  service?: ServiceReference;
  group?: string;
  version?: string;
  insecureSkipTLSVerify?: boolean;
  caBundle?: string;
  groupPriorityMinimum: number;
  versionPriority: number;
}

export interface APIServiceStatus {
  conditions?: APIServiceCondition[];
}

export interface ServiceReference {
  namespace?: string;
  name?: string;
  port?: number;
}
