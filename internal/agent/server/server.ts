import { once } from "node:events";
import { type IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { KUBELET_PORT } from "../../api/built-ins.ts";
import { StatusError } from "../../api/status.ts";
import { explainListenError } from "../../errors/explain.ts";
import { messageOf } from "../../errors/inspect.ts";
import { untilAborted } from "../../lifecycle/run.ts";
import { createTlsServer, type PortSettings } from "../../net/tls-server.ts";
import type { Upgrade } from "../../streams/upgrade.ts";
import type { ClusterAccess } from "../config.ts";
import { Gatekeeper } from "./access.ts";
import type { NodeParts } from "./exchange.ts";
import { route } from "./routes.ts";

export interface KubeletServerOptions extends NodeParts {
  tls: ClusterAccess["tls"];
  /** The default is 10250, on every address. */
  port?: number;
  address?: string;
  portSettings?: PortSettings;
}

/** Serves logs, streams and metrics until the signal aborts, and then drops every connection. */
export async function runKubeletServer(options: KubeletServerOptions, signal: AbortSignal): Promise<void> {
  const { port = KUBELET_PORT, address, tls } = options;
  const gatekeeper = new Gatekeeper(options);
  // Upgrades need HTTP/1.1. Over that, upstream's API server loses the end of a log that it relays to a WebSocket.
  const { server, replaceTls, close } = createTlsServer(tls, { ...options.portSettings, maxSessionMemory: 64 });
  tls.follow?.((current) => replaceTls({ ...tls, ...current }));
  // HTTP/2's request and response have all of their HTTP/1.1 forms that is used outside an upgrade.
  server.on("request", (request: unknown, response: unknown) => {
    void serve(options, gatekeeper, request as IncomingMessage, response as ServerResponse);
  });
  server.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on("error", () => {});
    void serve(options, gatekeeper, request, lastResponseTo(request), { socket, head });
  });
  try {
    await once(server.listen(port, address), "listening");
  } catch (cause) {
    throw explainListenError(cause, { name: "the kubelet", address: address ?? "::", port });
  }
  server.on("error", (error) => options.log.warn("cannot accept a connection", { error }));
  await untilAborted(signal);
  await close();
}

async function serve(
  options: KubeletServerOptions,
  gatekeeper: Gatekeeper,
  request: IncomingMessage,
  response: ServerResponse,
  upgrade?: Upgrade,
): Promise<void> {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  try {
    const url = URL.parse(`https://node${request.url}`);
    if (url === null) throw new StatusError(400, "BadRequest", "the URL is malformed");
    await gatekeeper.admit(request, url.pathname, gone.signal);
    await route(url.pathname, {
      node: options,
      request,
      query: url.searchParams,
      response,
      upgrade,
      signal: gone.signal,
    });
  } catch (error) {
    if (gone.signal.aborted) return;
    if (!(error instanceof StatusError))
      options.log.warn("cannot serve a request", { path: request.url?.split("?")[0], error });
    // Cutting the connection is the one way left to say that an answer is not whole.
    if (response.headersSent) return void response.destroy(new Error(messageOf(error)));
    const code = error instanceof StatusError ? error.code : 500;
    response.writeHead(code, { "content-type": "text/plain; charset=utf-8" }).end(messageOf(error));
  }
}

// Node gives an upgrade no response object, but it may have to be refused like any other request.
function lastResponseTo(request: IncomingMessage): ServerResponse {
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(request.socket.on("drain", () => response.emit("drain")));
  return response.on("finish", () => request.socket.destroySoon());
}
