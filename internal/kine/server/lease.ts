import type * as etcd from "../../grpc/generated/etcd.ts";
import type { Handlers } from "../../grpc/server.ts";
import { keyToBytes } from "../keys.ts";
import { isStoreError } from "../store.ts";
import { type Context, toGrpcError, toNumber } from "./context.ts";

export function leaseHandlers(context: Context): Handlers<etcd.Lease> {
  const { backend } = context;
  const renew = context.handler(async (id: bigint) => {
    const lease = await backend.keepLeaseAlive(id).catch((error: unknown) => {
      // The stream may serve other leases, so it goes on.
      if (!isStoreError(error, "LeaseNotFound")) throw toGrpcError(error);
      return { ttlSeconds: 0 };
    });
    return { header: await context.currentHeader(), id, ttl: lease.ttlSeconds };
  });
  return {
    leaseGrant: context.handler(async (request) => {
      const { id, ttlSeconds } = await backend.grantLease({ id: request.id, ttlSeconds: toNumber(request.ttl) });
      return { header: await context.currentHeader(), id, ttl: ttlSeconds };
    }),
    leaseRevoke: context.handler(async ({ id }) => {
      await backend.revokeLease(id);
      return { header: await context.currentHeader() };
    }),
    async leaseKeepAlive({ requests, send }) {
      for await (const { id } of requests) await send(await renew(id, { requestBytes: 0 }));
    },
    leaseTimeToLive: context.handler(async ({ id, keys }) => {
      const lease = await backend.leaseTimeToLive(id, { keys });
      const status = {
        ttl: lease?.remainingSeconds ?? -1,
        grantedTTL: lease?.ttlSeconds,
        keys: lease?.keys?.map(keyToBytes),
      };
      return { header: await context.currentHeader(), id, ...status };
    }),
    leaseLeases: context.handler(async () => {
      const leases = (await backend.listLeases()).map((id) => ({ id }));
      return { header: await context.currentHeader(), leases };
    }),
  };
}
