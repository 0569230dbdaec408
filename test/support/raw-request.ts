import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { type Agent, request } from "node:https";
import { buffer } from "node:stream/consumers";
import { parseJson } from "../../internal/api/json.ts";

export interface RawOptions {
  /** Text and bytes go as they are, and anything else as JSON. */
  body?: unknown;
  headers?: OutgoingHttpHeaders;
  /** The client certificate, in PEM. `{}` for none. */
  tls?: { cert?: string; key?: string };
}

export interface RawAnswer {
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  text: string;
  /** Throws if the body is not JSON. */
  readonly json: unknown;
}

export interface RawTarget {
  agent: Agent;
  url: string;
}

/** Sends the path exactly as given, and reads the whole answer. */
export async function rawRequest(
  target: RawTarget,
  method: string,
  path: string,
  options?: RawOptions,
): Promise<RawAnswer> {
  const response = await openRequest(target, method, path, options);
  const bytes = await buffer(response);
  const text = bytes.toString();
  return {
    status: response.statusCode ?? 0,
    headers: response.headers,
    bytes,
    text,
    get json() {
      return parseJson(text);
    },
  };
}

/** Resolves with the answer's headers, for a body that is to be read as it comes. */
export function openRequest(
  { agent, url }: RawTarget,
  method: string,
  path: string,
  options: RawOptions = {},
): Promise<IncomingMessage> {
  const { body, tls } = options;
  const payload =
    body === undefined || typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body);
  const about =
    payload === undefined ? {} : { "content-type": "application/json", "content-length": Buffer.byteLength(payload) };
  return new Promise((resolve, reject) => {
    request(url, { agent, method, path, headers: { ...about, ...options.headers }, ...tls }, resolve)
      .on("error", reject)
      .end(payload);
  });
}
