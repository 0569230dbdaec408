import { hash } from "node:crypto";
import type { Context } from "hono";
import type { Chunk } from "../http/encode.ts";
import { type Exchange, headerOf } from "../http/exchange.ts";

export interface Routing {
  Bindings: { exchange: Exchange; path: string; query: URLSearchParams };
}

export type RouteContext = Context<Routing>;

// Plain headers keep to the adapter's light Response. hono's own helpers would load all of `fetch`.
export function answer(
  body: Chunk | null,
  contentType: string,
  status = 200,
  headers: Record<string, string> = {},
): Response {
  const all = { "content-type": contentType, "cache-control": "no-cache, private", ...headers };
  return new Response(body as string | Uint8Array<ArrayBuffer> | null, { status, headers: all });
}

export function textAnswer(text: string, status = 200): Response {
  return answer(text, "text/plain; charset=utf-8", status, { "x-content-type-options": "nosniff" });
}

export function digestOf(body: Chunk): string {
  return hash("sha512", body, "hex").toUpperCase();
}

/** An answer that a client may keep, and ask for again by its ETag. */
export function taggedAnswer(
  { env }: RouteContext,
  body: Chunk,
  contentType: string,
  headers: Record<string, string> = {},
): Response {
  const etag = `"${digestOf(body)}"`;
  const isUnchanged = headerOf(env.exchange, "if-none-match") === etag;
  return answer(isUnchanged ? null : body, contentType, isUnchanged ? 304 : 200, { etag, vary: "Accept", ...headers });
}
