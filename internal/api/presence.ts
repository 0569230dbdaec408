import type { FieldFacts } from "./schema-table.ts";

/** Go's rules for which fields JSON shows when they are empty. The codecs and the generated types share them. */

const PLAIN = new Set(["string", "bool", "int32", "int64", "double", "bytes", "StringList"]);
const NULL_WHEN_ZERO = new Set(["Time", "MicroTime", "RawExtension", "JSON", "bytes", "StringList"]);

export function isAlwaysPresent(field: FieldFacts): boolean {
  if (field.kept) return true;
  // To Go, a struct is never empty.
  return field.shape === undefined && !field.pointer && !field.omitZero && !PLAIN.has(field.type);
}

/** For a field that is always present: whether its zero value is something other than null. */
export function isNeverNull(structId: string, field: FieldFacts): boolean {
  // No valid pod is without containers, so an empty list here spares every reader a check.
  if (structId === "core.v1.PodSpec" && field.name === "containers") return true;
  return field.shape === undefined && !field.pointer && !NULL_WHEN_ZERO.has(field.type);
}
