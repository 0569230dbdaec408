import { type FieldError, invalid, notSupported, required, tooLong, tooMany } from "../../../../api/field-error.ts";
import { deepEqual, ExactInteger, isRecord, type JsonObject } from "../../../../api/json.ts";
import { childPath, itemsOf, memberOf, type Schema } from "../../../../api/openapi-schema.ts";
import { isUnchanged, oldItemFinder, oldMember } from "./correlate.ts";
import { formatCheck } from "./formats.ts";
import { checkNumber, isWhole } from "./numbers.ts";
import { patternOf } from "./pattern.ts";

// A long list under a long `enum`, `required` or `anyOf` is quadratic work, and each error takes memory.
const MAX_STEPS = 20_000_000;
const STEPS_PER_ERROR = 100;

export interface ValidationOptions {
  /** What each error's path starts with. */
  path?: string;
  /** Upstream holds a schema's own defaults to slightly other rules than the objects that users write. */
  isDefault?: boolean;
  /** What an update replaces. The parts that it leaves as they were are not checked again. */
  old?: unknown;
}

/**
 * Checks a value against OpenAPI's keywords. Pruning, embedded resources, list types and CEL are separate steps.
 * The wording is upstream's, since operators' tests match on it.
 */
export function checkValue(schema: Schema, value: unknown, options: ValidationOptions = {}): FieldError[] {
  const budget = { steps: MAX_STEPS };
  const walk = new Walk(options, budget);
  walk.check("", schema, value, options.old);
  if (budget.steps >= 0) return walk.errors;
  return [invalid(options.path ?? "", undefined, "takes too long to check: shorten it, or simplify its schema")];
}

class Walk {
  readonly errors: FieldError[] = [];
  readonly #options: ValidationOptions;
  readonly #budget: { steps: number };
  /** How much of the schema applied to the value: of alternatives that all fail, the nearest miss is reported. */
  #reach = 0;

  constructor(options: ValidationOptions, budget: { steps: number }) {
    this.#options = options;
    this.#budget = budget;
  }

  check(name: string, schema: Schema, value: unknown, old?: unknown): void {
    if (isUnchanged(schema, value, old)) return;
    if (!this.#spend(1 + (schema.enum?.length ?? 0) + (schema.required?.length ?? 0))) return;
    this.#reach++;
    this.#checkType(name, schema, value);
    if (value !== null) this.#checkConstraints(name, schema, value);
    if (typeof value === "string") this.#checkText(name, schema, value);
    else if (Array.isArray(value)) this.#checkList(name, schema, value, old);
    else if (isRecord(value)) this.#checkObject(name, schema, value, old);
    else if (typeof value === "number" || value instanceof ExactInteger) {
      for (const why of checkNumber(schema, value)) this.#invalid(name, value, why);
    }
    if (schema.enum !== undefined && !schema.enum.some((allowed) => isSameValue(allowed, value))) {
      const allowed = schema.enum.map((each) => (typeof each === "string" ? each : JSON.stringify(each)));
      this.#report(notSupported(this.#path(name), value, allowed));
    }
  }

  #checkType(name: string, schema: Schema, value: unknown): void {
    const isIntOrString = schema["x-kubernetes-int-or-string"] && !this.#options.isDefault;
    const wanted = isIntOrString ? ["integer", "string"] : schema.type === undefined ? [] : [schema.type];
    const actual = typeOf(value);
    const { format } = schema;
    // As upstream has it, a format lets text and lists pass for any type but a number, and stands in for a missing type.
    if (format !== undefined && (this.#options.isDefault || formatCheck(format, {}) !== undefined)) {
      const isNumeric = wanted.includes("integer") || wanted.includes("number");
      if (!isNumeric && (actual === "string" || actual === "array")) return;
      if (wanted.length === 0 && actual !== "null") this.#mistyped(name, format, actual);
    }
    if (wanted.length === 0 || wanted.includes(actual)) return;
    if ((actual === "null" && schema.nullable) || (actual === "integer" && schema.type === "number")) return;
    this.#mistyped(name, wanted.join(","), actual);
  }

  #checkText(name: string, schema: Schema, text: string): void {
    const { maxLength, minLength, format } = schema;
    this.#spend(text.length);
    const length = maxLength === undefined && minLength === undefined ? 0 : [...text].length;
    if (maxLength !== undefined && length > maxLength) this.#report(tooLong(this.#path(name), maxLength));
    else if (length < (minLength ?? 0)) this.#invalid(name, text, `should be at least ${minLength} chars long`);
    else if (schema.pattern !== undefined) {
      const pattern = patternOf(schema);
      if (typeof pattern === "string" || !pattern.test(text)) {
        this.#invalid(name, text, `should match '${schema.pattern}'`);
      }
    }
    if (format !== undefined && formatCheck(format, this.#options)?.(text) === false)
      this.#mistyped(name, format, text);
  }

  #checkList(name: string, schema: Schema, list: unknown[], old: unknown): void {
    const items = itemsOf(schema);
    const oldItem = oldItemFinder(schema, old);
    if (items !== undefined && this.#spend(list.length))
      for (const [index, item] of list.entries()) this.check(`${name}[${index}]`, items, item, oldItem(item));
    this.#checkCount(name, list.length, schema.minItems, schema.maxItems, "items");
  }

  #checkObject(name: string, schema: Schema, object: JsonObject, old: unknown): void {
    const keys = Object.keys(object);
    this.#spend(keys.length);
    this.#checkCount(name, keys.length, schema.minProperties, schema.maxProperties, "properties");
    for (const key of keys) {
      const member = memberOf(schema, key);
      if (member !== undefined) this.check(childPath(name, key), member, object[key], oldMember(old, key));
      else if (schema.additionalProperties === false) {
        this.#report(invalid(this.#path(name), key, `${name}.${key} in body is a forbidden property`));
      }
    }
    for (const key of schema.required ?? []) {
      if (!Object.hasOwn(object, key)) this.#report(required(this.#path(childPath(name, key))));
    }
  }

  #checkCount(name: string, count: number, min = 0, max = Infinity, what: string): void {
    if (count < min) this.#invalid(name, count, `should have at least ${min} ${what}`);
    if (count > max) this.#report(tooMany(this.#path(name), count, max));
  }

