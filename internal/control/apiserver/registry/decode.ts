import { conform } from "../../../api/codec/conform.ts";
import { DecodeError, type Parsed } from "../../../api/codec/decode-error.ts";
import { inTextOrder, readJson } from "../../../api/codec/json-text.ts";
import { decodeMessage, openEnvelope } from "../../../api/codec/protobuf.ts";
import type { DeleteOptions } from "../../../api/generated/meta-v1.ts";
import { isRecord, type JsonObject } from "../../../api/json.ts";
import { apiVersionOf, type KubeObject } from "../../../api/object.ts";
import { structOf } from "../../../api/schema.ts";
import { badRequestError, StatusError, tooLargeError } from "../../../api/status.ts";
import type { RequestContext } from "../cluster.ts";
import type { Body } from "../request.ts";
import { rememberSent } from "./as-sent.ts";
import type { WriteOptions } from "./options.ts";
import { conformTo, type Shape } from "./served-kind.ts";

export const MEDIA_TYPES = {
  json: "application/json",
  yaml: "application/yaml",
  protobuf: "application/vnd.kubernetes.protobuf",
} as const;

// Each item gets defaults and checks, however few bytes it took to write.
const MAX_LIST_ITEMS = 100_000;

export type Strictness = Pick<WriteOptions, "fieldValidation"> & Pick<RequestContext, "warn">;

/** Reads a body as the kind that its URL stands for, and applies the defaults. */
export async function decodeBody(body: Body, shape: Shape, strictness: Strictness): Promise<KubeObject> {
  try {
    return toObject(await readBody(body, shape), shape, strictness);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const { kind, version } = shape.resource;
    throw badRequestError(`${kind} in version "${version}" cannot be handled as a ${kind}: ${error.message}`);
  }
}

/** Makes a parsed document the request's own object, with defaults. Throws a `DecodeError` if it cannot be one. */
export function toObject({ value, complaints, json }: Parsed, shape: Shape, strictness: Strictness): KubeObject {
  const typeMeta = { kind: shape.resource.kind, apiVersion: apiVersionOf(shape.resource) };
  const isFormer = isRecord(value) && value.apiVersion === shape.formerApiVersion;
  // The kind of a custom resource is a field like any other, which validation refuses.
  const unchecked = isFormer ? { apiVersion: "" } : shape.schema && { kind: "" };
  if (isRecord(value)) checkTypeMeta({ kind: value.kind, apiVersion: value.apiVersion, ...unchecked }, typeMeta);
  const lists = { items: 0, hasEmpty: false };
  countLists(value, lists);
  if (lists.items > MAX_LIST_ITEMS) {
    throw tooLargeError(`the object's lists hold more than ${MAX_LIST_ITEMS} items in all`);
  }
  let all = [...complaints];
  const object = { ...typeMeta, ...conformTo(shape, value ?? {}, all) };
  // Upstream finds a custom object's unknown fields only after it has read the text.
  if (all.length > 1 && json !== undefined && shape.schema === undefined) all = inTextOrder(json, all);
  if (all.length > 0 && strictness.fieldValidation === "Strict")
    throw new DecodeError(`strict decoding error: ${all.join(", ")}`);
  if (strictness.fieldValidation === "Warn") for (const complaint of all) strictness.warn(complaint);
  object.metadata.name ??= "";
  if (lists.hasEmpty) rememberSent(object, value);
  shape.setDefaults?.(object);
  return object;
}

/** Undefined for an empty body, in which case the query has the options. */
export async function decodeDeleteOptions(body: Body): Promise<DeleteOptions | undefined> {
  if ("bytes" in body ? body.bytes.length === 0 : body.value === undefined) return undefined;
  const struct = structOf("meta.v1.DeleteOptions");
  try {
    const options = conform<DeleteOptions>(struct, (await readBody(body, { struct })).value ?? {});
    if ((options.kind ?? "DeleteOptions") === "DeleteOptions") return options;
    throw new DecodeError(`it is a ${options.kind}`);
  } catch (error) {
    throw error instanceof DecodeError
      ? badRequestError(`the body cannot be read as DeleteOptions: ${error.message}`)
      : error;
  }
}

/** Parses a body in JSON, or in YAML, of which JSON is a part. */
export async function readText(body: Body, syntax: "json" | "yaml"): Promise<Parsed> {
  if ("value" in body) return { value: body.value, complaints: [] };
  const text = body.bytes.toString("utf8").replace(/^\uFEFF/, "");
  if (syntax === "json") return readJson(text);
  // Clients mostly send JSON under YAML's name, and that needs no YAML parser loaded.
  if (text.startsWith('{"')) {
    try {
      return readJson(text);
    } catch {
      // YAML's flow style can start the same way.
    }
  }
  return (await import("../../../api/codec/yaml.ts")).readYaml(text);
}

export function unsupportedMediaTypeError(accepted: readonly string[]): StatusError {
  const message = `the body of the request was in an unknown format - accepted media types include: ${accepted.join(", ")}`;
  return new StatusError(415, "UnsupportedMediaType", message);
}

async function readBody(body: Body, { struct, schema }: Pick<Shape, "struct" | "schema">): Promise<Parsed> {
  const mediaType = body.mediaType || MEDIA_TYPES.json;
  if (mediaType === MEDIA_TYPES.json) return readText(body, "json");
  if (mediaType === MEDIA_TYPES.yaml) return readText(body, "yaml");
  if (schema !== undefined) throw unsupportedMediaTypeError([MEDIA_TYPES.json, MEDIA_TYPES.yaml]);
  if (mediaType !== MEDIA_TYPES.protobuf || "value" in body)
    throw unsupportedMediaTypeError(Object.values(MEDIA_TYPES));
  const { message, ...typeMeta } = openEnvelope(body.bytes);
  return { value: decodeMessage(struct, message, typeMeta), complaints: [] };
}

function countLists(value: unknown, lists: { items: number; hasEmpty: boolean }): void {
  if (Array.isArray(value)) {
    lists.items += value.length;
    lists.hasEmpty ||= value.length === 0;
    for (const item of value) countLists(item, lists);
  } else if (isRecord(value)) {
    for (const key in value) countLists(value[key], lists);
  }
}

function checkTypeMeta(given: JsonObject, expected: { kind: string; apiVersion: string }): void {
  if (given.apiVersion && typeof given.apiVersion === "string" && given.apiVersion !== expected.apiVersion) {
    throw badRequestError(
      `the API version in the data (${given.apiVersion}) does not match the expected API version (${expected.apiVersion})`,
    );
  }
  if (given.kind && typeof given.kind === "string" && given.kind !== expected.kind) {
    throw badRequestError(`a ${given.kind} cannot be handled as a ${expected.kind}: check the kind and the URL`);
  }
}
