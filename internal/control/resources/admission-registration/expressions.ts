import { setImmediate } from "node:timers/promises";
import { type FieldError, invalid, required, tooMany } from "../../../api/field-error.ts";
import type { MatchCondition } from "../../../api/generated/admissionregistration-v1.ts";
import { qualifiedNameErrors } from "../../../api/names.ts";
import type { ExpressionUse } from "../../../cel/admission.ts";
import { checkEach, checkRequired, uniqueness } from "../validation/basics.ts";
import { type Check, when } from "../validation/combinators.ts";

const MAX_MATCH_CONDITIONS = 64;

export interface Expression {
  path: string;
  source: string;
  use: ExpressionUse;
  /** A variable's. */
  name?: string;
}

/** Compiles an object's expressions in order. Blank ones are left to `nonBlank`. */
export async function checkExpressions(
  expressions: Expression[],
  { old, hasParams, signal }: { old: Expression[]; hasParams: boolean; signal: AbortSignal },
): Promise<FieldError[]> {
  if (expressions.length === 0) return [];
  const { compileAdmissionExpression, PolicyVariables } = await import("../../../cel/admission.ts");
  const variables = expressions.some(({ use }) => use === "variable") ? new PolicyVariables() : undefined;
  const stored = new Set(old.map(({ source }) => source));
  const errors: FieldError[] = [];
  for (const { path, source, use, name } of expressions.filter(({ source }) => source.trim() !== "")) {
    await setImmediate(undefined, { signal });
    const compiled = compileAdmissionExpression(source, use, { hasParams, variables, stored: stored.has(source) });
    if (name !== undefined) variables?.add(name, compiled.program?.type);
    if (compiled.program !== undefined) continue;
    if (compiled.stage === "compilation") errors.push(invalid(path, source, `compilation failed: ${compiled.error}`));
    else errors.push({ type: "InternalError", field: path, detail: `program instantiation failed: ${compiled.error}` });
  }
  return errors;
}

export const nonBlank: Check<string> = (path, text) => when(text.trim() === "", required(path));

export const checkMatchConditions: Check<MatchCondition[] | undefined> = (path, conditions = []) => {
  const unique = uniqueness();
  return [
    ...when(conditions.length > MAX_MATCH_CONDITIONS, tooMany(path, conditions.length, MAX_MATCH_CONDITIONS)),
    ...checkEach(path, conditions, (at, { name, expression }) => [
      ...nonBlank(`${at}.expression`, expression),
      ...checkRequired(`${at}.name`, name, qualifiedNameErrors),
      ...(name === "" ? [] : unique(`${at}.name`, name)),
    ]),
  ];
};

export function expressionsOfConditions(path: string, conditions: MatchCondition[] = []): Expression[] {
  return conditions.map(({ expression }, index) => ({
    path: `${path}.matchConditions[${index}].expression`,
    source: expression.trim(),
    use: "matchCondition",
  }));
}
