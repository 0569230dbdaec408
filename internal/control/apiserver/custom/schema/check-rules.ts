import { type FieldError, forbidden, invalid } from "../../../../api/field-error.ts";
import { itemsOf, propertiesOf, type Schema, valuesOf } from "../../../../api/openapi-schema.ts";
import { maxSizeAt, type Program } from "../../../../cel/index.ts";
import { bound, MAX_REQUEST_BYTES, type Typed } from "../../../../cel/schema-types.ts";
import type { CompiledRule, CompiledRules } from "./compile-rules.ts";

const MAX_EXPRESSION_COST = 10_000_000;
const MAX_SCHEMA_COST = 100_000_000;
const MAX_BLAMED = 4;
const MIN_BLAMED_COST = MAX_SCHEMA_COST / 100;

interface Place {
  path: string;
  /** How often its value can occur in one object. Undefined below a list or a map that has no bound. */
  occurrences: number | undefined;
  /** The outermost list above it whose items cannot be matched with their old selves. */
  unkeyedList?: string;
}

interface Cost {
  path: string;
  cost: number;
}

/** Rules must compile, and be cheap even at worst. Those of a `faulty` schema are left until it is mended. */
export function checkRules(path: string, root: Schema, compiled: CompiledRules, faulty: Set<Schema>): FieldError[] {
  const errors: FieldError[] = [];
  const costs: Cost[] = [];
  const visit = (schema: Schema | undefined, place: Place): void => {
    const found = schema && compiled.get(schema);
    if (schema === undefined || found === undefined) return;
    for (const [inner, at] of partsOf(schema, place)) visit(inner, at);
    if (faulty.has(schema) || schema["x-kubernetes-validations"] === undefined) return;
    const field = `${place.path}.x-kubernetes-validations`;
    const { self, rules } = found;
    if (self === undefined) {
      errors.push({ type: "InternalError", field, detail: "rules need a type to work on: give this field one" });
      return;
    }
    for (const [index, rule] of rules.entries()) {
      errors.push(...checkRule(`${field}[${index}]`, rule, place));
      costs.push(...costsOf(`${field}[${index}]`, rule, self, place));
    }
  };
  visit(root, { path, occurrences: 1 });
  return [...errors, ...checkCosts(path, costs)];
}

function* partsOf(schema: Schema, place: Place): Generator<[Schema | undefined, Place]> {
  const isMap = schema.type === "object" && schema.additionalProperties !== undefined;
  const count = schema.type === "array" ? bound(schema.maxItems) : isMap ? bound(schema.maxProperties) : 1;
  const occurrences = count === undefined || place.occurrences === undefined ? undefined : count * place.occurrences;
  const below = (step: string): Place => ({ ...place, path: `${place.path}.${step}`, occurrences });
  const unkeyedList = place.unkeyedList ?? (schema["x-kubernetes-list-type"] === "map" ? undefined : place.path);
  yield [itemsOf(schema), { ...below("items"), unkeyedList }];
  yield [valuesOf(schema), below("additionalProperties")];
  for (const [name, property] of propertiesOf(schema)) yield [property, below(`properties[${name}]`)];
}

function* checkRule(path: string, compiled: CompiledRule, { unkeyedList }: Place): Generator<FieldError> {
  const { source, rule, message, usesOldSelf } = compiled;
  if (typeof rule === "string") yield invalid(`${path}.rule`, source.rule, rule);
  if (typeof message === "string") yield invalid(`${path}.messageExpression`, source.messageExpression, message);
  if (usesOldSelf && unkeyedList !== undefined) {
    const why = `oldSelf cannot be used within ${unkeyedList}, unless its x-kubernetes-list-type is map`;
    yield invalid(`${path}.rule`, source.rule, why);
  }
  if (!usesOldSelf && source.optionalOldSelf !== undefined) {
    yield invalid(`${path}.optionalOldSelf`, source.optionalOldSelf, "needs a rule that uses oldSelf");
  }
}

function* costsOf(path: string, { rule, message }: CompiledRule, self: Typed, place: Place): Generator<Cost> {
  const estimate = (program: Program): number => program.estimateCost((steps) => maxSizeAt(self.type, steps));
  const occurrences = place.occurrences ?? Math.floor(MAX_REQUEST_BYTES / (self.minBytes + ",".length));
  if (typeof rule === "object") yield { path: `${path}.rule`, cost: estimate(rule) * occurrences };
  if (typeof message === "object") yield { path: `${path}.messageExpression`, cost: estimate(message) };
}

function checkCosts(rootPath: string, costs: Cost[]): FieldError[] {
  const errors = costs
    .filter(({ cost }) => cost > MAX_EXPRESSION_COST)
    .map(({ path, cost }) => forbidden(path, overBudget("estimated rule cost", cost / MAX_EXPRESSION_COST)));
  const total = costs.reduce((sum, { cost }) => sum + cost, 0);
  if (total <= MAX_SCHEMA_COST) return errors;
  const blamed = costs.filter(({ cost }) => cost >= MIN_BLAMED_COST).sort((a, b) => b.cost - a.cost);
  return [
    ...errors,
    ...blamed.slice(0, MAX_BLAMED).map(({ path }) => forbidden(path, "is among the schema's costliest expressions")),
    forbidden(rootPath, overBudget("estimated cost of all the schema's rules", total / MAX_SCHEMA_COST)),
  ];
}

function overBudget(what: string, ratio: number): string {
  const factor = ratio > 100 ? "more than 100" : ratio.toFixed(ratio < 1.5 ? 6 : 1);
  const fix = "simplify it, or bound what it reads with maxItems, maxProperties and maxLength";
  return `${what} exceeds budget by factor of ${factor}x (${fix})`;
}
