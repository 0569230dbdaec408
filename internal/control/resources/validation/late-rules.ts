import type { FieldError } from "../../../api/field-error.ts";

/**
 * Some rules came later than the fields that they cover, so a cluster's data may hold objects that break them.
 * Such an object must stay writable, or its finalizers could never be removed.
 */
interface LateError extends FieldError {
  lateRule?: string;
}

export function lateRule(name: string, errors: FieldError[]): FieldError[] {
  return errors.map((error): LateError => ({ ...error, lateRule: name }));
}

/** The errors of `object`, less those of each late rule that `old` broke already. */
export function checkAgainstOld<T>(object: T, old: T | undefined, check: (object: T) => LateError[]): FieldError[] {
  const errors = check(object);
  if (old === undefined || errors.every((error) => error.lateRule === undefined)) return errors;
  const broken = new Set(check(old).map((error) => error.lateRule));
  return errors.filter((error) => error.lateRule === undefined || !broken.has(error.lateRule));
}
