import type { JSONSchemaProps } from "./generated/apiextensions-v1.ts";
import { isRecord, own } from "./json.ts";

/** An OpenAPI v3 schema, as a CustomResourceDefinition holds it. Most that reads one needs it to be structural. */
export type Schema = JSONSchemaProps;

/** What every resource has, whatever its schema says. */
export const RESOURCE_FIELDS: ReadonlySet<string> = new Set(["apiVersion", "kind", "metadata"]);

export const JUNCTORS = ["allOf", "anyOf", "oneOf"] as const;

/** The schema of a list's items. */
export function itemsOf(schema: Schema | undefined): Schema | undefined {
  return isRecord(schema?.items) ? (schema.items as Schema) : undefined;
}

/** The schema of a map's values. */
export function valuesOf(schema: Schema | undefined): Schema | undefined {
  return typeof schema?.additionalProperties === "object" ? schema.additionalProperties : undefined;
}

export function propertiesOf(schema: Schema): [name: string, property: Schema][] {
  return Object.entries(schema.properties ?? {});
}

/** The schema of what an object holds under this key. */
export function memberOf(schema: Schema | undefined, key: string): Schema | undefined {
  return own(schema?.properties, key) ?? valuesOf(schema);
}

/** Such as `spec.replicas`, or `spec.limits[cpu]` in a map. The path of a whole resource is empty. */
export function memberPath(path: string, schema: Schema | undefined, key: string): string {
  return own(schema?.properties, key) === undefined && valuesOf(schema) ? `${path}[${key}]` : childPath(path, key);
}

export function childPath(path: string, name: string): string {
  return path === "" || name === "" ? path + name : `${path}.${name}`;
}

export function isResource(schema: Schema | undefined): boolean {
  return schema?.["x-kubernetes-embedded-resource"] === true;
}

/** The schemas that only constrain a value further, each with its path. */
export function constraintsOf(path: string, schema: Schema): [path: string, constraint: Schema][] {
  const found: [string, Schema][] = schema.not === undefined ? [] : [[`${path}.not`, schema.not]];
  for (const junctor of JUNCTORS) {
    for (const [index, each] of (schema[junctor] ?? []).entries()) found.push([`${path}.${junctor}[${index}]`, each]);
  }
  return found;
}

/** Whether the test holds for this schema or for any within it. It is asked of each until it does. */
export function someSchema(schema: Schema, test: (schema: Schema) => boolean): boolean {
  if (test(schema)) return true;
  const { items, not, additionalProperties, additionalItems, allOf, anyOf, oneOf } = schema;
  const { properties, patternProperties, definitions, dependencies } = schema;
  const isFound = (inner: unknown): boolean =>
    Array.isArray(inner) ? inner.some(isFound) : isRecord(inner) && someSchema(inner, test);
  return (
    [items, not, additionalProperties, additionalItems, allOf, anyOf, oneOf].some(isFound) ||
    [properties, patternProperties, definitions, dependencies].some((named) => named && isFound(Object.values(named)))
  );
}

export function forEachSchema(schema: Schema, visit: (schema: Schema) => void): void {
  someSchema(schema, (each) => {
    visit(each);
    return false;
  });
}
