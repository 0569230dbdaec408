import type { IncomingMessage, ServerResponse } from "node:http";
import type { Http2ServerRequest } from "node:http2";
import type { Duplex } from "node:stream";

/** One HTTP request and its answer, in either version of HTTP. */
export interface Exchange {
  request: IncomingMessage | Http2ServerRequest;
  /** HTTP/2's has the same methods. After an upgrade, reading this gives up on switching protocols. */
  readonly response: ServerResponse;
  /** Set when the client asked to switch protocols. */
  upgrade?: { socket: Duplex; head: Buffer };
}

export function headerOf({ request }: Pick<Exchange, "request">, name: string): string {
  const value = request.headers[name];
  return (Array.isArray(value) ? value[0] : value) ?? "";
}
