import { parseDurationMs } from "../../../api/duration.ts";
import { badRequestError } from "../../../api/status.ts";
import type { Access, ResourceAccess } from "../authz/authorizer.ts";
import { CustomKind } from "../custom/custom-kind.ts";
import { unknownMethodError, unknownPathError } from "../registry/dispatch.ts";
import type { Registry } from "../registry/registry.ts";
import type { Target } from "./access.ts";
import { FOR_ANSWERS, FOR_RESOURCES, type Format, negotiate, notAcceptableError } from "./negotiate.ts";
import { checkFormFits, type Display } from "./respond.ts";
import { parseIncludeObject } from "./table.ts";

/** What follows from a request's line and headers alone. */

const STREAM_SUBRESOURCES = ["attach", "exec", "log", "portforward", "proxy"];

/** The first format in the `Accept` header in which the request's kind can be shown. */
export function formatFor(accept: string, access: Access, registry: Registry): Format | undefined {
  if ("path" in access) return negotiate(accept, FOR_RESOURCES);
  const kind = registry.find(access);
  const { answer, subresources } = kind?.strategy ?? {};
  const isAnswered = answer !== undefined || subresources?.[access.subresource]?.type === "action";
  return negotiate(accept, isAnswered ? FOR_ANSWERS : FOR_RESOURCES, { isCustom: kind instanceof CustomKind });
}

/** The format of the answer. Throws for a request that no resource can take. */
export function checkRequest(
  method: string,
  { access, query, rest }: Target<ResourceAccess>,
  accepted?: Format,
): Format {
  const isProxied = access.subresource === "proxy";
  if (rest.length > 1 && !isProxied) throw unknownPathError();
  const format = accepted ?? (isStream(access) ? { syntax: "json" } : undefined);
  if (format === undefined) throw notAcceptableError();
  if (method === "HEAD" && !isProxied) throw unknownMethodError();
  // A write is refused before it is made; a read of what is absent says that first.
  if (access.verb !== "get") checkForm(format, access, query);
  return format;
}

export function checkForm(format: Format, { verb }: ResourceAccess, query: URLSearchParams): Display["includeObject"] {
  checkFormFits(format, verb);
  return format.as?.kind === "Table" ? parseIncludeObject(query) : "Metadata";
}

/** A client may ask for a shorter time-out, but not for a longer one. */
export function timeoutMsOf(query: URLSearchParams, maxMs: number): number {
  const text = query.get("timeout");
  const askedMs = text ? parseDurationMs(text) : 0;
  if (askedMs === undefined)
    throw badRequestError(`timeout must be a duration such as 30s, not ${JSON.stringify(text)}`);
  return askedMs > 0 ? Math.min(askedMs, maxMs) : maxMs;
}

export function groupVersionOf(access: Access): { group?: string; version?: string } {
  if (!("path" in access)) return access;
  const [, group, version] = /^\/apis\/([^/]+)\/([^/]+)$/.exec(access.path) ?? [];
  return { group, version };
}

export function isStream(access: Access): boolean {
  return "subresource" in access && STREAM_SUBRESOURCES.includes(access.subresource);
}

export function isLongRunning(access: Access): boolean {
  return "subresource" in access && (access.verb === "watch" || isStream(access));
}
