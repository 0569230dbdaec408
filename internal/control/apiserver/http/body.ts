import { Readable } from "node:stream";
import { badRequestError, tooLargeError } from "../../../api/status.ts";
import type { ConnectRequest } from "../registry/strategy.ts";
import type { Body } from "../request.ts";
import type { Target } from "./access.ts";
import { type Exchange, headerOf } from "./exchange.ts";

export const MAX_BODY_BYTES = 3 * 1024 * 1024;

export function readBody(exchange: Exchange, signal: AbortSignal): Promise<Body & { bytes: Buffer }> {
  const { body } = exchange;
  const mediaType = (headerOf(exchange, "content-type").split(";")[0] ?? "").trim().toLowerCase();
  const tooLarge = (): Error => tooLargeError(`limit is ${MAX_BODY_BYTES}`);
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    if (Number(headerOf(exchange, "content-length")) > MAX_BODY_BYTES) throw tooLarge();
    if (exchange.upgrade !== undefined) throw badRequestError("this request cannot switch protocols");
    const chunks: Buffer[] = [];
    let length = 0;
    body.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (length <= MAX_BODY_BYTES) chunks.push(chunk);
      else reject(tooLarge());
    });
    // An HTTP/2 request that was cut off ends too, and half a body must not be taken for the whole.
    body.on("end", () => {
      if (body.aborted) reject(badRequestError("the request was cut off"));
      else resolve({ mediaType, bytes: Buffer.concat(chunks) });
    });
    body.resume();
    signal.addEventListener("abort", () => reject(signal.reason), { once: true });
  });
}

/** The request as a stream subresource passes it on, without what proves who sent it. */
export function connectionOf(
  { request, upgrade }: Exchange,
  nameInUrl: string,
  { query, rest }: Target,
): ConnectRequest {
  const headers = new Headers();
  for (const [name, value] of Object.entries(request.headers)) {
    if (name.startsWith(":") || name === "authorization" || name.startsWith("impersonate-")) continue;
    for (const item of [value ?? []].flat()) headers.append(name, item);
  }
  const { method = "GET" } = request;
  const hasBody = upgrade === undefined && method !== "GET" && method !== "HEAD";
  const body = hasBody ? (Readable.toWeb(request) as ReadableStream<Uint8Array>) : null;
  return { method, nameInUrl, path: rest, query, headers, body, upgrade };
}
