import { setImmediate } from "node:timers/promises";
import type {
  ValidatingAdmissionPolicySpec as Spec,
  Validation,
} from "../../../../api/generated/admissionregistration-v1.ts";
import { type ExpressionUse, PolicyVariables } from "../../../../cel/admission.ts";
import { compileStored, type Expression } from "../configured/evaluator.ts";

export interface CompiledValidation {
  validation: Validation;
  check: Expression;
  message?: Expression;
}

export interface CompiledPolicy {
  variables: Map<string, Expression>;
  validations: CompiledValidation[];
  auditAnnotations: { key: string; value: Expression }[];
}

const compiled = new WeakMap<Spec, Promise<CompiledPolicy>>();

/** Compiles it for the first request that it matches. */
export function compiledPolicy(spec: Spec): Promise<CompiledPolicy> {
  const policy = compiled.get(spec) ?? compilePolicy(spec);
  compiled.set(spec, policy);
  return policy;
}

async function compilePolicy(spec: Spec): Promise<CompiledPolicy> {
  const scope = { hasParams: spec.paramKind !== undefined, variables: new PolicyVariables() };
  const compile = async (source: string, use: ExpressionUse): Promise<Expression> => {
    await setImmediate();
    return compileStored(source, use, scope);
  };
  const policy: CompiledPolicy = { variables: new Map(), validations: [], auditAnnotations: [] };
  for (const { name, expression } of spec.variables ?? []) {
    const variable = await compile(expression, "variable");
    scope.variables.add(name, variable.program?.type);
    policy.variables.set(name, variable);
  }
  for (const validation of spec.validations ?? []) {
    const { expression, messageExpression } = validation;
    const check = await compile(expression, "validation");
    const message = messageExpression ? await compile(messageExpression, "message") : undefined;
    policy.validations.push({ validation, check, message });
  }
  for (const { key, valueExpression } of spec.auditAnnotations ?? []) {
    policy.auditAnnotations.push({ key, value: await compile(valueExpression, "auditAnnotation") });
  }
  return policy;
}
