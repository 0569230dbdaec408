import { type FieldError, forbidden, invalid, required } from "../../../../api/field-error.ts";
import { deepEqual, own } from "../../../../api/json.ts";
import {
  constraintsOf,
  isResource,
  itemsOf,
  propertiesOf,
  type Schema,
  someSchema,
  valuesOf,
} from "../../../../api/openapi-schema.ts";
import { patternOf } from "./pattern.ts";

/**
 * A schema is structural if it gives every field a type, and says so outside `allOf`, `anyOf`, `oneOf` and `not`.
 * Pruning, defaulting and CEL can then follow a value without evaluating any of those.
 */
export function checkStructural(path: string, root: Schema): FieldError[] {
  const errors: FieldError[] = [];
  checkNode(errors, path, root, true);
  checkAllDeclared(errors, { path, schema: root }, path, root);
  return errors;
}

/** Keywords of JSON Schema that have no meaning here. */
export const FOREIGN_KEYWORDS = ["id", "additionalItems", "patternProperties", "definitions", "dependencies"] as const;

/** Whether it uses only what a structural schema can express. If not, `checkStructural` cannot judge it. */
export function isExpressible(root: Schema): boolean {
  return !someSchema(
    root,
    (schema) =>
      Boolean(schema.$schema || schema.$ref) ||
      FOREIGN_KEYWORDS.some((keyword) => schema[keyword] !== undefined) ||
      Array.isArray(schema.items) ||
      schema["x-kubernetes-preserve-unknown-fields"] === false,
  );
}

/** The error for a `type` that some keyword needs to be another. */
export function wrongType(path: string, { type }: Schema, why: string): FieldError {
  return type === undefined ? required(`${path}.type`, why) : invalid(`${path}.type`, type, why);
}

const SHAPING_KEYWORDS = [
  "type",
  "additionalProperties",
  "default",
  "title",
  "description",
  "nullable",
  "x-kubernetes-preserve-unknown-fields",
  "x-kubernetes-embedded-resource",
  "x-kubernetes-int-or-string",
  "x-kubernetes-list-map-keys",
  "x-kubernetes-list-type",
  "x-kubernetes-map-type",
  "x-kubernetes-validations",
] as const;
const INT_OR_STRING = [{ type: "integer" }, { type: "string" }];
const FREE_IN_ROOT_METADATA = ["type", "default", "properties"];

function checkNode(errors: FieldError[], path: string, schema: Schema, isRoot: boolean): void {
  const items = itemsOf(schema);
  const values = valuesOf(schema);
  if (items !== undefined) checkNode(errors, `${path}.items`, items, false);
  else if (schema.type === "array") errors.push(required(`${path}.items`, "an array needs a schema for its items"));
  if (values !== undefined) checkNode(errors, `${path}.additionalProperties`, values, false);
  for (const [name, property] of propertiesOf(schema))
    checkNode(errors, `${path}.properties[${name}]`, property, false);
  checkType(errors, path, schema, isRoot);
  if (isRoot || isResource(schema)) checkResource(errors, path, schema);
  if (isRoot) checkRootMetadata(errors, `${path}.properties[metadata]`, own(schema.properties, "metadata"));
  checkConstraints(errors, path, withoutIntOrString(schema));
}

function checkType(errors: FieldError[], path: string, schema: Schema, isRoot: boolean): void {
  const isIntOrString = schema["x-kubernetes-int-or-string"];
  if (isResource(schema) && schema.type !== "object") {
    errors.push(wrongType(path, schema, "must be object if x-kubernetes-embedded-resource is true"));
  } else if (schema.type === undefined && !isIntOrString && !schema["x-kubernetes-preserve-unknown-fields"]) {
    errors.push(required(`${path}.type`, "give a type, or set x-kubernetes-preserve-unknown-fields"));
  }
  if (isRoot && (schema.type ?? "object") !== "object") {
    errors.push(wrongType(path, schema, "must be object at the root"));
  }
  for (const keyword of ["x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"] as const) {
    if (isIntOrString && schema[keyword]) {
      errors.push(invalid(`${path}.${keyword}`, true, "cannot be combined with x-kubernetes-int-or-string"));
    }
  }
}

