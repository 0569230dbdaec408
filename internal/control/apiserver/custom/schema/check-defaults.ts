import { describeFieldError, type FieldError, invalid } from "../../../../api/field-error.ts";
import { clone, type JsonObject } from "../../../../api/json.ts";
import { isResource, itemsOf, propertiesOf, RESOURCE_FIELDS, type Schema } from "../../../../api/openapi-schema.ts";
import { lateRule } from "../../../resources/validation/late-rules.ts";
import { checkEmbedded, conformEmbedded } from "./embedded.ts";
import { prune } from "./prune.ts";
import type { RuleRunner } from "./run-rules.ts";
import { checkValue } from "./validate.ts";

type RuleCheck = (path: string, value: unknown) => FieldError[];

/** Within a resource's metadata: that resource's schema, and how to make one of its kind around a value. */
interface Surroundings {
  resource: Schema;
  wrap(value: unknown): JsonObject;
}

/** Each default in a structural schema must be valid, with nothing to prune. Those of a map's values are exempt. */
export function checkDefaults(rootPath: string, root: Schema, runner: RuleRunner | undefined): FieldError[] {
  const errors: FieldError[] = [];
  const resource = { ...root, "x-kubernetes-embedded-resource": true };
  const visit = (path: string, schema: Schema, outer: Surroundings | undefined): void => {
    const around = isResource(schema) ? undefined : outer;
    if (schema.default !== undefined) {
      const ruled = schema === resource ? root : schema;
      // It may stand in an update that keeps it, and in a create.
      const checkRules: RuleCheck = (at, value) =>
        firstErrors([value, undefined].map((old) => () => [...(runner?.check(at, ruled, value, old) ?? [])]));
      for (const error of checkDefault(`${path}.default`, schema, around, checkRules)) errors.push(error);
    }
    const items = itemsOf(schema);
    if (items) visit(`${path}.items`, items, around && { ...around, wrap: (value) => around.wrap([value]) });
    for (const [name, property] of propertiesOf(schema)) {
      const parent = isResource(schema) && RESOURCE_FIELDS.has(name) ? resourceOf(schema) : around;
      const inner = parent && { ...parent, wrap: (value: unknown) => parent.wrap({ [name]: value }) };
      visit(`${path}.properties[${name}]`, property, inner);
    }
  };
  visit(rootPath, resource, undefined);
  return errors;
}

function resourceOf(resource: Schema): Surroundings {
  return { resource, wrap: (fields) => ({ apiVersion: "v1", kind: "Example", ...(fields as JsonObject) }) };
}

function checkDefault(path: string, schema: Schema, around: Surroundings | undefined, checkRules: RuleCheck) {
  // Upstream stores it with the metadata of its embedded resources made canonical.
  const value = Object.isFrozen(schema) ? clone(schema.default) : schema.default;
  const unknown = around === undefined ? prune(schema, clone(value)) : [];
  const unpruned = unknown.length > 0 ? [invalid(path, value, `has fields that the schema lacks: ${unknown}`)] : [];
  return [
    ...lateRule("pruned defaults", unpruned),
    ...firstErrors([
      () => (around === undefined ? checkResources(path, schema, value) : checkAsMetadata(path, around, value)),
      () => checkValue(schema, value, { path, isDefault: true }),
      () => checkRules(path, value),
    ]),
  ];
}

function checkResources(path: string, schema: Schema, value: unknown): FieldError[] {
  return firstErrors([() => conformEmbedded(path, schema, value), () => checkEmbedded(path, schema, value)]);
}

function checkAsMetadata(path: string, { resource, wrap }: Surroundings, value: unknown): FieldError[] {
  const [error] = checkResources("", resource, wrap(clone(value)));
  return error ? [invalid(path, value, `makes invalid metadata: ${error.field}: ${describeFieldError(error)}`)] : [];
}

/** Each step relies on those before it having passed. */
function firstErrors(steps: (() => FieldError[])[]): FieldError[] {
  for (const step of steps) {
    const errors = step();
    if (errors.length > 0) return errors;
  }
  return [];
}
