import type { ValidationRule } from "../../../../api/generated/apiextensions-v1.ts";
import { itemsOf, propertiesOf, type Schema, valuesOf } from "../../../../api/openapi-schema.ts";
import * as cel from "../../../../cel/index.ts";
import { asResource, createTyper, type Typed } from "../../../../cel/schema-types.ts";
import { resolveFieldPath } from "./field-path.ts";

/** One of `x-kubernetes-validations`. An expression that does not compile is held as what is wrong with it. */
export interface CompiledRule {
  source: ValidationRule;
  rule: cel.Program | string;
  message: cel.Program | string | undefined;
  usesOldSelf: boolean;
  /** Where a failure is reported, below the rule's own place. */
  fieldPath: string;
}

export interface RulesAt {
  /** Undefined where the schema gives no type, so that its rules cannot be compiled. */
  self: Typed | undefined;
  rules: CompiledRule[];
}

/** Has each part of a schema with rules in it or below it. */
export type CompiledRules = ReadonlyMap<Schema, RulesAt>;

/** For the structural schema of a whole resource. */
export function compileRules(root: Schema): CompiledRules {
  const compiled = new Map<Schema, RulesAt>();
  const typed = createTyper();
  const visit = (schema: Schema | undefined): void => {
    if (schema === undefined) return;
    const before = compiled.size;
    visit(itemsOf(schema));
    visit(valuesOf(schema));
    for (const [, property] of propertiesOf(schema)) visit(property);
    const sources = schema["x-kubernetes-validations"];
    const self = sources && typed(schema === root ? asResource(root) : schema);
    const rules = self ? sources.map((source) => compileRule(source, schema, self.type)) : [];
    if (sources !== undefined || compiled.size > before) compiled.set(schema, { self, rules });
  };
  visit(root);
  return compiled;
}

function compileRule(source: ValidationRule, schema: Schema, self: cel.CelType): CompiledRule {
  const variables = { self, oldSelf: source.optionalOldSelf ? cel.optionalType(self) : self };
  const compile = (text: string, wanted: cel.CelType): cel.Program | string => {
    const { program, error } = cel.compile(text, { variables });
    if (program === undefined) return `compilation failed: ${error}`;
    if (cel.isSameType(program.type, wanted)) return program;
    return `must evaluate to a ${wanted.name}, not ${cel.formatType(program.type)}`;
  };
  // A blank rule is reported elsewhere.
  const rule = compile(source.rule.trim() === "" ? "true" : source.rule, cel.BOOL);
  const isCompiled = typeof rule !== "string";
  return {
    source,
    rule,
    message: isCompiled && source.messageExpression ? compile(source.messageExpression, cel.STRING) : undefined,
    usesOldSelf: isCompiled && rule.uses("oldSelf"),
    fieldPath: resolveFieldPath(schema, source.fieldPath ?? "")?.path ?? "",
  };
}
