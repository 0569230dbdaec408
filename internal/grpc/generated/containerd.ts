// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export interface Any {
  typeUrl: string;
  value: Buffer;
}

export interface ContainerDelete {
  id: string;
}

export interface Envelope {
  timestamp?: Timestamp;
  namespace: string;
  topic: string;
  event?: Any;
}

export interface SubscribeRequest {
  filters: string[];
}

export interface TaskDelete {
  containerId: string;
  pid: number;
  exitStatus: number;
  exitedAt?: Timestamp;
  id: string;
}

export interface TaskExit {
  containerId: string;
  id: string;
  pid: number;
  exitStatus: number;
  exitedAt?: Timestamp;
}

export interface TaskOOM {
  containerId: string;
}

export interface TaskStart {
  containerId: string;
  pid: number;
}

export interface Timestamp {
  seconds: bigint;
  nanos: number;
}

export const SCHEMA: grpc.Schema = {
  messages: {
    Any: [[1,"typeUrl","string"],[2,"value","bytes"]],
    ContainerDelete: [[1,"id","string"]],
    Envelope: [[1,"timestamp","Timestamp"],[2,"namespace","string"],[3,"topic","string"],[4,"event","Any"]],
    SubscribeRequest: [[1,"filters","string","list"]],
    TaskDelete: [[1,"containerId","string"],[2,"pid","uint32"],[3,"exitStatus","uint32"],[4,"exitedAt","Timestamp"],[5,"id","string"]],
    TaskExit: [[1,"containerId","string"],[2,"id","string"],[3,"pid","uint32"],[4,"exitStatus","uint32"],[5,"exitedAt","Timestamp"]],
    TaskOOM: [[1,"containerId","string"]],
    TaskStart: [[1,"containerId","string"],[2,"pid","uint32"]],
    Timestamp: [[1,"seconds","int64"],[2,"nanos","int32"]],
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
