// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export interface AllocateRequest {
  containerRequests: ContainerAllocateRequest[];
}

export interface AllocateResponse {
  containerResponses: ContainerAllocateResponse[];
}

export interface CDIDevice {
  name: string;
}

export interface ContainerAllocateRequest {
  devicesIds: string[];
}

export interface ContainerAllocateResponse {
  envs: Record<string, string>;
  mounts: Mount[];
  devices: DeviceSpec[];
  annotations: Record<string, string>;
  cdiDevices: CDIDevice[];
}

export interface ContainerPreferredAllocationRequest {
  availableDeviceIDs: string[];
  mustIncludeDeviceIDs: string[];
  allocationSize: number;
}

export interface ContainerPreferredAllocationResponse {
  deviceIDs: string[];
}

export interface Device {
  id: string;
  health: string;
  topology?: TopologyInfo;
}

export interface DevicePluginOptions {
  preStartRequired: boolean;
  getPreferredAllocationAvailable: boolean;
}

export interface DeviceSpec {
  containerPath: string;
  hostPath: string;
  permissions: string;
}

export interface Empty {
}

export interface ListAndWatchResponse {
  devices: Device[];
}

export interface Mount {
  containerPath: string;
  hostPath: string;
  readOnly: boolean;
}

export interface NUMANode {
  id: bigint;
}

export interface PreStartContainerRequest {
  devicesIds: string[];
}

export interface PreStartContainerResponse {
}

export interface PreferredAllocationRequest {
  containerRequests: ContainerPreferredAllocationRequest[];
}

export interface PreferredAllocationResponse {
  containerResponses: ContainerPreferredAllocationResponse[];
}

export interface RegisterRequest {
  version: string;
  endpoint: string;
  resourceName: string;
  options?: DevicePluginOptions;
}

export interface TopologyInfo {
  nodes: NUMANode[];
}

export const SCHEMA: grpc.Schema = {
  messages: {
    AllocateRequest: [[1,"containerRequests","ContainerAllocateRequest","list"]],
    AllocateResponse: [[1,"containerResponses","ContainerAllocateResponse","list"]],
    CDIDevice: [[1,"name","string"]],
    ContainerAllocateRequest: [[1,"devicesIds","string","list"]],
    ContainerAllocateResponse: [[1,"envs","string","map"],[2,"mounts","Mount","list"],[3,"devices","DeviceSpec","list"],[4,"annotations","string","map"],[5,"cdiDevices","CDIDevice","list"]],
    ContainerPreferredAllocationRequest: [[1,"availableDeviceIDs","string","list"],[2,"mustIncludeDeviceIDs","string","list"],[3,"allocationSize","int32"]],
    ContainerPreferredAllocationResponse: [[1,"deviceIDs","string","list"]],
    Device: [[1,"id","string"],[2,"health","string"],[3,"topology","TopologyInfo"]],
    DevicePluginOptions: [[1,"preStartRequired","bool"],[2,"getPreferredAllocationAvailable","bool"]],
    DeviceSpec: [[1,"containerPath","string"],[2,"hostPath","string"],[3,"permissions","string"]],
    Empty: [],
    ListAndWatchResponse: [[1,"devices","Device","list"]],
    Mount: [[1,"containerPath","string"],[2,"hostPath","string"],[3,"readOnly","bool"]],
    NUMANode: [[1,"id","int64"]],
    PreStartContainerRequest: [[1,"devicesIds","string","list"]],
    PreStartContainerResponse: [],
    PreferredAllocationRequest: [[1,"containerRequests","ContainerPreferredAllocationRequest","list"]],
    PreferredAllocationResponse: [[1,"containerResponses","ContainerPreferredAllocationResponse","list"]],
    RegisterRequest: [[1,"version","string"],[2,"endpoint","string"],[3,"resourceName","string"],[4,"options","DevicePluginOptions"]],
    TopologyInfo: [[1,"nodes","NUMANode","list"]],
  },
  enums: {
  },
};

export interface Registration {
  register: grpc.Rpc<"unary", RegisterRequest, Empty>;
}

export const REGISTRATION: grpc.Service<Registration> = {
  schema: SCHEMA,
  methods: {
    register: {"path":"/v1beta1.Registration/Register","request":"RegisterRequest","response":"Empty","kind":"unary"},
  },
};

export interface DevicePlugin {
  allocate: grpc.Rpc<"unary", AllocateRequest, AllocateResponse>;
  getDevicePluginOptions: grpc.Rpc<"unary", Empty, DevicePluginOptions>;
  getPreferredAllocation: grpc.Rpc<"unary", PreferredAllocationRequest, PreferredAllocationResponse>;
  listAndWatch: grpc.Rpc<"serverStream", Empty, ListAndWatchResponse>;
  preStartContainer: grpc.Rpc<"unary", PreStartContainerRequest, PreStartContainerResponse>;
}

export const DEVICE_PLUGIN: grpc.Service<DevicePlugin> = {
  schema: SCHEMA,
  methods: {
    allocate: {"path":"/v1beta1.DevicePlugin/Allocate","request":"AllocateRequest","response":"AllocateResponse","kind":"unary"},
    getDevicePluginOptions: {"path":"/v1beta1.DevicePlugin/GetDevicePluginOptions","request":"Empty","response":"DevicePluginOptions","kind":"unary"},
    getPreferredAllocation: {"path":"/v1beta1.DevicePlugin/GetPreferredAllocation","request":"PreferredAllocationRequest","response":"PreferredAllocationResponse","kind":"unary"},
    listAndWatch: {"path":"/v1beta1.DevicePlugin/ListAndWatch","request":"Empty","response":"ListAndWatchResponse","kind":"serverStream"},
    preStartContainer: {"path":"/v1beta1.DevicePlugin/PreStartContainer","request":"PreStartContainerRequest","response":"PreStartContainerResponse","kind":"unary"},
  },
};
