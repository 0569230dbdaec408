import { hash } from "node:crypto";
import type { Chunk } from "../http/encode.ts";
import { type Exchange, headerOf } from "../http/exchange.ts";

/** A request for a path that is no resource. */
export interface RouteContext {
  exchange: Exchange;
  path: string;
  query: URLSearchParams;
  signal: AbortSignal;
}

export interface Route {
  /** GET stands for HEAD too. Without one, it takes any. */
  method?: "GET" | "POST";
  path: string | RegExp;
  /** Gets what the pattern's groups matched. */
  serve(context: RouteContext, ...groups: string[]): Answer | Promise<Answer>;
}

export interface Answer {
  status: number;
  contentType: string;
  headers: Record<string, string>;
  body: Chunk;
}

export function answer(body: Chunk, contentType: string, status = 200, headers: Record<string, string> = {}): Answer {
  return { status, contentType, headers: { "cache-control": "no-cache, private", ...headers }, body };
}

export function textAnswer(text: string, status = 200): Answer {
  return answer(text, "text/plain; charset=utf-8", status, { "x-content-type-options": "nosniff" });
}

export function digestOf(body: Chunk): string {
  return hash("sha512", body, "hex").toUpperCase();
}

/** An answer that a client may keep, and ask for again by its ETag. */
export function taggedAnswer(
  { exchange }: RouteContext,
  body: Chunk,
  contentType: string,
  headers: Record<string, string> = {},
): Answer {
  const etag = `"${digestOf(body)}"`;
  const isUnchanged = headerOf(exchange, "if-none-match") === etag;
  return answer(isUnchanged ? "" : body, contentType, isUnchanged ? 304 : 200, { etag, vary: "Accept", ...headers });
}
