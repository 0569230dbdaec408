import { RE2JS } from "re2js";
import { parseDurationMs } from "../../../api/duration.ts";
import type { Filters, HeaderChanges, Match, PathChange, TextMatch } from "../../../routing/sites.ts";
import { pathMatch } from "../references.ts";
import type { Filter, NamedMatch, RouteMatch, RouteRule } from "./types.ts";

/** Reads a route's rule, but for its backends. */

/** The rule asks for what proa cannot do, and must not be served without it. */
export class Unsupported extends Error {}

const FRAMING_HEADER =
  /^(?:connection|content-length|expect|keep-alive|te|trailer|transfer-encoding|upgrade|__proto__)$/;
const HEADER_VALUE = /^[\t\x20-\x7e]*$/;
const MAX_PATTERN_SIZE = 10_000;

export function readMatch({ path, method, headers, queryParams }: RouteMatch, isGrpc: boolean): Match {
  const shared = {
    headers: readNamed(headers, (name) => name.toLowerCase()),
    query: readNamed(queryParams, (name) => name),
  };
  if (isGrpc) return { ...shared, isGrpc, path: grpcPath(typeof method === "object" ? method : {}) };
  const { type = "PathPrefix", value = "/" } = path ?? {};
  const matched = type === "RegularExpression" ? patternOf(value) : pathMatch(value, type === "Exact");
  return { ...shared, path: matched, method: typeof method === "string" ? method : undefined };
}

export function readFilters(filters: readonly Filter[] = []): Filters {
  const read: Filters = {};
  for (const { type, requestHeaderModifier, responseHeaderModifier, requestRedirect, urlRewrite } of filters) {
    if (type === "RequestHeaderModifier") read.requestHeaders = readChanges(requestHeaderModifier);
    else if (type === "ResponseHeaderModifier") read.responseHeaders = readChanges(responseHeaderModifier);
    else if (type === "RequestRedirect") read.redirect = withSoundPath(requestRedirect);
    else if (type === "URLRewrite") read.rewrite = withSoundPath(urlRewrite);
    else throw new Unsupported(`the filter ${type} is not supported`);
  }
  return read;
}

export function readTimeoutMs({ timeouts, retry, sessionPersistence }: RouteRule): number | undefined {
  if (retry || sessionPersistence) throw new Unsupported("retry and sessionPersistence are not supported");
  const given = [timeouts?.request, timeouts?.backendRequest].flatMap((text) => parseDurationMs(text ?? "0s") || []);
  return given.length === 0 ? undefined : Math.min(...given, 2 ** 31 - 1);
}

function grpcPath({ type, service, method }: Exclude<RouteMatch["method"], string | undefined>): Match["path"] {
  if (type === "RegularExpression") return patternOf(`/(?:${service ?? "[^/]+"})/(?:${method ?? "[^/]+"})`);
  if (service === undefined) return method === undefined ? { prefix: "" } : patternOf(`/[^/]+/${RE2JS.quote(method)}`);
  return method === undefined ? { prefix: `/${service}` } : { exact: `/${service}/${method}` };
}

// Of several with one name, the first holds.
function readNamed(all: readonly NamedMatch[] = [], normalise: (name: string) => string): Match["headers"] {
  const firsts = all.filter(
    ({ name }, index) => all.findIndex((it) => normalise(it.name) === normalise(name)) === index,
  );
  const read = firsts.map(({ type, name, value }) => ({
    name: normalise(name),
    ...(type === "RegularExpression" ? patternOf(value) : { exact: value }),
  }));
  return read.length === 0 ? undefined : read;
}

function patternOf(pattern: string): TextMatch {
  try {
    if (RE2JS.compile(pattern).programSize() <= MAX_PATTERN_SIZE) return { pattern };
  } catch {
    // Reported below, as a pattern that is too large is.
  }
  throw new Unsupported(`${JSON.stringify(pattern.slice(0, 100))} is no RE2 pattern, or is too large`);
}

function readChanges({ set = [], add = [], remove = [] }: HeaderChanges = {}): HeaderChanges {
  const readName = (written: string): string => {
    const name = written.toLowerCase();
    if (FRAMING_HEADER.test(name)) throw new Unsupported(`the header ${name} cannot be changed`);
    return name;
  };
  const readPair = ({ name, value }: { name: string; value: string }) => {
    if (!HEADER_VALUE.test(value)) throw new Unsupported(`the value for the header ${name} must be printable ASCII`);
    return { name: readName(name), value };
  };
  return { set: set.map(readPair), add: add.map(readPair), remove: remove.map(readName) };
}

function withSoundPath<T extends { path?: PathChange }>(change: T | undefined): T | undefined {
  const { replaceFullPath = "/", replacePrefixMatch = "" } = change?.path ?? {};
  if ([replaceFullPath, replacePrefixMatch || "/"].every((path) => /^\/[\x21-\x7e]*$/.test(path))) return change;
  throw new Unsupported("a new path must start with / and be printable ASCII with no space");
}
