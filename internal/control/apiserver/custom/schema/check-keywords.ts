import { type FieldError, forbidden, invalid, notSupported, required } from "../../../../api/field-error.ts";
import type { ValidationRule } from "../../../../api/generated/apiextensions-v1.ts";
import { isRecord } from "../../../../api/json.ts";
import {
  constraintsOf,
  isResource,
  propertiesOf,
  RESOURCE_FIELDS,
  type Schema,
  valuesOf,
} from "../../../../api/openapi-schema.ts";
import { checkEach, checkOneOf } from "../../../resources/validation/basics.ts";
import { when } from "../../../resources/validation/combinators.ts";
import { lateRule } from "../../../resources/validation/late-rules.ts";
import { checkTopology } from "./check-topology.ts";
import { resolveFieldPath } from "./field-path.ts";
import { isOneLine, LINE_BREAK } from "./one-line.ts";
import { FOREIGN_KEYWORDS, isExpressible } from "./structural.ts";

const TYPES = ["array", "boolean", "integer", "number", "object", "string"];
const REASONS = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];

interface Place {
  /** Within a resource's `apiVersion`, `kind` or `metadata`. */
  isInMetadata?: boolean;
  /** Why no default may be given here. */
  noDefaults?: string;
}

/** Checks what each keyword holds. `faulty` has each schema with an error in it, at any depth. */
export function checkKeywords(rootPath: string, root: Schema): { errors: FieldError[]; faulty: Set<Schema> } {
  const errors: FieldError[] = [];
  const faulty = new Set<Schema>();
  const visit = (path: string, schema: Schema, place: Place): void => {
    const before = errors.length;
    for (const error of checkOne(path, schema, place)) errors.push(error);
    const values = valuesOf(schema);
    if (values !== undefined) {
      const inValues = place.isInMetadata ? { ...place, noDefaults: "for the values of a map in metadata" } : place;
      visit(`${path}.additionalProperties`, values, inValues);
    }
    for (const [name, property] of propertiesOf(schema)) {
      const isMetadata = (schema === root || isResource(schema)) && RESOURCE_FIELDS.has(name);
      const noDefaults = schema === root ? `in the resource's own ${name}` : place.noDefaults;
      visit(`${path}.properties[${name}]`, property, isMetadata ? { isInMetadata: true, noDefaults } : place);
    }
    for (const [at, inner] of othersIn(path, schema)) if (isRecord(inner)) visit(at, inner, place);
    if (errors.length > before) faulty.add(schema);
  };
  visit(rootPath, root, {});
  return { errors, faulty };
}

function* othersIn(path: string, schema: Schema): Generator<[string, unknown]> {
  yield* constraintsOf(path, schema);
  const { items } = schema;
  if (!Array.isArray(items)) yield [`${path}.items`, items];
  else for (const [index, item] of items.entries()) yield [`${path}.items[${index}]`, item];
  for (const keyword of ["definitions", "dependencies"] as const) {
    for (const [name, inner] of Object.entries(schema[keyword] ?? {})) yield [`${path}.${keyword}[${name}]`, inner];
  }
}

function* checkOne(path: string, schema: Schema, { isInMetadata, noDefaults }: Place): Generator<FieldError> {
  const { type, properties, additionalProperties } = schema;
  const refuse = (keyword: keyof Schema, why: string): FieldError => forbidden(`${path}.${keyword}`, why);
  if (type !== undefined && !TYPES.includes(type))
    yield* lateRule("types", [notSupported(`${path}.type`, type, TYPES)]);
  if (type === "null") yield refuse("type", "use nullable instead");
  if (noDefaults && schema.default !== undefined) yield refuse("default", `cannot be given ${noDefaults}`);
  for (const keyword of FOREIGN_KEYWORDS) if (schema[keyword] !== undefined) yield refuse(keyword, "is not supported");
  if (schema.$ref !== undefined) yield refuse("$ref", "is not supported: repeat the schema that it refers to");
  if (Array.isArray(schema.items)) yield refuse("items", "must be one schema, not a list of them");
  if (isInMetadata && isResource(schema)) yield refuse("x-kubernetes-embedded-resource", "cannot be set in metadata");
  if (schema.uniqueItems) yield refuse("uniqueItems", "is not supported: use x-kubernetes-list-type: set");
  if (properties !== undefined && (additionalProperties ?? true) !== true) {
    yield refuse("additionalProperties", "cannot be combined with properties");
  }
  if (schema["x-kubernetes-preserve-unknown-fields"] === false) {
    yield invalid(`${path}.x-kubernetes-preserve-unknown-fields`, false, "must be true or left out");
  }
  yield* checkTopology(path, schema);
  const rules = schema["x-kubernetes-validations"];
  if (rules === undefined) return;
  const canResolve = rules.some(({ fieldPath }) => fieldPath) && isExpressible(schema);
  yield* checkEach(`${path}.x-kubernetes-validations`, rules, (at, rule) => [
    ...checkWording(at, rule),
    ...checkOneOf(`${at}.reason`, rule.reason, REASONS),
    ...checkFieldPath(`${at}.fieldPath`, rule.fieldPath, canResolve ? schema : undefined),
  ]);
}

function checkWording(path: string, { rule, message, messageExpression }: ValidationRule): FieldError[] {
  const errors = when(messageExpression?.trim() === "", required(`${path}.messageExpression`, "must not be blank"));
  if (rule.trim() === "") errors.push(required(`${path}.rule`, "must not be blank"));
  else if (message === undefined) {
    if (LINE_BREAK.test(rule.trim())) errors.push(required(`${path}.message`, "a rule of several lines needs one"));
  } else if (!isOneLine(message.trim())) errors.push(invalid(`${path}.message`, message, "must be one line of text"));
  return errors;
}

function checkFieldPath(path: string, text: string | undefined, schema: Schema | undefined): FieldError[] {
  if (text === undefined) return [];
  const isValid = text.trim() !== "" && isOneLine(text) && (!schema || resolveFieldPath(schema, text) !== undefined);
  return when(!isValid, invalid(path, text, "must name a field below the rule, as in .name or .labels['a.b']"));
}
