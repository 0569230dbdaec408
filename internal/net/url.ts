/** URLs as Go reads them. Unlike WHATWG's parser, it repairs and normalises nothing. */

import { isIPv6 } from "node:net";

export interface UrlParts {
  /** In lower case. */
  scheme: string;
  /** Undefined if there is no `@`. */
  userInfo?: string;
  /** With its port, and with brackets around an IPv6 address. */
  host: string;
  /** These three are as written. */
  path: string;
  query: string;
  fragment: string;
}

const BAD_ESCAPE = /%(?![\da-fA-F]{2})/;
const USER_INFO = /^[\w\-.:~!$&'()*+,;=%@]*$/;
const HOST = /^(?:[\w\-.~!$&'()*+,;=:[\]<>"\u0080-\uffff]|%25|%[89a-fA-F][\da-fA-F])*$/;

/** Takes relative references too. */
export function parseUrl(text: string): UrlParts | undefined {
  const [address, fragment] = cut(text, "#");
  const parts = BAD_ESCAPE.test(fragment) ? undefined : parseParts(address, false);
  return parts && { ...parts, fragment };
}

/** Whether it is an absolute URL or an absolute path, as in an HTTP request. */
export function isRequestUri(text: string): boolean {
  return text === "*" || parseParts(text, true) !== undefined;
}

/** A host without brackets, and its port or "". */
export function splitHost(host: string): { hostname: string; port: string } {
  const colon = host.lastIndexOf(":");
  const hasPort = colon >= 0 && /^\d*$/.test(host.slice(colon + 1));
  const name = hasPort ? host.slice(0, colon) : host;
  return { hostname: name.replace(/^\[(.*)\]$/s, "$1"), port: hasPort ? host.slice(colon + 1) : "" };
}

/** The bytes that `%41` and the like stand for. Undefined if an escape is broken. */
export function percentDecode(text: string): Buffer | undefined {
  if (BAD_ESCAPE.test(text)) return undefined;
  const bytes = Buffer.from(text).toString("latin1");
  const decoded = bytes.replace(/%(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return Buffer.from(decoded, "latin1");
}

function cut(text: string, separator: string): [before: string, after: string] {
  const index = text.indexOf(separator);
  return index < 0 ? [text, ""] : [text.slice(0, index), text.slice(index + 1)];
}

function parseParts(text: string, inRequest: boolean): UrlParts | undefined {
  if (/[^ -~\u0080-\uffff]/.test(text) || text.startsWith(":")) return undefined;
  const [prefix = "", scheme = ""] = /^([a-zA-Z][a-zA-Z\d+.-]*):/.exec(text) ?? [];
  const [rest, query] = cut(text.slice(prefix.length), "?");
  const parts = { scheme: scheme.toLowerCase(), host: "", path: "", query, fragment: "" };
  if (!rest.startsWith("/")) {
    if (scheme !== "") return parts;
    if (inRequest || cut(rest, "/")[0].includes(":")) return undefined;
  }
  const hasAuthority = rest.startsWith("//") && (scheme !== "" || (!inRequest && !rest.startsWith("///")));
  const authority = hasAuthority ? cut(rest.slice(2), "/")[0] : "";
  const path = hasAuthority ? rest.slice(2 + authority.length) : rest;
  const at = authority.lastIndexOf("@");
  const userInfo = at < 0 ? undefined : authority.slice(0, at);
  const host = authority.slice(at + 1);
  const isUserGood = userInfo === undefined || (USER_INFO.test(userInfo) && !BAD_ESCAPE.test(userInfo));
  if (!isUserGood || !isHost(host) || BAD_ESCAPE.test(path)) return undefined;
  return { ...parts, userInfo, host: String(percentDecode(host)), path };
}

function isHost(host: string): boolean {
  if (!HOST.test(host)) return false;
  if (!host.includes("[")) return !host.includes(":") || /^\d*$/.test(host.slice(host.lastIndexOf(":") + 1));
  const address = /^\[([^%]*)(?:%25.+)?\](?::\d*)?$/.exec(host)?.[1];
  return address !== undefined && isIPv6(address);
}
