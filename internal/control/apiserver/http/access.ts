import { parseFieldSelector } from "../../../api/field-selector.ts";
import { parseSelector } from "../../../api/labels.ts";
import { pathSegmentErrors } from "../../../api/names.ts";
import { badRequestError } from "../../../api/status.ts";
import { verbOf } from "../../../api/verbs.ts";
import type { Access, ResourceAccess } from "../authz/authorizer.ts";
import { booleanParameter } from "../registry/options.ts";

export interface Target<A extends Access = Access> {
  access: A;
  query: URLSearchParams;
  /** What follows a subresource, as the client wrote it. */
  rest: string;
}

const NAMESPACE_SUBRESOURCES = ["status", "finalize"];

/** The one parse of a request's URL, which both authorisation and dispatch use. Dot segments mean nothing here. */
export function parseTarget(method: string, url: string): Target {
  const mark = url.includes("?") ? url.indexOf("?") : url.length;
  const query = new URLSearchParams(url.slice(mark + 1));
  const written = url.slice(1, mark).split("/");
  const segments = written.map(decodeSegment);
  if (segments.at(-1) === "") segments.pop();
  const root = segments[0] === "api" ? 2 : segments[0] === "apis" ? 3 : Infinity;
  if (segments.length <= root)
    return { access: { verb: method.toLowerCase(), path: `/${segments.join("/")}` }, query, rest: "" };

  const isOldWatch = segments[root] === "watch" && segments.length > root + 1;
  let at = isOldWatch ? root + 1 : root;
  const namespace = segments[at] === "namespaces" ? (segments[at + 1] ?? "") : "";
  if (namespace !== "" && segments.length > at + 2 && !NAMESPACE_SUBRESOURCES.includes(segments[at + 2] ?? "")) at += 2;
  const [plural = "", name = "", subresource = ""] = segments.slice(at);
  const verb = verbOf(method);
  const access = {
    verb: isOldWatch && verb === "get" ? "watch" : isOldWatch ? "" : verb,
    group: root === 3 ? (segments[1] ?? "") : "",
    version: segments[root - 1] ?? "",
    plural,
    subresource,
    namespace,
    name,
  };
  const rest = written.length > at + 3 ? `/${written.slice(at + 3).join("/")}` : "";
  return { access: name === "" ? collectionAccess(access, query) : access, query, rest };
}

/** Completes the access of a request that names no object, from its query. */
export function collectionAccess(access: ResourceAccess, query: URLSearchParams): ResourceAccess {
  const read = booleanParameter(query, "watch") ? "watch" : "list";
  const verb = access.verb === "get" ? read : access.verb === "delete" ? "deletecollection" : access.verb;
  if (verb !== "list" && verb !== "watch" && verb !== "deletecollection") return access;
  const fieldSelector = readable(parseFieldSelector, query.get("fieldSelector"));
  const labelSelector = readable(parseSelector, query.get("labelSelector"));
  // A right to one object by name covers a list or a watch of that one alone.
  const only = fieldSelector.find(({ field, equals }) => field === "metadata.name" && equals)?.value ?? "";
  const name = verb !== "deletecollection" && pathSegmentErrors(only).length === 0 ? only : "";
  return { ...access, verb, name, fieldSelector, labelSelector };
}

// One that cannot be read narrows nothing, and is refused once the request is authorised.
function readable<T>(parse: (text: string) => T[], selector: string | null): T[] {
  try {
    return selector ? parse(selector) : [];
  } catch {
    return [];
  }
}

function decodeSegment(segment: string): string {
  if (!segment.includes("%")) return segment;
  if (/%(?![\da-f]{2})/i.test(segment)) throw badRequestError("the URL's path has a '%' that starts no escape");
  return segment.replace(/(?:%..)+/g, (escapes) => Buffer.from(escapes.replaceAll("%", ""), "hex").toString());
}
