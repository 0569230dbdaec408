import type { ServiceClient } from "../../grpc/client.ts";
import type { Service } from "../../grpc/schema.ts";

/** Each use has a connection of its own, so that a driver which has restarted is reached at the first try. */
export async function callPlugin<Rpcs, T>(
  socket: string,
  service: Service<Rpcs>,
  use: (client: ServiceClient<Rpcs>) => Promise<T>,
): Promise<T> {
  const { Channel } = await import("../../grpc/client.ts");
  using channel = new Channel(`unix://${socket}`);
  return await use(channel.clientOf(service));
}
