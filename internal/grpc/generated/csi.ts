// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export type NodeServiceCapabilityRPCType = "UNKNOWN" | "STAGE_UNSTAGE_VOLUME" | "GET_VOLUME_STATS" | "EXPAND_VOLUME" | "VOLUME_CONDITION" | "SINGLE_NODE_MULTI_WRITER" | "VOLUME_MOUNT_GROUP";

export type VolumeCapabilityAccessModeMode = "UNKNOWN" | "SINGLE_NODE_WRITER" | "SINGLE_NODE_READER_ONLY" | "MULTI_NODE_READER_ONLY" | "MULTI_NODE_SINGLE_WRITER" | "MULTI_NODE_MULTI_WRITER" | "SINGLE_NODE_SINGLE_WRITER" | "SINGLE_NODE_MULTI_WRITER";

export type VolumeUsageUnit = "UNKNOWN" | "BYTES" | "INODES";

export interface CapacityRange {
  requiredBytes: bigint;
  limitBytes: bigint;
}

export interface NodeExpandVolumeRequest {
  volumeId: string;
  volumePath: string;
  capacityRange?: CapacityRange;
  stagingTargetPath: string;
  volumeCapability?: VolumeCapability;
  secrets: Record<string, string>;
}

export interface NodeExpandVolumeResponse {
  capacityBytes: bigint;
}

export interface NodeGetCapabilitiesRequest {
}

export interface NodeGetCapabilitiesResponse {
  capabilities: NodeServiceCapability[];
}

export interface NodeGetInfoRequest {
}

export interface NodeGetInfoResponse {
  nodeId: string;
  maxVolumesPerNode: bigint;
  accessibleTopology?: Topology;
}

export interface NodeGetVolumeStatsRequest {
  volumeId: string;
  volumePath: string;
  stagingTargetPath: string;
}

export interface NodeGetVolumeStatsResponse {
  usage: VolumeUsage[];
  volumeCondition?: VolumeCondition;
}

export interface NodePublishVolumeRequest {
  volumeId: string;
  publishContext: Record<string, string>;
  stagingTargetPath: string;
  targetPath: string;
  volumeCapability?: VolumeCapability;
  readonly: boolean;
  secrets: Record<string, string>;
  volumeContext: Record<string, string>;
}

export interface NodePublishVolumeResponse {
}

export interface NodeServiceCapability {
  rpc?: NodeServiceCapabilityRPC;
}

export interface NodeServiceCapabilityRPC {
  type: NodeServiceCapabilityRPCType;
}

export interface NodeStageVolumeRequest {
  volumeId: string;
  publishContext: Record<string, string>;
  stagingTargetPath: string;
  volumeCapability?: VolumeCapability;
  secrets: Record<string, string>;
  volumeContext: Record<string, string>;
}

export interface NodeStageVolumeResponse {
}

export interface NodeUnpublishVolumeRequest {
  volumeId: string;
  targetPath: string;
}

export interface NodeUnpublishVolumeResponse {
}

export interface NodeUnstageVolumeRequest {
  volumeId: string;
  stagingTargetPath: string;
}

export interface NodeUnstageVolumeResponse {
}

export interface Topology {
  segments: Record<string, string>;
}

export interface VolumeCapability {
  block?: VolumeCapabilityBlockVolume;
  mount?: VolumeCapabilityMountVolume;
  accessMode?: VolumeCapabilityAccessMode;
}

export interface VolumeCapabilityAccessMode {
  mode: VolumeCapabilityAccessModeMode;
}

export interface VolumeCapabilityBlockVolume {
}

export interface VolumeCapabilityMountVolume {
  fsType: string;
  mountFlags: string[];
  volumeMountGroup: string;
}

export interface VolumeCondition {
  abnormal: boolean;
  message: string;
}

export interface VolumeUsage {
  available: bigint;
  total: bigint;
  used: bigint;
  unit: VolumeUsageUnit;
}

