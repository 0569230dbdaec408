import { setImmediate } from "node:timers/promises";
import type {
  ExpressionWarning,
  ValidatingAdmissionPolicySpec as Spec,
} from "../../../api/generated/admissionregistration-v1.ts";
import { admissionEnvironment, PolicyVariables } from "../../../cel/admission.ts";
import { type CelType, type Compilation, compile, DYN } from "../../../cel/index.ts";
import type { PolicyTypes } from "./kinds.ts";

// The status must still fit in an object.
const MAX_WARNINGS = 100;

/** What is wrong with each validation and message expression, once `object` and `params` have their kinds' types. */
export async function checkTypes(spec: Spec, types: PolicyTypes, signal: AbortSignal): Promise<ExpressionWarning[]> {
  const checks = (spec.validations ?? []).flatMap((validation, index) =>
    (["expression", "messageExpression"] as const).flatMap((field) => {
      const source = validation[field];
      return source ? [{ fieldRef: `spec.validations[${index}].${field}`, source, problems: [] as string[] }] : [];
    }),
  );
  for (const { name, type } of types.objects) {
    const compileTyped = await typedCompiler(spec, { object: type, params: types.params ?? DYN }, signal);
    for (const { source, problems } of checks) {
      const { error } = await compileTyped(source);
      if (error !== undefined) problems.push(`${name}: ${error}\n`);
    }
  }
  return checks
    .filter(({ problems }) => problems.length > 0)
    .slice(0, MAX_WARNINGS)
    .map(({ fieldRef, problems }) => ({ fieldRef, warning: problems.join("\n") }));
}

async function typedCompiler(
  spec: Spec,
  { object, params }: { object: CelType; params: CelType },
  signal: AbortSignal,
) {
  const variables = new PolicyVariables();
  const untyped = admissionEnvironment("variable", { variables, stored: true });
  const environment = { ...untyped, variables: { ...untyped.variables, object, oldObject: object, params } };
  const compileTyped = async (source: string): Promise<Compilation> => {
    await setImmediate(undefined, { signal });
    return compile(source, environment);
  };
  for (const { name, expression } of spec.variables ?? []) {
    variables.add(name, (await compileTyped(expression)).program?.type);
  }
  return compileTyped;
}
