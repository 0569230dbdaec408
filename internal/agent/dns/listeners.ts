import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { explainListenError } from "../../errors/explain.ts";
import type { Logger } from "../../log/logger.ts";
import { frame, type Transport, unframe } from "./wire.ts";

export interface ListenOptions {
  address: string;
  port: number;
  log: Logger;
  /** Others get no reply at all. */
  admits(client: string): boolean;
  respond(message: Buffer, transport: Transport): Promise<Buffer | undefined>;
}

const MAX_CONNECTIONS = 1024;
const IDLE_MS = 10_000;

/** Takes DNS messages on one port, over UDP and TCP. */
export async function openListeners(options: ListenOptions): Promise<AsyncDisposable> {
  const { address, port, log, admits, respond } = options;
  const onError = (error: unknown): void => log.debug("cannot answer a query", { error });
  const udp = createSocket("udp4", (message, client) => {
    if (!admits(client.address)) return;
    respond(message, "udp")
      .then((reply) => reply && udp.send(reply, client.port, client.address))
      .catch(onError);
  });

  const connections = new Set<Socket>();
  const tcp = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    if (!admits(socket.remoteAddress ?? "")) return void socket.destroy();
    connections.add(socket);
    socket.setTimeout(IDLE_MS, () => socket.destroy());
    socket.on("close", () => connections.delete(socket));
    pipeline(replies(socket, respond), socket).catch(onError);
  });
  tcp.maxConnections = MAX_CONNECTIONS;

  const close = async (): Promise<void> => {
    for (const socket of connections) socket.destroy();
    await Promise.all([udp[Symbol.asyncDispose](), new Promise((resolve) => tcp.close(resolve))]);
  };
  try {
    await once(udp.bind(port, address), "listening");
    await once(tcp.listen(port, address), "listening");
  } catch (error) {
    await close();
    throw explainListenError(error, { name: "cluster DNS", address, port });
  }
  udp.on("error", onError);
  tcp.on("error", onError);
  return { [Symbol.asyncDispose]: close };
}

async function* replies(socket: Socket, respond: ListenOptions["respond"]): AsyncGenerator<Buffer> {
  // A client may close its half before it has read the answers.
  for await (const message of unframe(socket.iterator({ destroyOnReturn: false }))) {
    const reply = await respond(message, "tcp");
    if (reply === undefined) return;
    yield frame(reply);
  }
}
