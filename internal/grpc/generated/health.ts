// Written by `npm run generate`.
import type * as grpc from "../schema.ts";

export type HealthCheckResponseServingStatus = "UNKNOWN" | "SERVING" | "NOT_SERVING" | "SERVICE_UNKNOWN";

export interface HealthCheckRequest {
  service: string;
}

export interface HealthCheckResponse {
  status: HealthCheckResponseServingStatus;
}

export const SCHEMA: grpc.Schema = {
  messages: {
    HealthCheckRequest: [[1,"service","string"]],
    HealthCheckResponse: [[1,"status","HealthCheckResponseServingStatus"]],
  },
  enums: {
    HealthCheckResponseServingStatus: {"UNKNOWN":0,"SERVING":1,"NOT_SERVING":2,"SERVICE_UNKNOWN":3},
  },
};

export interface Health {
  check: grpc.Rpc<"unary", HealthCheckRequest, HealthCheckResponse>;
}

export const HEALTH: grpc.Service<Health> = {
  schema: SCHEMA,
  methods: {
    check: {"path":"/grpc.health.v1.Health/Check","request":"HealthCheckRequest","response":"HealthCheckResponse","kind":"unary"},
  },
};
