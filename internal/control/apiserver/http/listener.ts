import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { explainListenError } from "../../../errors/explain.ts";
import { createTlsServer, type PortSettings, type ServerTls } from "../../../net/tls-server.ts";
import type { Exchange } from "./exchange.ts";
import { Http1Exchange } from "./http1-exchange.ts";
import { Http2Exchange } from "./http2-exchange.ts";

export interface ListenOptions {
  address: string;
  /** 0 for any free one. */
  port: number;
  tls: ServerTls;
  settings?: PortSettings;
  /** What has kept the port free for us. It is closed at the last moment. */
  placeholder?: { close(): void };
  /** For the error when the port cannot be had. The default is the API server. */
  purpose?: { name: string; portFlag: string };
}

export interface Listener extends AsyncDisposable {
  port: number;
  /** For connections from now on. */
  replaceTls(tls: ListenOptions["tls"]): void;
}

const API_SERVER = { name: "the API server", portFlag: "--https-listen-port" };

/** One TLS port for HTTP/2 and HTTP/1.1. A client certificate is asked for, and judged later, by authentication. */
export async function openListener(
  { address, port, tls, settings, placeholder, purpose = API_SERVER }: ListenOptions,
  handle: (exchange: Exchange) => void,
): Promise<Listener> {
  const { server, replaceTls, close } = createTlsServer(tls, settings, (stream, headers, rawHeaders) =>
    handle(new Http2Exchange(stream, headers, rawHeaders)),
  );
  server.on("request", (request: unknown, response: unknown) =>
    handle(new Http1Exchange(request as IncomingMessage, response as ServerResponse)),
  );
  server.on("upgrade", (request: IncomingMessage, _socket: Socket, head: Buffer) =>
    handle(new Http1Exchange(request, head)),
  );
  placeholder?.close();
  try {
    // As in Go, the IPv4 wildcard stands for every address of both families, where the host has IPv6.
    await once(server.listen({ host: address === "0.0.0.0" ? undefined : address, port }), "listening");
  } catch (cause) {
    throw explainListenError(cause, { ...purpose, address, port });
  }
  return { port: (server.address() as AddressInfo).port, replaceTls, [Symbol.asyncDispose]: close };
}
