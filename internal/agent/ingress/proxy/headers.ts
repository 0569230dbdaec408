import type { HeaderChanges } from "../../../routing/sites.ts";

/** With names in lower case. */
export type HeaderMap = Record<string, string | string[] | undefined>;

const HOP_BY_HOP = new Set([
  "connection",
  "expect",
  "http2-settings",
  "keep-alive",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
]);
// A client could otherwise tell a backend that it is someone else. Some servers read `_` as `-`.
const ABOUT_THE_CLIENT = /^(?:forwarded|x[-_]forwarded[-_].*|x[-_]real[-_]ip)$/;

/** Those that are meant for the other end, and not for this connection. */
export function endToEnd(headers: HeaderMap, isDropped?: RegExp): HeaderMap {
  const named =
    headers.connection === undefined
      ? []
      : String(headers.connection)
          .split(",")
          .map((name) => name.trim().toLowerCase());
  const kept: HeaderMap = {};
  for (const name of Object.keys(headers)) {
    if (HOP_BY_HOP.has(name) || name[0] === ":" || name === "__proto__" || named.includes(name)) continue;
    if (!isDropped?.test(name)) kept[name] = headers[name];
  }
  return kept;
}

export function forwardedHeaders(
  headers: HeaderMap,
  from: { client: string; host: string; scheme: string; port: number },
) {
  const forwarded = endToEnd(headers, ABOUT_THE_CLIENT);
  forwarded.host = from.host;
  forwarded["x-forwarded-for"] = from.client;
  forwarded["x-real-ip"] = from.client;
  forwarded["x-forwarded-host"] = from.host;
  forwarded["x-forwarded-proto"] = from.scheme;
  forwarded["x-forwarded-port"] = String(from.port);
  return forwarded;
}

export function changeHeaders(headers: HeaderMap, ...all: (HeaderChanges | undefined)[]): HeaderMap {
  for (const { set = [], add = [], remove = [] } of all.filter((changes) => changes !== undefined)) {
    for (const name of remove) delete headers[name];
    for (const { name, value } of set) headers[name] = value;
    for (const { name, value } of add) {
      const values = [Object.hasOwn(headers, name) ? (headers[name] ?? []) : [], value].flat();
      headers[name] = name === "set-cookie" ? values : values.join(",");
    }
  }
  return headers;
}
