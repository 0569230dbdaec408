import { apiVersionOf } from "../../../api/object.ts";
import { SCHEMA_TABLE } from "../../../api/schema.ts";
import { KUBERNETES_VERSION } from "../../../api/version.ts";
import { headerOf } from "../http/exchange.ts";
import { notAcceptableError, parseAccept } from "../http/negotiate.ts";
import { MEDIA_TYPES } from "../registry/decode.ts";
import { unknownPathError } from "../registry/dispatch.ts";
import type { Registry } from "../registry/registry.ts";
import type { ServedKind } from "../registry/served-kind.ts";
import { answer, digestOf, type RouteContext, taggedAnswer } from "../routes/context.ts";
import { renderV2, renderV3 } from "./documents.ts";
import { encodeV2 } from "./v2-protobuf.ts";

const V2_PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
// Older clients ask under this name, which is no valid media type and so cannot be the answer's.
const V2_PROTOBUF_ALIAS = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";
const JSON_RANGES = ["*/*", "application/*", MEDIA_TYPES.json];
const V3_ROOT = "/openapi/v3";

let tableDigest: string | undefined;

/** Each document is rendered when it is asked for, and not kept: clients keep them, by their hash. */
export function serveOpenApi(context: RouteContext, { served }: Registry): Response {
  const { path, query, exchange } = context.env;
  const offered = path === "/openapi/v2" ? [...JSON_RANGES, V2_PROTOBUF, V2_PROTOBUF_ALIAS] : JSON_RANGES;
  const accepted = parseAccept(headerOf(exchange, "accept")).find(({ mediaType }) => offered.includes(mediaType));
  if (accepted === undefined) throw notAcceptableError(`this document is served as ${offered.slice(2).join(", ")}`);
  if (path === "/openapi/v2") {
    const document = renderV2(served);
    if (!JSON_RANGES.includes(accepted.mediaType)) return taggedAnswer(context, encodeV2(document), V2_PROTOBUF);
    return taggedAnswer(context, JSON.stringify(document), MEDIA_TYPES.json);
  }
  const byName = Map.groupBy(served, ({ facts }) => `${facts.group === "" ? "api" : "apis"}/${apiVersionOf(facts)}`);
  const urlOf = (name: string, kinds: ServedKind[]): string => `${V3_ROOT}/${name}?hash=${hashOf(kinds)}`;
  if (path === V3_ROOT) {
    const paths = Array.from(byName, ([name, kinds]) => [name, { serverRelativeURL: urlOf(name, kinds) }]);
    return taggedAnswer(context, JSON.stringify({ paths: Object.fromEntries(paths) }), MEDIA_TYPES.json);
  }
  const name = path.slice(V3_ROOT.length + 1);
  const kinds = path.startsWith(`${V3_ROOT}/`) ? byName.get(name) : undefined;
  if (kinds === undefined) throw unknownPathError();
  const hash = query.get("hash");
  if (hash && hash !== hashOf(kinds)) return answer(null, "text/plain", 301, { location: urlOf(name, kinds) });
  const keeping: Record<string, string> = hash ? { "cache-control": "public, immutable, max-age=31536000" } : {};
  return taggedAnswer(context, JSON.stringify(renderV3(kinds)), MEDIA_TYPES.json, keeping);
}

// Of what the document is made from, so that the index needs none of them rendered.
function hashOf(kinds: readonly ServedKind[]): string {
  tableDigest ??= digestOf(JSON.stringify(SCHEMA_TABLE));
  return digestOf(JSON.stringify([KUBERNETES_VERSION, tableDigest, kinds.map(({ facts }) => facts)]));
}