function checkResource(errors: FieldError[], path: string, schema: Schema): void {
  if (schema.additionalProperties !== undefined) {
    errors.push(forbidden(`${path}.additionalProperties`, "a resource is no map: list its fields under properties"));
  }
  for (const [name, type] of Object.entries({ apiVersion: "string", kind: "string", metadata: "object" })) {
    const property = own(schema.properties, name);
    if (property === undefined || property.type === type) continue;
    errors.push(invalid(`${path}.properties[${name}].type`, property.type ?? "", `must be ${type}`));
  }
  if (isResource(schema) && !schema["x-kubernetes-preserve-unknown-fields"] && schema.properties === undefined) {
    const why = "an embedded resource needs properties, or x-kubernetes-preserve-unknown-fields";
    errors.push(required(`${path}.properties`, why));
  }
}

function checkRootMetadata(errors: FieldError[], path: string, metadata: Schema = {}): void {
  const isPlain =
    Object.keys(withoutNotes(metadata)).every((keyword) => FREE_IN_ROOT_METADATA.includes(keyword)) &&
    propertiesOf(metadata).every(([name]) => name === "name" || name === "generateName");
  if (!isPlain) errors.push(forbidden(path, "may describe only name and generateName: the server defines the rest"));
}

function withoutNotes({ example: _example, externalDocs: _docs, ...schema }: Schema): Schema {
  return schema;
}

// The one use of `type` that a constraint may make, directly or as the first of `allOf`.
function withoutIntOrString(schema: Schema): Schema {
  const without = (each: Schema): Schema =>
    each.anyOf !== undefined && deepEqual(each.anyOf.map(withoutNotes), INT_OR_STRING)
      ? { ...each, anyOf: undefined }
      : each;
  const [first, ...rest] = schema.allOf ?? [];
  return first === undefined ? without(schema) : { ...without(schema), allOf: [without(first), ...rest] };
}

function checkConstraints(errors: FieldError[], path: string, schema: Schema): void {
  for (const [at, constraint] of constraintsOf(path, schema)) checkConstraint(errors, at, constraint);
  const pattern = schema.pattern === undefined ? undefined : patternOf(schema);
  if (typeof pattern === "string") {
    errors.push(invalid(`${path}.pattern`, schema.pattern, `must be a regular expression in RE2 syntax: ${pattern}`));
  }
}

function checkConstraint(errors: FieldError[], path: string, constraint: Schema): void {
  checkConstraints(errors, path, constraint);
  const items = itemsOf(constraint);
  if (items !== undefined) checkConstraint(errors, `${path}.items`, items);
  for (const [name, property] of propertiesOf(constraint)) {
    const at = `${path}.properties[${name}]`;
    if (name === "metadata") errors.push(forbidden(at, "cannot be constrained within allOf, anyOf, oneOf or not"));
    checkConstraint(errors, at, property);
  }
  for (const keyword of SHAPING_KEYWORDS) {
    if (constraint[keyword] === undefined || (keyword === "additionalProperties" && !constraint[keyword])) continue;
    errors.push(forbidden(`${path}.${keyword}`, "belongs outside allOf, anyOf, oneOf and not in a structural schema"));
  }
}

/** What the root's constraints name must be declared. Upstream does not ask this of deeper constraints. */
function checkAllDeclared(
  errors: FieldError[],
  declared: { path: string; schema: Schema | undefined },
  path: string,
  constraint: Schema,
): void {
  const { schema } = declared;
  if (schema === undefined) {
    errors.push(required(declared.path, `${path} constrains it, so it must be declared here`));
    return;
  }
  for (const [at, inner] of constraintsOf(path, constraint)) checkAllDeclared(errors, declared, at, inner);
  if (constraint === schema) return;
  const descend = (step: string, part: Schema | undefined, inner: Schema): void =>
    checkAllDeclared(errors, { path: `${declared.path}.${step}`, schema: part }, `${path}.${step}`, inner);
  const items = itemsOf(constraint);
  if (items !== undefined) descend("items", itemsOf(schema), items);
  for (const [name, inner] of propertiesOf(constraint))
    descend(`properties[${name}]`, own(schema.properties, name), inner);
}
