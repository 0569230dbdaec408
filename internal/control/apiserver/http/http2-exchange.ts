import type { IncomingHttpHeaders, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { Http2ServerRequest, Http2ServerResponse, type ServerHttp2Stream, sensitiveHeaders } from "node:http2";
import type { Writable } from "node:stream";
import type { TLSSocket } from "node:tls";
import type { Exchange, HeaderValue } from "./exchange.ts";

// No two answers share one. Indexed, they would fill the header table, which is then searched for each answer.
const NEVER_INDEXED = ["audit-id"];

/** Works on the stream itself. Node's request and response around it would nearly double what HTTP/2 costs. */
export class Http2Exchange implements Exchange {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly rawHeaders: readonly string[];
  readonly connection: object;
  readonly body: ServerHttp2Stream;
  readonly channel: ServerHttp2Stream;
  /** Names and values in turn. */
  readonly #answerHeaders: HeaderValue[] = [];
  #code: number | undefined;
  #request: Http2ServerRequest | undefined;
  #response: ServerResponse | undefined;

  constructor(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, rawHeaders: readonly string[]) {
    this.method = String(headers[":method"]);
    this.url = String(headers[":path"]);
    this.headers = headers;
    this.rawHeaders = rawHeaders;
    this.connection = stream.session ?? stream;
    this.body = stream;
    this.channel = stream;
  }

  get socket(): TLSSocket | undefined {
    return this.channel.session?.socket as TLSSocket | undefined;
  }

  get request(): Http2ServerRequest {
    this.#request ??= new Http2ServerRequest(this.channel, this.headers, {}, this.rawHeaders);
    return this.#request;
  }

  get response(): ServerResponse {
    if (this.#response === undefined) {
      // A response asks its stream for the request.
      void this.request;
      this.#response = new Http2ServerResponse(this.channel) as unknown as ServerResponse;
      const held = this.#answerHeaders;
      for (let at = 0; at < held.length; at += 2) this.#response.setHeader(String(held[at]), held[at + 1] ?? "");
    }
    return this.#response;
  }

  get code(): number | undefined {
    return this.#code ?? (this.#response?.headersSent ? this.#response.statusCode : undefined);
  }

  setHeader(name: string, value: HeaderValue): void {
    this.#answerHeaders.push(name, value);
    this.#response?.setHeader(name, value);
  }

  answer(code: number, contentType: string, body: Buffer): void {
    this.#answerHeaders.push("content-length", body.length);
    const stream = this.begin(code, contentType);
    // It has ended if the client has left, or has asked with HEAD.
    if (!stream.writableEnded) stream.end(body);
  }

  begin(code: number, contentType: string): Writable {
    const stream = this.channel;
    this.#code = code;
    const headers = [":status", code, "content-type", contentType, ...this.#answerHeaders];
    Object.assign(headers, { [sensitiveHeaders]: NEVER_INDEXED });
    // Node takes such a list too, and quicker, which its types do not say.
    if (!stream.closed && !stream.destroyed) stream.respond(headers as unknown as OutgoingHttpHeaders);
    return stream;
  }
}
