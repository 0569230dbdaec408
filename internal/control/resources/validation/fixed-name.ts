import { type FieldError, invalid } from "../../../api/field-error.ts";
import type { ObjectMeta } from "../../../api/generated/meta-v1.ts";

/** For a kind whose name follows from two of its fields, and so cannot be generated. */
export function checkFixedName(metadata: ObjectMeta, wanted: string, parts: string): FieldError[] {
  return (["generateName", "name"] as const)
    .filter((field) => metadata[field] && metadata[field] !== wanted)
    .map((field) => invalid(`metadata.${field}`, metadata[field], `must be ${parts}, joined by a dot: "${wanted}"`));
}
