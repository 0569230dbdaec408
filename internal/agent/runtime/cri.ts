import type { ServiceClient } from "../../grpc/client.ts";
import type { ImageService, RuntimeService } from "../../grpc/generated/cri.ts";

/**
 * The Container Runtime Interface, v1. Message types are in grpc/generated/cri.ts; requests are their `Init` forms.
 * A call rejects with a `GrpcError`, at once with "Unavailable" while the runtime is down, or with its signal's reason.
 */
export type Cri = ServiceClient<RuntimeService> & ServiceClient<ImageService>;

/** The endpoint is `unix:///PATH` or a plain path. Nothing is sent before the first call. */
export async function connectCri(endpoint: string): Promise<Cri & Disposable> {
  const [{ Channel }, { IMAGE_SERVICE, RUNTIME_SERVICE }] = await Promise.all([
    import("../../grpc/client.ts"),
    import("../../grpc/generated/cri.ts"),
  ]);
  const channel = new Channel(`unix://${socketPathOf(endpoint)}`);
  return {
    ...channel.clientOf(RUNTIME_SERVICE),
    ...channel.clientOf(IMAGE_SERVICE),
    [Symbol.dispose]: () => channel[Symbol.dispose](),
  };
}

export function socketPathOf(endpoint: string): string {
  return endpoint.replace(/^unix:\/\//, "");
}
