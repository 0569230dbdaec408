import { type FieldError, forbidden, invalid, required, tooLong } from "../../../api/field-error.ts";
import type { NameRule } from "../../../api/names.ts";
import { checkEach, checkName, checkOneOf, checkRange, checkRequired } from "./basics.ts";

/** Says what is wrong with the value at a path. The functions here build large checks out of small ones. */
export type Check<T> = (path: string, value: T) => FieldError[];

type Unset = undefined | null;

/** Checks the named fields of an object, each under its own path. An unset object passes. */
export function fields<T>(checks: NoInfer<{ [Field in keyof T]?: Check<T[Field]> }>): Check<T | Unset> {
  const entries = Object.entries(checks) as [keyof T & string, Check<unknown>][];
  return ifSet((path, object: T) => entries.flatMap(([name, check]) => check(`${path}.${name}`, object[name])));
}

/** Runs every check on a value that is set. */
export function ifSet<T>(...checks: Check<NoInfer<T>>[]): Check<T | Unset> {
  return (path, value) => (value === undefined || value === null ? [] : checks.flatMap((check) => check(path, value)));
}

export function each<T>(check: Check<T>): Check<readonly T[] | Unset> {
  return (path, items) => checkEach(path, items, check);
}

/** The error, if the condition holds. */
export function when(condition: unknown, error: FieldError): FieldError[] {
  return condition ? [error] : [];
}

/** For text and lists: unset and empty are both missing. */
export const present: Check<{ length: number } | Unset> = (path, value) => (value?.length ? [] : [required(path)]);

/** An unset value passes. */
export const positive: Check<number | Unset> = (path, value) =>
  (value ?? 1) > 0 ? [] : [invalid(path, value, "must be greater than 0")];

export function between(min: number, max: number): Check<number | Unset> {
  return (path, value) => checkRange(path, value, min, max);
}

/** An unset value passes. */
export function atMostBytes(limit: number): Check<string | Unset> {
  return (path, text) => when(Buffer.byteLength(text ?? "") > limit, tooLong(path, limit));
}

export function oneOf(...allowed: string[]): Check<string | Unset> {
  return (path, value) => checkOneOf(path, value, allowed);
}

/** As `oneOf`, but an empty value is missing rather than unsupported. */
export function requiredOneOf(...allowed: string[]): Check<string | Unset> {
  return (path, value) => (value ? checkOneOf(path, value, allowed) : [required(path, `use ${allowed.join(" or ")}`)]);
}

/** An unset value passes, and an empty one is held to the rule. */
export function optionalName(rule: NameRule): Check<string | Unset> {
  return ifSet<string>((path, value) => checkName(path, value, rule));
}

export function requiredName(rule: NameRule): Check<string | Unset> {
  return (path, value) => checkRequired(path, value, rule);
}

/** Forbids each of these fields that is set. */
export function unsetFields<T>(names: readonly (keyof T & string)[], why: string): Check<T | Unset> {
  return ifSet<T>((path, object) =>
    names.filter((name) => object[name] !== undefined).map((name) => forbidden(`${path}.${name}`, why)),
  );
}
