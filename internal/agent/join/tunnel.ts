import { constants, type IncomingHttpHeaders, performServerHandshake, type ServerHttp2Stream } from "node:http2";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { StatusError } from "../../api/status.ts";
import type { Endpoint } from "../../client/http/kubeconfig.ts";
import { backoffMs, type Clock, sleep } from "../../clock/clock.ts";
import * as protocol from "../../join/protocol.ts";
import { askServer, describeFailure } from "../../join/request.ts";
import type { Logger } from "../../log/logger.ts";
import { nameTakenError } from "./identity.ts";
import type { ServerList } from "./server-list.ts";

export interface TunnelOptions {
  endpoint: Endpoint;
  nodeName: string;
  password: string;
  /** Called when the server does not take this node's certificate. */
  onRefused?(): void;
  /** The tunnel is how a node notices that its server has gone. */
  servers?: Pick<ServerList, "hasOthers" | "moveOn">;
  clock: Clock;
  log: Logger;
}

const RETRY = { initialMs: 100, maxMs: 5000 };
const OPEN_MS = 10_000;
// Also keeps a NAT in between from forgetting the connection.
const PING_MS = 25_000;
// With another server to turn to, a node must find out long before it would count as lost.
const FAIL_OVER_MS = 3000;

/** A connection to the server, through which it reaches this node's kubelet and pods. So the node needs no open port. */
export class Tunnel {
  readonly #options: TunnelOptions;
  #close: (() => void) | undefined;

  constructor(options: TunnelOptions) {
    this.#options = options;
  }

  reconnect(): void {
    this.#close?.();
  }

  /** Rejects if the node's name has gone to another machine. */
  async run(signal: AbortSignal): Promise<void> {
    const { endpoint, nodeName, password, servers, clock, log } = this.#options;
    const headers = {
      connection: "Upgrade",
      upgrade: protocol.TUNNEL_PROTOCOL,
      [protocol.NODE_PASSWORD_HEADER]: password,
    };
    signal.addEventListener("abort", () => this.#close?.());
    let lastFailure: string | undefined;
    for (let failures = 1; ; failures++) {
      try {
        const { socket } = await askServer(
          endpoint,
          {
            path: protocol.TUNNEL_PATH,
            headers,
            timeoutMs: servers?.hasOthers && failures <= 3 ? FAIL_OVER_MS : OPEN_MS,
          },
          signal,
        );
        if (socket === undefined) throw new Error("the server did not switch protocols");
        if (signal.aborted) return void socket.destroy();
        log.info("the tunnel to the server is open", { server: endpoint.server });
        [failures, lastFailure] = [1, undefined];
        await this.#serve(socket);
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof StatusError && error.code === 409) throw nameTakenError(nodeName, error);
        if (error instanceof StatusError && error.code === 401) this.#options.onRefused?.();
        const why = describeFailure(error, clock.nowMs());
        if (why !== lastFailure) log.warn("cannot open the tunnel to the server", { why });
        lastFailure = why;
        servers?.moveOn();
      }
      await sleep(clock, backoffMs(RETRY, failures), signal);
    }
  }

  async #serve(socket: Duplex): Promise<void> {
    const { clock, servers } = this.#options;
    const pingMs = (): number => (servers?.hasOthers ? FAIL_OVER_MS : PING_MS);
    const session = performServerHandshake(socket, protocol.TUNNEL_OPTIONS);
    const close = (): void => {
      session.destroy();
      socket.destroy();
    };
    this.#close = close;
    session.on("error", close).on("stream", relay);
    session.once("remoteSettings", () => session.setLocalWindowSize(protocol.TUNNEL_WINDOW_BYTES));
    let isAnswered = true;
    const ping = (): void => {
      if (!isAnswered || session.destroyed) return void close();
      isAnswered = false;
      session.ping((error) => {
        isAnswered = error === null;
      });
      cancelPing = clock.after(pingMs(), ping);
    };
    // By then the node knows whether there are others.
    let cancelPing = clock.after(servers ? FAIL_OVER_MS : PING_MS, ping);
    await new Promise((resolve) => session.once("close", resolve));
    cancelPing();
  }
}

/** The server may run anything on this node, so it is not held to some addresses. */
function relay(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): void {
  stream.on("error", () => {});
  const [, host = "", port] = /^\[?(.+?)\]?:(\d+)$/.exec(headers[":authority"] ?? "") ?? [];
  if (headers[":method"] !== "CONNECT" || !(Number(port) <= 65_535))
    return void stream.close(constants.NGHTTP2_REFUSED_STREAM);
  const socket = connect({ host, port: Number(port), noDelay: true, allowHalfOpen: true }, () => {
    if (stream.destroyed || stream.closed) return;
    stream.respond({ ":status": 200 });
    socket.pipe(stream).pipe(socket);
  });
  socket.on("error", ({ code }: NodeJS.ErrnoException) => {
    if (stream.headersSent || stream.destroyed || stream.closed) stream.close(constants.NGHTTP2_CONNECT_ERROR);
    else stream.respond({ ":status": 502, "x-error": code }, { endStream: true });
  });
  stream.on("close", () => (stream.rstCode ? socket.destroy() : socket.destroySoon()));
}
