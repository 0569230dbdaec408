import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { ServerConfig } from "../../config/server-config.ts";
import { explainListenError } from "../../errors/explain.ts";

/**
 * Turns port 0 into a free one. The cluster's own objects name the port before the API server listens, so a
 * placeholder holds it until then.
 */
export async function withChosenPort(config: ServerConfig): Promise<ServerConfig> {
  const { address } = config.listen;
  if (config.listen.port !== 0) return config;
  const placeholder = createServer((socket) => socket.destroy()).unref();
  try {
    // With no host it takes both families, as the API server will.
    await once(placeholder.listen({ host: address === "0.0.0.0" ? undefined : address, port: 0 }), "listening");
  } catch (cause) {
    throw explainListenError(cause, { name: "the API server", portFlag: "--https-listen-port", address, port: 0 });
  }
  const { port } = placeholder.address() as AddressInfo;
  const listen = { address, port, placeholder };
  return { ...config, listen, advertise: { ...config.advertise, port: config.advertise.port || port } };
}
