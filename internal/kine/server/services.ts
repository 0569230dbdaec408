import { CLUSTER, KV, LEASE, MAINTENANCE, WATCH } from "../../grpc/generated/etcd.ts";
import { GrpcServer } from "../../grpc/server.ts";
import { Context, MAX_REQUEST_BYTES } from "./context.ts";
import { kvHandlers } from "./kv.ts";
import { leaseHandlers } from "./lease.ts";
import type { StoreServerOptions } from "./listener.ts";
import { clusterHandlers, maintenanceHandlers } from "./maintenance.ts";
import { serveWatches } from "./watch.ts";

// Up to here a request that is too large gets etcd's own refusal, and past it gRPC's, before it is read.
const MAX_MESSAGE_BYTES = MAX_REQUEST_BYTES + 512 * 1024;
const MAX_CALLS_PER_CONNECTION = 4096;

export function createServices({ backend, clock, url, snapshot }: StoreServerOptions & { url: string }): GrpcServer {
  const context = new Context(backend, clock);
  return new GrpcServer({ maxRequestBytes: MAX_MESSAGE_BYTES, maxCallsPerConnection: MAX_CALLS_PER_CONNECTION })
    .add(KV, kvHandlers(context))
    .add(WATCH, { watch: (call) => serveWatches(context, call) })
    .add(LEASE, leaseHandlers(context))
    .add(CLUSTER, clusterHandlers(context, url))
    .add(MAINTENANCE, maintenanceHandlers(context, snapshot));
}
