import { type IncomingHttpHeaders, type IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Writable } from "node:stream";
import type { TLSSocket } from "node:tls";
import type { Exchange, HeaderValue } from "./exchange.ts";

export class Http1Exchange implements Exchange {
  readonly request: IncomingMessage;
  readonly body: IncomingMessage;
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly rawHeaders: readonly string[];
  readonly connection: object;
  readonly socket: TLSSocket;
  readonly channel: Exchange["channel"];
  readonly upgrade: { socket: Socket; head: Buffer } | undefined;
  #response: ServerResponse | undefined;

  /** A request to switch protocols has no response, but what followed it on the socket. */
  constructor(request: IncomingMessage, rest: ServerResponse | Buffer) {
    this.request = request;
    this.body = request;
    this.method = request.method ?? "";
    this.url = request.url ?? "";
    this.headers = request.headers;
    this.rawHeaders = request.rawHeaders;
    this.socket = request.socket as TLSSocket;
    this.connection = this.socket;
    if (rest instanceof ServerResponse) this.#response = rest;
    // Node no longer looks after this socket, and an error without a listener would end the process.
    else this.upgrade = { socket: this.socket.on("error", () => this.socket.destroy()), head: rest };
    this.channel = this.#response ?? this.socket;
  }

  get response(): ServerResponse {
    this.#response ??= refuseUpgrade(this.request, this.socket);
    return this.#response;
  }

  get code(): number | undefined {
    return this.#response?.headersSent ? this.#response.statusCode : undefined;
  }

  setHeader(name: string, value: HeaderValue): void {
    this.response.setHeader(name, value);
  }

  answer(code: number, contentType: string, body: Buffer): void {
    this.response.writeHead(code, { "content-type": contentType, "content-length": body.length }).end(body);
  }

  begin(code: number, contentType: string): Writable {
    this.response.writeHead(code, { "content-type": contentType }).flushHeaders();
    return this.response;
  }
}

function refuseUpgrade(request: IncomingMessage, socket: Socket): ServerResponse {
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  response.once("finish", () => socket.destroySoon());
  socket.on("drain", () => response.emit("drain")).resume();
  return response;
}
