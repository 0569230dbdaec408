import type { EventEmitter } from "node:events";
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import type { Http2ServerRequest } from "node:http2";
import type { Duplex, Readable, Writable } from "node:stream";
import type { TLSSocket } from "node:tls";

/** One HTTP request and its answer, in either version of HTTP. */
export interface Exchange {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly rawHeaders: readonly string[];
  /** The same for all requests of one connection. */
  readonly connection: object;
  readonly socket: TLSSocket | undefined;
  readonly body: Readable & { aborted: boolean };
  /** Emits "close" once the answer is out or the client has left. Destroying it cuts the answer off. */
  readonly channel: EventEmitter & { destroy(): void };
  /** Of the answer, once that has begun. */
  readonly code: number | undefined;
  /** Set when the client asked to switch protocols. Any answer gives up on that. */
  readonly upgrade?: { socket: Duplex; head: Buffer };
  /** Once for each name. */
  setHeader(name: string, value: HeaderValue): void;
  answer(code: number, contentType: string, body: Buffer): void;
  /** Sends the headers at once. */
  begin(code: number, contentType: string): Writable;
  /** For code that is written against Node's own objects. In HTTP/2 they are made on first use, which is slow. */
  readonly request: IncomingMessage | Http2ServerRequest;
  readonly response: ServerResponse;
}

export type HeaderValue = string | number | string[];

export function headerOf({ headers }: Pick<Exchange, "headers">, name: string): string {
  const value = headers[name];
  return (Array.isArray(value) ? value[0] : value) ?? "";
}
