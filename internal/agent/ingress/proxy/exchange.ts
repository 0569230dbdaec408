import type { IncomingMessage, ServerResponse } from "node:http";
import { STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import type { HeaderMap } from "./headers.ts";

/** A client's request. HTTP/2's request and response have all that is used of their HTTP/1.1 forms. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  /** Set when it asked to switch to WebSocket or the like. */
  socket?: Duplex;
}

/** What goes to a backend. */
export interface Outgoing {
  path: string;
  headers: HeaderMap;
  hasBody: boolean;
  /** Makes the client's headers of the backend's. */
  answerHeaders(headers: HeaderMap): HeaderMap;
  /** Set by whoever has something under way, to give it up. */
  cancel?: (reason: Error) => void;
}

/** The request never left, so another endpoint may be tried. */
export class Unreached extends Error {}

const GRPC_CODES: Record<number, number> = { 404: 12, 504: 4 };
const GRPC_UNAVAILABLE = 14;

/** Answers in the ingress's own name, or cuts off an answer that is under way. */
export function refuse({ request, response }: Exchange, status: number): void {
  if (response.headersSent) return void response.destroy(new Error(STATUS_CODES[status]));
  if (request.httpVersionMajor === 2 && request.headers["content-type"]?.startsWith("application/grpc")) {
    response.writeHead(200, { "content-type": "application/grpc" });
    response.addTrailers({ "grpc-status": String(GRPC_CODES[status] ?? GRPC_UNAVAILABLE) });
    return void response.end();
  }
  response
    .writeHead(status, { "content-type": "text/plain; charset=utf-8" })
    .end(`${status} ${STATUS_CODES[status]}\n`);
}