export const SCHEMA: grpc.Schema = {
  messages: {
    CapacityRange: [[1,"requiredBytes","int64"],[2,"limitBytes","int64"]],
    NodeExpandVolumeRequest: [[1,"volumeId","string"],[2,"volumePath","string"],[3,"capacityRange","CapacityRange"],[4,"stagingTargetPath","string"],[5,"volumeCapability","VolumeCapability"],[6,"secrets","string","map"]],
    NodeExpandVolumeResponse: [[1,"capacityBytes","int64"]],
    NodeGetCapabilitiesRequest: [],
    NodeGetCapabilitiesResponse: [[1,"capabilities","NodeServiceCapability","list"]],
    NodeGetInfoRequest: [],
    NodeGetInfoResponse: [[1,"nodeId","string"],[2,"maxVolumesPerNode","int64"],[3,"accessibleTopology","Topology"]],
    NodeGetVolumeStatsRequest: [[1,"volumeId","string"],[2,"volumePath","string"],[3,"stagingTargetPath","string"]],
    NodeGetVolumeStatsResponse: [[1,"usage","VolumeUsage","list"],[2,"volumeCondition","VolumeCondition"]],
    NodePublishVolumeRequest: [[1,"volumeId","string"],[2,"publishContext","string","map"],[3,"stagingTargetPath","string"],[4,"targetPath","string"],[5,"volumeCapability","VolumeCapability"],[6,"readonly","bool"],[7,"secrets","string","map"],[8,"volumeContext","string","map"]],
    NodePublishVolumeResponse: [],
    NodeServiceCapability: [[1,"rpc","NodeServiceCapabilityRPC","optional"]],
    NodeServiceCapabilityRPC: [[1,"type","NodeServiceCapabilityRPCType"]],
    NodeStageVolumeRequest: [[1,"volumeId","string"],[2,"publishContext","string","map"],[3,"stagingTargetPath","string"],[4,"volumeCapability","VolumeCapability"],[5,"secrets","string","map"],[6,"volumeContext","string","map"]],
    NodeStageVolumeResponse: [],
    NodeUnpublishVolumeRequest: [[1,"volumeId","string"],[2,"targetPath","string"]],
    NodeUnpublishVolumeResponse: [],
    NodeUnstageVolumeRequest: [[1,"volumeId","string"],[2,"stagingTargetPath","string"]],
    NodeUnstageVolumeResponse: [],
    Topology: [[1,"segments","string","map"]],
    VolumeCapability: [[1,"block","VolumeCapabilityBlockVolume","optional"],[2,"mount","VolumeCapabilityMountVolume","optional"],[3,"accessMode","VolumeCapabilityAccessMode"]],
    VolumeCapabilityAccessMode: [[1,"mode","VolumeCapabilityAccessModeMode"]],
    VolumeCapabilityBlockVolume: [],
    VolumeCapabilityMountVolume: [[1,"fsType","string"],[2,"mountFlags","string","list"],[3,"volumeMountGroup","string"]],
    VolumeCondition: [[1,"abnormal","bool"],[2,"message","string"]],
    VolumeUsage: [[1,"available","int64"],[2,"total","int64"],[3,"used","int64"],[4,"unit","VolumeUsageUnit"]],
  },
  enums: {
    NodeServiceCapabilityRPCType: {"UNKNOWN":0,"STAGE_UNSTAGE_VOLUME":1,"GET_VOLUME_STATS":2,"EXPAND_VOLUME":3,"VOLUME_CONDITION":4,"SINGLE_NODE_MULTI_WRITER":5,"VOLUME_MOUNT_GROUP":6},
    VolumeCapabilityAccessModeMode: {"UNKNOWN":0,"SINGLE_NODE_WRITER":1,"SINGLE_NODE_READER_ONLY":2,"MULTI_NODE_READER_ONLY":3,"MULTI_NODE_SINGLE_WRITER":4,"MULTI_NODE_MULTI_WRITER":5,"SINGLE_NODE_SINGLE_WRITER":6,"SINGLE_NODE_MULTI_WRITER":7},
    VolumeUsageUnit: {"UNKNOWN":0,"BYTES":1,"INODES":2},
  },
};

export interface Node {
  nodeExpandVolume: grpc.Rpc<"unary", NodeExpandVolumeRequest, NodeExpandVolumeResponse>;
  nodeGetCapabilities: grpc.Rpc<"unary", NodeGetCapabilitiesRequest, NodeGetCapabilitiesResponse>;
  nodeGetInfo: grpc.Rpc<"unary", NodeGetInfoRequest, NodeGetInfoResponse>;
  nodeGetVolumeStats: grpc.Rpc<"unary", NodeGetVolumeStatsRequest, NodeGetVolumeStatsResponse>;
  nodePublishVolume: grpc.Rpc<"unary", NodePublishVolumeRequest, NodePublishVolumeResponse>;
  nodeStageVolume: grpc.Rpc<"unary", NodeStageVolumeRequest, NodeStageVolumeResponse>;
  nodeUnpublishVolume: grpc.Rpc<"unary", NodeUnpublishVolumeRequest, NodeUnpublishVolumeResponse>;
  nodeUnstageVolume: grpc.Rpc<"unary", NodeUnstageVolumeRequest, NodeUnstageVolumeResponse>;
}

export const NODE: grpc.Service<Node> = {
  schema: SCHEMA,
  methods: {
    nodeExpandVolume: {"path":"/csi.v1.Node/NodeExpandVolume","request":"NodeExpandVolumeRequest","response":"NodeExpandVolumeResponse","kind":"unary"},
    nodeGetCapabilities: {"path":"/csi.v1.Node/NodeGetCapabilities","request":"NodeGetCapabilitiesRequest","response":"NodeGetCapabilitiesResponse","kind":"unary"},
    nodeGetInfo: {"path":"/csi.v1.Node/NodeGetInfo","request":"NodeGetInfoRequest","response":"NodeGetInfoResponse","kind":"unary"},
    nodeGetVolumeStats: {"path":"/csi.v1.Node/NodeGetVolumeStats","request":"NodeGetVolumeStatsRequest","response":"NodeGetVolumeStatsResponse","kind":"unary"},
    nodePublishVolume: {"path":"/csi.v1.Node/NodePublishVolume","request":"NodePublishVolumeRequest","response":"NodePublishVolumeResponse","kind":"unary"},
    nodeStageVolume: {"path":"/csi.v1.Node/NodeStageVolume","request":"NodeStageVolumeRequest","response":"NodeStageVolumeResponse","kind":"unary"},
    nodeUnpublishVolume: {"path":"/csi.v1.Node/NodeUnpublishVolume","request":"NodeUnpublishVolumeRequest","response":"NodeUnpublishVolumeResponse","kind":"unary"},
    nodeUnstageVolume: {"path":"/csi.v1.Node/NodeUnstageVolume","request":"NodeUnstageVolumeRequest","response":"NodeUnstageVolumeResponse","kind":"unary"},
  },
};
