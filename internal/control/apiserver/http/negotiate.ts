import { memoize, SHORT_KEYS } from "../../../api/memoize.ts";
import { StatusError } from "../../../api/status.ts";
import { MEDIA_TYPES } from "../registry/decode.ts";

export type Syntax = keyof typeof MEDIA_TYPES;

/** How an answer is to be shown. */
export interface Format {
  syntax: Syntax;
  /** Another kind that stands for the objects, such as `Table`. */
  as?: { kind: string; apiVersion: string };
  pretty?: boolean;
}

/** The kinds that an answer can also be shown as, each as `kind.version.group`. */
export type Alternatives = readonly string[];

const inMeta = (kind: string): string[] => ["v1", "v1beta1"].map((version) => `${kind}.${version}.meta.k8s.io`);
/** For a request that is answered but not stored, such as a review or an eviction. */
export const FOR_ANSWERS = ["PartialObjectMetadata", "PartialObjectMetadataList"].flatMap(inMeta);
export const FOR_RESOURCES = [...inMeta("Table"), ...FOR_ANSWERS];

const SYNTAXES = new Map<string, Syntax>([
  ["*/*", "json"],
  [MEDIA_TYPES.json, "json"],
  [MEDIA_TYPES.yaml, "yaml"],
  [MEDIA_TYPES.protobuf, "protobuf"],
]);

export interface MediaRange {
  mediaType: string;
  parameters: Map<string, string>;
}

/** An `Accept` header's clauses, the most wanted first. */
export function parseAccept(accept: string): MediaRange[] {
  const ranges = (accept || "*/*").split(",").map((clause) => {
    const [mediaType = "", ...pairs] = clause.split(";").map((part) => part.trim());
    return { mediaType, parameters: new Map(pairs.map((pair) => pair.split("=", 2) as [string, string])) };
  });
  const quality = ({ parameters }: MediaRange): number => Number(parameters.get("q") ?? 1) || 0;
  const wildcards = ({ mediaType }: MediaRange): number => mediaType.split("*").length;
  return ranges.sort((a, b) => quality(b) - quality(a) || wildcards(a) - wildcards(b));
}

const recallAccept = memoize(parseAccept, SHORT_KEYS);

/** The first format in the `Accept` header that can be served. Of a custom kind, only the metadata has protobuf. */
export function negotiate(
  accept: string,
  alternatives: Alternatives = [],
  { isCustom = false } = {},
): Format | undefined {
  for (const { mediaType, parameters } of recallAccept(accept)) {
    const syntax = SYNTAXES.get(mediaType);
    if (syntax === undefined) continue;
    const [kind, version, group] = ["as", "v", "g"].map((name) => parameters.get(name));
    const isPlain = kind === undefined && version === undefined && group === undefined;
    if (isPlain && !(isCustom && syntax === "protobuf")) return { syntax };
    if (kind === undefined || !alternatives.includes(`${kind}.${version}.${group}`)) continue;
    if (kind !== "Table" || syntax !== "protobuf") return { syntax, as: { kind, apiVersion: `${group}/${version}` } };
  }
  return undefined;
}

/** JSON is indented on request, and for the programs that people read it in. */
export function wantsPretty(query: URLSearchParams, userAgent: string): boolean {
  const asked = query.get("pretty");
  return asked ? /^(?:1|t|true)$/i.test(asked) : /^(?:curl|Wget|Mozilla\/5\.0)/.test(userAgent);
}

export function notAcceptableError(
  why = `only the following media types are accepted: ${Object.values(MEDIA_TYPES).join(", ")}`,
): StatusError {
  return new StatusError(406, "NotAcceptable", why);
}
