// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export interface DeleteContentRequest {
  digest: string;
}

export interface Empty {
}

export interface FieldMask {
  paths: string[];
}

export interface Info {
  digest: string;
  size: bigint;
  createdAt?: Timestamp;
  updatedAt?: Timestamp;
  labels: Record<string, string>;
}

export interface ListContentRequest {
  filters: string[];
}

export interface ListContentResponse {
  info: Info[];
}

export interface Timestamp {
  seconds: bigint;
  nanos: number;
}

export interface UpdateRequest {
  info?: Info;
  updateMask?: FieldMask;
}

export interface UpdateResponse {
  info?: Info;
}

export const SCHEMA: grpc.Schema = {
  messages: {
    DeleteContentRequest: [[1,"digest","string"]],
    Empty: [],
    FieldMask: [[1,"paths","string","list"]],
    Info: [[1,"digest","string"],[2,"size","int64"],[3,"createdAt","Timestamp"],[4,"updatedAt","Timestamp"],[5,"labels","string","map"]],
    ListContentRequest: [[1,"filters","string","list"]],
    ListContentResponse: [[1,"info","Info","list"]],
    Timestamp: [[1,"seconds","int64"],[2,"nanos","int32"]],
    UpdateRequest: [[1,"info","Info"],[2,"updateMask","FieldMask"]],
    UpdateResponse: [[1,"info","Info"]],
  },
  enums: {
  },
};

export interface Content {
  delete: grpc.Rpc<"unary", DeleteContentRequest, Empty>;
  list: grpc.Rpc<"serverStream", ListContentRequest, ListContentResponse>;
  update: grpc.Rpc<"unary", UpdateRequest, UpdateResponse>;
}

export const CONTENT: grpc.Service<Content> = {
  schema: SCHEMA,
  methods: {
    delete: {"path":"/containerd.services.content.v1.Content/Delete","request":"DeleteContentRequest","response":"Empty","kind":"unary"},
    list: {"path":"/containerd.services.content.v1.Content/List","request":"ListContentRequest","response":"ListContentResponse","kind":"serverStream"},
    update: {"path":"/containerd.services.content.v1.Content/Update","request":"UpdateRequest","response":"UpdateResponse","kind":"unary"},
  },
};
