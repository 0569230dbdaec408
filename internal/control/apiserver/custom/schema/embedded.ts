import { conform } from "../../../../api/codec/conform.ts";
import { DecodeError } from "../../../../api/codec/decode-error.ts";
import { type FieldError, invalid, required } from "../../../../api/field-error.ts";
import type { ObjectMeta } from "../../../../api/generated/meta-v1.ts";
import { isRecord, type JsonObject } from "../../../../api/json.ts";
import { dns1035LabelErrors, type NameRule, pathSegmentErrors } from "../../../../api/names.ts";
import { childPath, isResource, itemsOf, memberOf, memberPath, type Schema } from "../../../../api/openapi-schema.ts";
import { structOf } from "../../../../api/schema.ts";
import { checkName } from "../../../resources/validation/basics.ts";
import { checkObjectMeta } from "../../../resources/validation/metadata.ts";

/** The resources that `x-kubernetes-embedded-resource` marks within a value. Their metadata follows the API's rules. */

export const kindErrors: NameRule = (kind) =>
  dns1035LabelErrors(kind.toLowerCase()).map((why) => `may have capitals, but otherwise ${why}`);

const apiVersionErrors: NameRule = (text) =>
  text !== "" && text.split("/").length <= 2 ? [] : ["must be a version or a group and version, as in 'apps/v1'"];

/**
 * Makes the metadata of each canonical, in place, and notes the unknown fields that this drops. Returns what has the
 * wrong type, if anything: the first only.
 */
export function conformEmbedded(path: string, schema: Schema, value: unknown, complaints: string[] = []): FieldError[] {
  for (const [at, resource] of resourcesIn(path, schema, value)) {
    const mistyped = ["apiVersion", "kind"].find((name) => name in resource && typeof resource[name] !== "string");
    if (mistyped !== undefined) return [invalid(childPath(at, mistyped), resource[mistyped], "must be a string")];
    if (!("metadata" in resource)) continue;
    try {
      const unknown: string[] = [];
      resource.metadata = conform(structOf("meta.v1.ObjectMeta"), resource.metadata ?? {}, unknown);
      complaints.push(...unknown.map((complaint) => complaint.replace('"', () => `"${childPath(at, "metadata")}.`)));
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      return [invalid(childPath(at, "metadata"), resource.metadata, error.message)];
    }
  }
  return [];
}

/** Call `conformEmbedded` first. */
export function checkEmbedded(path: string, schema: Schema, value: unknown): FieldError[] {
  return [...resourcesIn(path, schema, value)].flatMap(([at, { apiVersion, kind, metadata = {} }]) => {
    const check = (name: string, text: unknown, rule: NameRule): FieldError[] =>
      typeof text === "string" ? checkName(childPath(at, name), text, rule) : [required(childPath(at, name))];
    // Unlike a stored object, it needs no name.
    const named = { name: "unnamed", ...(metadata as ObjectMeta) };
    const rules = { namespaced: named.namespace !== undefined, nameErrors: pathSegmentErrors };
    return [
      ...check("apiVersion", apiVersion, apiVersionErrors),
      ...check("kind", kind, kindErrors),
      ...checkObjectMeta(childPath(at, "metadata"), named, rules),
    ];
  });
}

function* resourcesIn(path: string, schema: Schema | undefined, value: unknown): Generator<[string, JsonObject]> {
  if (schema === undefined) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* resourcesIn(`${path}[${index}]`, itemsOf(schema), item);
  }
  if (!isRecord(value)) return;
  if (isResource(schema)) yield [path, value];
  for (const [key, member] of Object.entries(value)) {
    if (typeof member === "object") yield* resourcesIn(memberPath(path, schema, key), memberOf(schema, key), member);
  }
}
