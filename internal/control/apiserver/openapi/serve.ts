import { apiVersionOf } from "../../../api/object.ts";
import { SCHEMA_TABLE } from "../../../api/schema.ts";
import { KUBERNETES_VERSION } from "../../../api/version.ts";
import { apiServicesOf, type RemoteApi, type RemoteOpenApi } from "../aggregation/api-services.ts";
import { catalogOf, type ListedVersion } from "../catalog.ts";
import { CustomKind } from "../custom/custom-kind.ts";
import { headerOf } from "../http/exchange.ts";
import { notAcceptableError, parseAccept } from "../http/negotiate.ts";
import { MEDIA_TYPES } from "../registry/decode.ts";
import { type Pipeline, unknownPathError } from "../registry/dispatch.ts";
import type { ServedKind } from "../registry/served-kind.ts";
import { type Answer, answer, digestOf, type RouteContext, taggedAnswer } from "../routes/context.ts";
import { renderV2, renderV3 } from "./documents.ts";
import { encodeV2 } from "./v2-protobuf.ts";

const V2_PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
// Older clients ask under this name, which is no valid media type and so cannot be the answer's.
const V2_PROTOBUF_ALIAS = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";
const JSON_RANGES = ["*/*", "application/*", MEDIA_TYPES.json];
const V3_ROOT = "/openapi/v3";

let tableDigest: string | undefined;

/** Each document is rendered when it is asked for, and not kept: clients keep them, by their hash. */
export async function serveOpenApi(context: RouteContext, pipeline: Pipeline): Promise<Answer> {
  const { path, query, exchange, signal } = context;
  const offered = path === "/openapi/v2" ? [...JSON_RANGES, V2_PROTOBUF, V2_PROTOBUF_ALIAS] : JSON_RANGES;
  const accepted = parseAccept(headerOf(exchange, "accept")).find(({ mediaType }) => offered.includes(mediaType));
  if (accepted === undefined) throw notAcceptableError(`this document is served as ${offered.slice(2).join(", ")}`);
  const { cluster } = pipeline;
  const catalog = catalogOf(pipeline);
  const publishedBy = ({ metadata }: RemoteApi): RemoteOpenApi =>
    apiServicesOf(cluster).offers.get(metadata.name)?.openApi ?? {};
  if (path === "/openapi/v2") {
    const parts = catalog.flatMap(({ remote }) => (remote && publishedBy(remote).v2?.json) ?? []);
    const document = renderV2(
      catalog.flatMap(({ kinds }) => kinds),
      parts.map((json) => JSON.parse(json.toString())),
    );
    if (!JSON_RANGES.includes(accepted.mediaType)) return taggedAnswer(context, encodeV2(document), V2_PROTOBUF);
    return taggedAnswer(context, JSON.stringify(document), MEDIA_TYPES.json);
  }
  const hashOf = ({ kinds, remote }: ListedVersion): string | undefined =>
    remote ? publishedBy(remote).v3Hash : hashOfKinds(kinds);
  const urlOf = (listed: ListedVersion, hash: string): string =>
    `${V3_ROOT}/${nameOf(listed)}?hash=${encodeURIComponent(hash)}`;
  if (path === V3_ROOT) {
    const paths = catalog.flatMap((listed) => {
      const hash = hashOf(listed);
      return hash === undefined ? [] : [[nameOf(listed), { serverRelativeURL: urlOf(listed, hash) }]];
    });
    return taggedAnswer(context, JSON.stringify({ paths: Object.fromEntries(paths) }), MEDIA_TYPES.json);
  }
  const listed = catalog.find((it) => path === `${V3_ROOT}/${nameOf(it)}`);
  const [hash, asked] = [listed && hashOf(listed), query.get("hash")];
  if (listed === undefined || hash === undefined) throw unknownPathError();
  if (asked && asked !== hash) return answer("", "text/plain", 301, { location: urlOf(listed, hash) });
  if (listed.remote !== undefined) {
    const { fetchV3 } = await import("../aggregation/remote-openapi.ts");
    return taggedAnswer(context, await fetchV3(listed.remote, { cluster, signal }), MEDIA_TYPES.json);
  }
  const keeping: Record<string, string> = asked ? { "cache-control": "public, immutable, max-age=31536000" } : {};
  return taggedAnswer(context, JSON.stringify(renderV3(listed.kinds)), MEDIA_TYPES.json, keeping);
}

function nameOf(listed: ListedVersion): string {
  return `${listed.group === "" ? "api" : "apis"}/${apiVersionOf(listed)}`;
}

// Of what the document is made from, so that the index needs none of them rendered.
function hashOfKinds(kinds: readonly ServedKind[]): string {
  tableDigest ??= digestOf(JSON.stringify(SCHEMA_TABLE));
  const sources = kinds.map((kind) => {
    const { uid, generation } = kind instanceof CustomKind ? kind.definition.outline.metadata : {};
    return [kind.facts, kind.listKind, uid, generation];
  });
  return digestOf(JSON.stringify([KUBERNETES_VERSION, tableDigest, sources]));
}
