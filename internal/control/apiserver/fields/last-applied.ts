import { DecodeError } from "../../../api/codec/decode-error.ts";
import { readJson } from "../../../api/codec/json-text.ts";
import { goJson } from "../../../api/go-json.ts";
import { isRecord, type JsonObject, own } from "../../../api/json.ts";
import { checkConfig } from "./check-config.ts";
import { compare } from "./compare.ts";
import { difference, type FieldSet, union } from "./field-set.ts";
import { fieldsOf } from "./members.ts";
import type { Write } from "./write.ts";

/** Lets kubectl move between its client-side apply, which keeps its state in an annotation, and server-side apply. */

export const KUBECTL_MANAGER = "kubectl";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const MAX_ANNOTATION_BYTES = 256 * 1024;

/** What client-side apply set and nobody has changed since. kubectl may take it over without force. */
export function fieldsAppliedByClient({ type, apiVersion }: Write, live: unknown): FieldSet {
  const config = readLastApplied(live);
  if (config?.apiVersion !== apiVersion || checkConfig(type, config).length > 0) return undefined;
  const { changed, removed } = compare(type, config, live) ?? {};
  return difference(fieldsOf(type, config), union(changed, removed));
}

/** Keeps the annotation true, where there is one, so that a later client-side apply prunes the right fields. */
export function withLastApplied(object: unknown, config: JsonObject): unknown {
  const { [LAST_APPLIED]: before, ...others } = annotationsOf(object) ?? {};
  if (!isRecord(object) || !before) return object;
  const { [LAST_APPLIED]: _given, ...applied } = annotationsOf(config) ?? {};
  const text = goJson(annotationsOf(config) === undefined ? config : withAnnotations(config, applied));
  const annotations = { ...others, [LAST_APPLIED]: `${text}\n` };
  const bytes = Buffer.byteLength(Object.entries(annotations).flat().join(""));
  return withAnnotations(object, bytes > MAX_ANNOTATION_BYTES ? others : annotations);
}

function readLastApplied(object: unknown): JsonObject | undefined {
  const text = own(annotationsOf(object), LAST_APPLIED);
  try {
    const config = typeof text === "string" ? readJson(text).value : undefined;
    return isRecord(config) ? config : undefined;
  } catch (error) {
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

function annotationsOf(object: unknown): JsonObject | undefined {
  const annotations = isRecord(object) && isRecord(object.metadata) ? object.metadata.annotations : undefined;
  return isRecord(annotations) ? annotations : undefined;
}

function withAnnotations(object: JsonObject, annotations: JsonObject): JsonObject {
  return { ...object, metadata: { ...(object.metadata as JsonObject), annotations } };
}
