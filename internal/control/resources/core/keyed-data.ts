import { type FieldError, forbidden } from "../../../api/field-error.ts";
import { semanticEqual } from "../../../api/json.ts";
import { checkName } from "../validation/basics.ts";
import { dataKeyErrors } from "../validation/data-keys.ts";

/** What ConfigMaps and Secrets share. */

export const MAX_DATA_BYTES = 1024 * 1024;

export function checkDataKeys(path: string, data: Record<string, string>): FieldError[] {
  return Object.keys(data).flatMap((key) => checkName(`${path}[${key}]`, key, dataKeyErrors));
}

export function totalBytes(data: Record<string, string>, encoding: "utf8" | "base64"): number {
  return Object.values(data).reduce((sum, value) => sum + Buffer.byteLength(value, encoding), 0);
}

export function checkFrozen<T extends { immutable?: boolean }>(
  object: T,
  old: T,
  fields: readonly (keyof T & string)[],
): FieldError[] {
  if (old.immutable !== true) return [];
  return ["immutable" as const, ...fields]
    .filter((field) => !semanticEqual(object[field], old[field]))
    .map((field) => forbidden(field, "field is immutable when `immutable` is set"));
}
