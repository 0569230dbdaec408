// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export type Kind = "UNKNOWN" | "VIEW" | "ACTIVE" | "COMMITTED";

export interface Empty {
}

export interface FieldMask {
  paths: string[];
}

export interface Info {
  name: string;
  parent: string;
  kind: Kind;
  createdAt?: Timestamp;
  updatedAt?: Timestamp;
  labels: Record<string, string>;
}

export interface ListSnapshotsRequest {
  snapshotter: string;
  filters: string[];
}

export interface ListSnapshotsResponse {
  info: Info[];
}

export interface Mount {
  type: string;
  source: string;
  target: string;
  options: string[];
}

export interface RemoveSnapshotRequest {
  snapshotter: string;
  key: string;
}

export interface Timestamp {
  seconds: bigint;
  nanos: number;
}

export interface UpdateSnapshotRequest {
  snapshotter: string;
  info?: Info;
  updateMask?: FieldMask;
}

export interface UpdateSnapshotResponse {
  info?: Info;
}

export interface ViewSnapshotRequest {
  snapshotter: string;
  key: string;
  parent: string;
  labels: Record<string, string>;
}

export interface ViewSnapshotResponse {
  mounts: Mount[];
}

export const SCHEMA: grpc.Schema = {
  messages: {
    Empty: [],
    FieldMask: [[1,"paths","string","list"]],
    Info: [[1,"name","string"],[2,"parent","string"],[3,"kind","Kind"],[4,"createdAt","Timestamp"],[5,"updatedAt","Timestamp"],[6,"labels","string","map"]],
    ListSnapshotsRequest: [[1,"snapshotter","string"],[2,"filters","string","list"]],
    ListSnapshotsResponse: [[1,"info","Info","list"]],
    Mount: [[1,"type","string"],[2,"source","string"],[3,"target","string"],[4,"options","string","list"]],
    RemoveSnapshotRequest: [[1,"snapshotter","string"],[2,"key","string"]],
    Timestamp: [[1,"seconds","int64"],[2,"nanos","int32"]],
    UpdateSnapshotRequest: [[1,"snapshotter","string"],[2,"info","Info"],[3,"updateMask","FieldMask"]],
    UpdateSnapshotResponse: [[1,"info","Info"]],
    ViewSnapshotRequest: [[1,"snapshotter","string"],[2,"key","string"],[3,"parent","string"],[4,"labels","string","map"]],
    ViewSnapshotResponse: [[1,"mounts","Mount","list"]],
  },
  enums: {
    Kind: {"UNKNOWN":0,"VIEW":1,"ACTIVE":2,"COMMITTED":3},
  },
};

export interface Snapshots {
  list: grpc.Rpc<"serverStream", ListSnapshotsRequest, ListSnapshotsResponse>;
  remove: grpc.Rpc<"unary", RemoveSnapshotRequest, Empty>;
  update: grpc.Rpc<"unary", UpdateSnapshotRequest, UpdateSnapshotResponse>;
  view: grpc.Rpc<"unary", ViewSnapshotRequest, ViewSnapshotResponse>;
}

export const SNAPSHOTS: grpc.Service<Snapshots> = {
  schema: SCHEMA,
  methods: {
    list: {"path":"/containerd.services.snapshots.v1.Snapshots/List","request":"ListSnapshotsRequest","response":"ListSnapshotsResponse","kind":"serverStream"},
    remove: {"path":"/containerd.services.snapshots.v1.Snapshots/Remove","request":"RemoveSnapshotRequest","response":"Empty","kind":"unary"},
    update: {"path":"/containerd.services.snapshots.v1.Snapshots/Update","request":"UpdateSnapshotRequest","response":"UpdateSnapshotResponse","kind":"unary"},
    view: {"path":"/containerd.services.snapshots.v1.Snapshots/View","request":"ViewSnapshotRequest","response":"ViewSnapshotResponse","kind":"unary"},
  },
};
