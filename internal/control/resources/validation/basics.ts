import { duplicate, type FieldError, immutable, invalid, notSupported, required } from "../../../api/field-error.ts";
import { semanticEqual } from "../../../api/json.ts";
import type { NameRule } from "../../../api/names.ts";

/** Checks that many kinds share. Each takes the field's path first, and returns what is wrong. */

export function checkName(path: string, value: string, rule: NameRule): FieldError[] {
  return rule(value).map((why) => invalid(path, value, why));
}

/** Unset and empty are both missing. */
export function checkRequired(path: string, value: string | undefined | null, rule?: NameRule): FieldError[] {
  if (!value) return [required(path)];
  return rule === undefined ? [] : checkName(path, value, rule);
}

/** An unset value passes. */
export function checkOneOf(path: string, value: string | undefined | null, allowed: readonly string[]): FieldError[] {
  return value === undefined || value === null || allowed.includes(value) ? [] : [notSupported(path, value, allowed)];
}

/** An unset value passes. */
export function checkNonNegative(path: string, value: number | undefined | null): FieldError[] {
  return (value ?? 0) < 0 ? [invalid(path, value, "must be greater than or equal to 0")] : [];
}

/** An unset value passes. */
export function checkRange(path: string, value: number | undefined | null, min: number, max: number): FieldError[] {
  if (value === undefined || value === null || (value >= min && value <= max)) return [];
  return [invalid(path, value, `must be between ${min} and ${max}, inclusive`)];
}

export function checkImmutable(path: string, value: unknown, old: unknown): FieldError[] {
  return semanticEqual(value, old) ? [] : [immutable(path, value ?? null)];
}

/** Checks each item under its own path, such as `spec.ports[2]`. */
export function checkEach<T>(
  path: string,
  items: readonly T[] | undefined | null,
  check: (path: string, item: T, index: number) => FieldError[],
): FieldError[] {
  return (items ?? []).flatMap((item, index) => check(`${path}[${index}]`, item, index));
}

/** A check that passes each value once, and calls it a duplicate from then on. */
export function uniqueness(): (path: string, value: string | number) => FieldError[] {
  const seen = new Set<string | number>();
  return (path, value) => {
    if (seen.has(value)) return [duplicate(path, value)];
    seen.add(value);
    return [];
  };
}
