import type { MatchCondition } from "../../../../api/generated/admissionregistration-v1.ts";
import { fromJson } from "../../../../cel/index.ts";
import type { ServedKind } from "../../registry/served-kind.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { attributesOf } from "./attributes.ts";
import { AuthorizerBridge } from "./authorizer-bridge.ts";
import { compileStored, Evaluator, type Expression, OutOfBudget } from "./evaluator.ts";
import type { ShownObjects } from "./objects.ts";

/** What expressions are asked about. */
export interface Subject {
  inputs: Readonly<Record<string, unknown>>;
  authorizer: AuthorizerBridge;
  signal: AbortSignal;
}

const CONDITIONS_BUDGET = 2_500_000;

const compiled = new WeakMap<readonly MatchCondition[], Expression[]>();

export function subjectOf(request: AdmissionRequest, matched: ServedKind, objects: ShownObjects): Subject {
  // Read without its declared type, so that an empty field is absent, as upstream has it.
  const attributes = fromJson({ uid: "", ...attributesOf(request, matched), object: null, oldObject: null });
  const inputs = { ...objects, request: attributes, namespaceObject: null, params: null };
  return { inputs, authorizer: new AuthorizerBridge(request), signal: request.signal };
}

/** Whether all hold, or why that cannot be told. One that is false outweighs any that fails. */
export async function checkConditions(
  conditions: readonly MatchCondition[],
  subject: Subject,
): Promise<boolean | { error: string }> {
  const expressions =
    compiled.get(conditions) ??
    conditions.map(({ expression }) => compileStored(expression, "matchCondition", { hasParams: true }));
  compiled.set(conditions, expressions);
  const evaluator = new Evaluator({ ...subject, budget: CONDITIONS_BUDGET });
  const errors = new Set<string>();
  try {
    for (const expression of expressions) {
      const { value, error } = await evaluator.evaluate(expression);
      if (value === false) return false;
      if (error !== undefined) errors.add(error);
    }
  } catch (error) {
    if (error instanceof OutOfBudget) return { error: error.message };
    throw error;
  }
  const listed = [...errors].join(", ");
  return errors.size === 0 || { error: errors.size === 1 ? listed : `[${listed}]` };
}
