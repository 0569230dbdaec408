// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export interface Claim {
  namespace: string;
  uid: string;
  name: string;
}

export interface Device {
  requestNames: string[];
  poolName: string;
  deviceName: string;
  cdiDeviceIds: string[];
}

export interface NodePrepareResourceResponse {
  devices: Device[];
  error: string;
}

export interface NodePrepareResourcesRequest {
  claims: Claim[];
}

export interface NodePrepareResourcesResponse {
  claims: Record<string, NodePrepareResourceResponse>;
}

export interface NodeUnprepareResourceResponse {
  error: string;
}

export interface NodeUnprepareResourcesRequest {
  claims: Claim[];
}

export interface NodeUnprepareResourcesResponse {
  claims: Record<string, NodeUnprepareResourceResponse>;
}

export const SCHEMA: grpc.Schema = {
  messages: {
    Claim: [[1,"namespace","string"],[2,"uid","string"],[3,"name","string"]],
    Device: [[1,"requestNames","string","list"],[2,"poolName","string"],[3,"deviceName","string"],[4,"cdiDeviceIds","string","list"]],
    NodePrepareResourceResponse: [[1,"devices","Device","list"],[2,"error","string"]],
    NodePrepareResourcesRequest: [[1,"claims","Claim","list"]],
    NodePrepareResourcesResponse: [[1,"claims","NodePrepareResourceResponse","map"]],
    NodeUnprepareResourceResponse: [[1,"error","string"]],
    NodeUnprepareResourcesRequest: [[1,"claims","Claim","list"]],
    NodeUnprepareResourcesResponse: [[1,"claims","NodeUnprepareResourceResponse","map"]],
  },
  enums: {
  },
};

export interface DRAPlugin {
  nodePrepareResources: grpc.Rpc<"unary", NodePrepareResourcesRequest, NodePrepareResourcesResponse>;
  nodeUnprepareResources: grpc.Rpc<"unary", NodeUnprepareResourcesRequest, NodeUnprepareResourcesResponse>;
}

export const DRA_PLUGIN: grpc.Service<DRAPlugin> = {
  schema: SCHEMA,
  methods: {
    nodePrepareResources: {"path":"/k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin/NodePrepareResources","request":"NodePrepareResourcesRequest","response":"NodePrepareResourcesResponse","kind":"unary"},
    nodeUnprepareResources: {"path":"/k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin/NodeUnprepareResources","request":"NodeUnprepareResourcesRequest","response":"NodeUnprepareResourcesResponse","kind":"unary"},
  },
};