  #checkConstraints(name: string, { allOf, anyOf, oneOf, not }: Schema, value: unknown): void {
    const attempt = (schema: Schema): Walk => {
      const walk = new Walk(this.#options, this.#budget);
      walk.check(name, schema, value);
      return walk;
    };
    const passes = (walk: Walk): boolean => walk.errors.length === 0;
    const refuse = (why: string, shown: Walk[] = []): void => {
      this.#report(invalid(this.#path(""), "", `${JSON.stringify(name)} ${why}`));
      for (const walk of shown) for (const error of walk.errors) this.errors.push(error);
    };
    const nearest = (walks: Walk[]): Walk[] => [
      walks.reduce((best, walk) => (walk.#reach > best.#reach ? walk : best)),
    ];
    const [any, one, all] = [anyOf?.map(attempt), oneOf?.map(attempt), allOf?.map(attempt)];
    if (any && !any.some(passes)) refuse("must validate at least one schema (anyOf)", nearest(any));
    const passed = one?.filter(passes).length ?? 1;
    const exactlyOne = "must validate one and only one schema (oneOf).";
    if (one && passed === 0) refuse(`${exactlyOne} Found none valid`, nearest(one));
    if (passed > 1) refuse(`${exactlyOne} Found ${passed} valid alternatives`);
    if (all && !all.every(passes)) refuse("must validate all the schemas (allOf)", all);
    if (not && passes(attempt(not))) refuse("must not validate the schema (not)");
  }

  #spend(steps: number): boolean {
    this.#budget.steps -= steps;
    return this.#budget.steps >= 0;
  }

  #report(error: FieldError): void {
    if (this.#spend(STEPS_PER_ERROR + error.detail.length)) this.errors.push(error);
  }

  #invalid(name: string, value: unknown, why: string): void {
    this.#report(invalid(this.#path(name), value, `${name} in body ${why}`));
  }

  #mistyped(name: string, wanted: string, found: string): void {
    const detail = `${name} in body must be of type ${wanted}: ${JSON.stringify(found)}`;
    this.#report({ type: "FieldValueTypeInvalid", field: this.#path(name), value: found, detail });
  }

  #path(name: string): string {
    return childPath(this.#options.path ?? "", name);
  }
}

function isSameValue(allowed: unknown, value: unknown): boolean {
  // Upstream converts the value to the allowed one's type, which cuts a fraction off.
  return (
    allowed !== null && deepEqual(allowed, isWhole(allowed) && typeof value === "number" ? Math.trunc(value) : value)
  );
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return isWhole(value) ? "integer" : typeof value;
}
