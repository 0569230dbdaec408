import { createServer as createHttp1Server, type IncomingMessage, ServerResponse } from "node:http";
import { createServer as createHttp2Server, type Http2Session } from "node:http2";
import type { Socket } from "node:net";
import { createServer as createTlsServer, type Server as TlsServer } from "node:tls";
import type { Routes } from "../protocol.ts";
import type { Backends } from "./backends.ts";
import { type Exchange, refuse } from "./exchange.ts";
import { handle } from "./handle.ts";
import type { Router } from "./router.ts";

const FIRST_BYTES_MS = 30_000;
const HEADERS_MS = 60_000;
const IDLE_MS = 180_000;
const MAX_HEADER_BYTES = 64 * 1024;
const HTTP2_PREFACE = "PRI * HTTP/2.0";

/** Speaks HTTP/1.1 and HTTP/2 on the connections of one port, with TLS if its sites have that. */
export class Port {
  readonly #sessions = new Set<Http2Session>();
  readonly #backends: Backends;
  readonly #http1 = createHttp1Server({
    // An upload may take any time. Its headers may not.
    requestTimeout: 0,
    headersTimeout: HEADERS_MS,
    keepAliveTimeout: IDLE_MS,
    maxHeaderSize: MAX_HEADER_BYTES,
    // A request to switch to HTTP/2 would take its later requests past the rules, so it is served as a plain one.
    shouldUpgradeCallback: ({ headers }) => !/h2c?\b|tls/i.test(headers.upgrade ?? ""),
  });
  readonly #http2 = createHttp2Server({ settings: { maxConcurrentStreams: 250 }, maxSessionMemory: 64 });
  #tls: TlsServer | undefined;
  #router: Router;
  #isDraining = false;

  constructor(router: Router, backends: Backends) {
    this.#router = router;
    this.#backends = backends;
    for (const server of [this.#http1, this.#http2]) {
      server.on("request", (request: IncomingMessage, response: ServerResponse) => this.#serve({ request, response }));
    }
    this.#http1.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
      socket.on("error", () => {}).unshift(head);
      const response = new ServerResponse(request);
      response.shouldKeepAlive = false;
      response.assignSocket(socket.on("drain", () => response.emit("drain")));
      this.#serve({ request, response: response.on("finish", () => socket.destroySoon()), socket });
    });
    this.#http2.on("session", (session) => {
      this.#sessions.add(session);
      session.on("error", () => {}).on("close", () => this.#sessions.delete(session));
      // Streams that are open go on.
      session.setTimeout(IDLE_MS, () => session.close());
    });
    // This starts its watch over slow clients, though it never listens itself.
    this.#http1.emit("listening");
  }

  /** For requests and handshakes from now on. */
  update(router: Router, fallback: Routes["fallback"]): void {
    this.#router = router;
    if (!router.isTls) return;
    this.#tls ??= createTlsServer(
      {
        ALPNProtocols: ["h2", "http/1.1"],
        handshakeTimeout: FIRST_BYTES_MS,
        SNICallback: (name, done) => done(null, this.#router.contextFor(name)),
      },
      (socket) => {
        socket.disableRenegotiation();
        this.#speak(socket, socket.alpnProtocol === "h2");
      },
    ).on("tlsClientError", (_error, socket) => socket.destroy());
    this.#tls.setSecureContext(router.anyNameCertificate ?? fallback);
  }

  accept(socket: Socket): void {
    socket.on("error", () => {});
    if (this.#router.isTls) return void this.#tls?.emit("connection", socket);
    const timer = setTimeout(() => socket.destroy(), FIRST_BYTES_MS);
    socket.once("close", () => clearTimeout(timer));
    socket.once("data", (first: Buffer) => {
      clearTimeout(timer);
      socket.pause().unshift(first);
      const isHttp2 = first.toString("latin1", 0, HTTP2_PREFACE.length) === HTTP2_PREFACE;
      this.#speak(socket, isHttp2);
      if (!isHttp2) socket.resume();
    });
  }

  /** Asks clients to go, each after its present request. */
  drain(): void {
    this.#isDraining = true;
    this.#http1.close();
    for (const session of this.#sessions) session.close();
  }

  #speak(socket: Socket, isHttp2: boolean): void {
    // Only HTTP/1.1 ends a connection itself when the client has.
    socket.allowHalfOpen = !isHttp2;
    (isHttp2 ? this.#http2 : this.#http1).emit("connection", socket);
  }

  #serve(exchange: Exchange): void {
    if (this.#isDraining) exchange.response.shouldKeepAlive = false;
    try {
      handle(exchange, this.#router, this.#backends);
    } catch {
      refuse(exchange, 500);
    }
  }
}
