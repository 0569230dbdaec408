import { isRecord, type JsonObject } from "../json.ts";
import type { Field, Struct } from "../schema.ts";

/** The canonical form is what upstream would print. Both decoders end here, so that they give the same objects. */

/** Sets a decoded field, or what stands for it when it is empty. */
export function place(object: JsonObject, field: Field, value: unknown): void {
  if (!isEmpty(field, value)) object[field.name] = value;
  else if (field.whenEmpty === "null") object[field.name] = null;
  else if (field.whenEmpty === "zero") object[field.name] = field.shape === "list" ? [] : zeroOf(field);
}

function isEmpty(field: Field, value: unknown): boolean {
  if (value === undefined || value === null) return true;
  if (field.shape === "list") return (value as unknown[]).length === 0;
  if (field.shape === "map") return isRecord(value) && Object.keys(value).length === 0;
  return !field.pointer && value === field.codec?.zero;
}

/** The zero value of the field, or of one of its elements. */
export function zeroOf(field: Field): unknown {
  return field.scalar === undefined ? emptyStruct(field.struct) : (field.codec?.zero ?? null);
}

export function emptyStruct(struct: Struct): JsonObject {
  const object: JsonObject = {};
  for (const field of struct.properties.values()) place(object, field, undefined);
  return object;
}

export const JSON_SCHEMA_PROPS = "apiextensions.v1.JSONSchemaProps";
