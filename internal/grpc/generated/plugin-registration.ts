// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export interface InfoRequest {
}

export interface PluginInfo {
  type: string;
  name: string;
  endpoint: string;
  supportedVersions: string[];
}

export interface RegistrationStatus {
  pluginRegistered: boolean;
  error: string;
}

export interface RegistrationStatusResponse {
}

export const SCHEMA: grpc.Schema = {
  messages: {
    InfoRequest: [],
    PluginInfo: [[1,"type","string"],[2,"name","string"],[3,"endpoint","string"],[4,"supportedVersions","string","list"]],
    RegistrationStatus: [[1,"pluginRegistered","bool"],[2,"error","string"]],
    RegistrationStatusResponse: [],
  },
  enums: {
  },
};

export interface Registration {
  getInfo: grpc.Rpc<"unary", InfoRequest, PluginInfo>;
  notifyRegistrationStatus: grpc.Rpc<"unary", RegistrationStatus, RegistrationStatusResponse>;
}

export const REGISTRATION: grpc.Service<Registration> = {
  schema: SCHEMA,
  methods: {
    getInfo: {"path":"/pluginregistration.Registration/GetInfo","request":"InfoRequest","response":"PluginInfo","kind":"unary"},
    notifyRegistrationStatus: {"path":"/pluginregistration.Registration/NotifyRegistrationStatus","request":"RegistrationStatus","response":"RegistrationStatusResponse","kind":"unary"},
  },
};
