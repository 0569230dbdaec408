// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export interface Any {
  typeUrl: string;
  value: Buffer;
}

export interface ContainerDelete {
  id: string;
}

export interface CreateImageRequest {
  image?: Image;
}

export interface CreateImageResponse {
  image?: Image;
}

export interface CreateRequest {
  id: string;
  labels: Record<string, string>;
}

export interface CreateResponse {
  lease?: Lease;
}

export interface DeleteImageRequest {
  name: string;
  sync: boolean;
}

export interface DeleteRequest {
  id: string;
  sync: boolean;
}

export interface Descriptor {
  mediaType: string;
  digest: string;
  size: bigint;
  annotations: Record<string, string>;
}

export interface Empty {
}

export interface Envelope {
  timestamp?: Timestamp;
  namespace: string;
  topic: string;
  event?: Any;
}

export interface FieldMask {
  paths: string[];
}

export interface Image {
  name: string;
  labels: Record<string, string>;
  target?: Descriptor;
  createdAt?: Timestamp;
  updatedAt?: Timestamp;
}

export interface Lease {
  id: string;
  createdAt?: Timestamp;
  labels: Record<string, string>;
}

export interface ListImagesRequest {
  filters: string[];
}

export interface ListImagesResponse {
  images: Image[];
}

export interface ListRequest {
  filters: string[];
}

export interface ListResponse {
  leases: Lease[];
}

export interface SubscribeRequest {
  filters: string[];
}

export interface TaskExit {
  containerId: string;
  id: string;
  pid: number;
  exitStatus: number;
  exitedAt?: Timestamp;
}

export interface Timestamp {
  seconds: bigint;
  nanos: number;
}

export interface UpdateImageRequest {
  image?: Image;
  updateMask?: FieldMask;
}

export interface UpdateImageResponse {
  image?: Image;
}

export const SCHEMA: grpc.Schema = {
  messages: {
    Any: [[1,"typeUrl","string"],[2,"value","bytes"]],
    ContainerDelete: [[1,"id","string"]],
    CreateImageRequest: [[1,"image","Image"]],
    CreateImageResponse: [[1,"image","Image"]],
    CreateRequest: [[1,"id","string"],[3,"labels","string","map"]],
    CreateResponse: [[1,"lease","Lease"]],
    DeleteImageRequest: [[1,"name","string"],[2,"sync","bool"]],
    DeleteRequest: [[1,"id","string"],[2,"sync","bool"]],
    Descriptor: [[1,"mediaType","string"],[2,"digest","string"],[3,"size","int64"],[5,"annotations","string","map"]],
    Empty: [],
    Envelope: [[1,"timestamp","Timestamp"],[2,"namespace","string"],[3,"topic","string"],[4,"event","Any"]],
    FieldMask: [[1,"paths","string","list"]],
    Image: [[1,"name","string"],[2,"labels","string","map"],[3,"target","Descriptor"],[7,"createdAt","Timestamp"],[8,"updatedAt","Timestamp"]],
    Lease: [[1,"id","string"],[2,"createdAt","Timestamp"],[3,"labels","string","map"]],
    ListImagesRequest: [[1,"filters","string","list"]],
    ListImagesResponse: [[1,"images","Image","list"]],
    ListRequest: [[1,"filters","string","list"]],
    ListResponse: [[1,"leases","Lease","list"]],
    SubscribeRequest: [[1,"filters","string","list"]],
    TaskExit: [[1,"containerId","string"],[2,"id","string"],[3,"pid","uint32"],[4,"exitStatus","uint32"],[5,"exitedAt","Timestamp"]],
    Timestamp: [[1,"seconds","int64"],[2,"nanos","int32"]],
    UpdateImageRequest: [[1,"image","Image"],[2,"updateMask","FieldMask"]],
    UpdateImageResponse: [[1,"image","Image"]],
  },
  enums: {
  },
};

export interface Events {
  subscribe: grpc.Rpc<"serverStream", SubscribeRequest, Envelope>;
}

export const EVENTS: grpc.Service<Events> = {
  schema: SCHEMA,
  methods: {
    subscribe: {"path":"/containerd.services.events.v1.Events/Subscribe","request":"SubscribeRequest","response":"Envelope","kind":"serverStream"},
  },
};

export interface Images {
  create: grpc.Rpc<"unary", CreateImageRequest, CreateImageResponse>;
  delete: grpc.Rpc<"unary", DeleteImageRequest, Empty>;
  list: grpc.Rpc<"unary", ListImagesRequest, ListImagesResponse>;
  update: grpc.Rpc<"unary", UpdateImageRequest, UpdateImageResponse>;
}

export const IMAGES: grpc.Service<Images> = {
  schema: SCHEMA,
  methods: {
    create: {"path":"/containerd.services.images.v1.Images/Create","request":"CreateImageRequest","response":"CreateImageResponse","kind":"unary"},
    delete: {"path":"/containerd.services.images.v1.Images/Delete","request":"DeleteImageRequest","response":"Empty","kind":"unary"},
    list: {"path":"/containerd.services.images.v1.Images/List","request":"ListImagesRequest","response":"ListImagesResponse","kind":"unary"},
    update: {"path":"/containerd.services.images.v1.Images/Update","request":"UpdateImageRequest","response":"UpdateImageResponse","kind":"unary"},
  },
};

export interface Leases {
  create: grpc.Rpc<"unary", CreateRequest, CreateResponse>;
  delete: grpc.Rpc<"unary", DeleteRequest, Empty>;
  list: grpc.Rpc<"unary", ListRequest, ListResponse>;
}

export const LEASES: grpc.Service<Leases> = {
  schema: SCHEMA,
  methods: {
    create: {"path":"/containerd.services.leases.v1.Leases/Create","request":"CreateRequest","response":"CreateResponse","kind":"unary"},
    delete: {"path":"/containerd.services.leases.v1.Leases/Delete","request":"DeleteRequest","response":"Empty","kind":"unary"},
    list: {"path":"/containerd.services.leases.v1.Leases/List","request":"ListRequest","response":"ListResponse","kind":"unary"},
  },
};
