// Written by `npm run generate`.
import type * as object from "../object.ts";
import type * as coreV1 from "./core-v1.ts";
import type * as metaV1 from "./meta-v1.ts";

export const ENDPOINT_SLICES: object.Resource<EndpointSlice> = { group: "discovery.k8s.io", version: "v1", plural: "endpointslices", kind: "EndpointSlice", namespaced: true };

export interface Endpoint {
  addresses?: string[] | null;
  conditions: EndpointConditions;
  hostname?: string;
  targetRef?: coreV1.ObjectReference;
  deprecatedTopology?: Record<string, string>;
  nodeName?: string;
  zone?: string;
  hints?: EndpointHints;
}

export interface EndpointConditions {
  ready?: boolean;
  serving?: boolean;
  terminating?: boolean;
}

export interface EndpointHints {
  forZones?: ForZone[];
  forNodes?: ForNode[];
}

export interface EndpointPort {
  name?: string;
  protocol?: "SCTP" | "TCP" | "UDP";
  port?: number;
  appProtocol?: string;
}

export interface EndpointSlice {
  apiVersion?: string;
  kind?: string;
  metadata: object.NamespacedMeta;
  addressType: "FQDN" | "IPv4" | "IPv6";
  endpoints?: Endpoint[] | null;
  ports?: EndpointPort[] | null;
}

export interface EndpointSliceList {
  apiVersion?: string;
  kind?: string;
  metadata: metaV1.ListMeta;
  items?: EndpointSlice[] | null;
}

export interface ForNode {
  name: string;
}

export interface ForZone {
  name: string;
}
