import { isRequestUri, parseUrl, percentDecode, splitHost, type UrlParts } from "../../net/url.ts";
import { BOOL, boxedType, listType, mapType, STRING } from "../types.ts";
import { EntryMap, listOf } from "../values/collections.ts";
import { Boxed, fail } from "../values/values.ts";
import { fn, method, type Overload, readsAsEstimated } from "./overload.ts";

const URL_TYPE = boxedType<UrlParts>("kubernetes.URL");

export const URL_FUNCTIONS: Overload[] = [
  fn(
    "url",
    [STRING],
    URL_TYPE,
    urlValue,
    readsAsEstimated(({ size }) => size),
  ),
  fn("isURL", [STRING], BOOL, isRequestUri),
  method("getScheme", [URL_TYPE], STRING, ({ content }) => content.scheme),
  method("getHost", [URL_TYPE], STRING, ({ content }) => content.host),
  method("getHostname", [URL_TYPE], STRING, ({ content }) => splitHost(content.host).hostname),
  method("getPort", [URL_TYPE], STRING, ({ content }) => splitHost(content.host).port),
  method("getEscapedPath", [URL_TYPE], STRING, ({ content }) => escapedPath(content.path)),
  method("getQuery", [URL_TYPE], mapType(STRING, listType(STRING)), ({ content }) => queryOf(content.query)),
];

function urlValue(text: string): Boxed<UrlParts> {
  const parts = isRequestUri(text) ? parseUrl(text) : undefined;
  if (parts === undefined) fail(`URL parse error during conversion from string: ${JSON.stringify(text)}`);
  return new Boxed(URL_TYPE.name, parts, JSON.stringify({ ...parts, path: escapedPath(parts.path) }));
}

/** As written if that needs no more escapes, and otherwise escaped afresh. */
function escapedPath(path: string): string {
  if (/^[\w\-.~!$&'()*+,;=:@[\]%/]*$/.test(path)) return path;
  const escapeByte = (byte: string) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
  return (percentDecode(path)?.toString("latin1") ?? "").replace(/[^\w\-.~$&+,/:;=@]/g, escapeByte);
}

function queryOf(query: string): EntryMap {
  const pairs = query.split("&").flatMap((pair) => {
    if (pair === "" || pair.includes(";")) return [];
    const [rawKey = "", ...rest] = pair.replaceAll("+", " ").split("=");
    const [key, value] = [percentDecode(rawKey), percentDecode(rest.join("="))];
    return key && value ? [{ key: String(key), value: String(value) }] : [];
  });
  const byKey = Map.groupBy(pairs, ({ key }) => key);
  return new EntryMap(Array.from(byKey, ([key, all]) => [key, listOf(all.map(({ value }) => value))]));
}
