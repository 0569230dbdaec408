import type { ValidatingAdmissionPolicySpec as Spec } from "../../../../api/generated/admissionregistration-v1.ts";
import { PER_OBJECT_COST_BUDGET } from "../../../../cel/index.ts";
import { checkConditions, type Subject } from "../configured/conditions.ts";
import { Evaluator, OutOfBudget } from "../configured/evaluator.ts";
import { type CompiledPolicy, type CompiledValidation, compiledPolicy } from "./compile.ts";

export interface Failure {
  expressionIndex: number;
  message: string;
  reason?: string;
  /** Whether an expression broke, rather than came out false. The failure policy decides whether that counts. */
  isError: boolean;
}

export interface Judgement {
  failures: Failure[];
  annotations: { key: string; value: string }[];
  annotationErrors: string[];
}

const MAX_MESSAGE_BYTES = 5 * 1024;
const MAX_ANNOTATION_LENGTH = 10 * 1024;

/** Runs a policy once, for one object of parameters. */
export async function judge(spec: Spec, subject: Subject, namespaceObject: unknown): Promise<Judgement> {
  const matches = spec.matchConditions ? await checkConditions(spec.matchConditions, subject) : true;
  if (matches !== true) return onlyFailures(matches === false ? [] : [broken(0, matches.error)]);
  const policy = await compiledPolicy(spec);
  const { signal, authorizer } = subject;
  const inputs = { ...subject.inputs, namespaceObject };
  const shared = { inputs, signal, variables: policy.variables, budget: PER_OBJECT_COST_BUDGET };
  try {
    const checking = new Evaluator({ ...shared, authorizer });
    const failed = await failedValidations(policy, checking);
    const wording = new Evaluator({ ...shared, budget: checking.remainingBudget });
    const failures: Failure[] = [];
    for (const { index, error, ...validation } of failed) {
      failures.push(error === undefined ? await explain(index, validation, wording) : broken(index, error));
    }
    return { failures, ...(await annotationsOf(policy, new Evaluator(shared))) };
  } catch (error) {
    if (error instanceof OutOfBudget) return onlyFailures([broken(0, error.message)]);
    throw error;
  }
}

async function failedValidations({ validations }: CompiledPolicy, evaluator: Evaluator) {
  const failed = [];
  for (const [index, validation] of validations.entries()) {
    const { value, error } = await evaluator.evaluate(validation.check);
    if (value !== true) failed.push({ ...validation, index, error });
  }
  return failed;
}

/** A message expression that fails, or gives no single line of text, makes way for the fixed message. */
async function explain(expressionIndex: number, compiled: CompiledValidation, evaluator: Evaluator): Promise<Failure> {
  const { reason, message: fixed = "", expression } = compiled.validation;
  const value = compiled.message && (await evaluator.evaluate(compiled.message)).value;
  const text = typeof value === "string" ? value.trim() : "";
  const isUsable = !text.includes("\n") && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES;
  const message = (isUsable && text) || fixed.trim() || `failed expression: ${expression.trim()}`;
  return { expressionIndex, message, reason, isError: false };
}

async function annotationsOf({ auditAnnotations }: CompiledPolicy, evaluator: Evaluator) {
  const found: Omit<Judgement, "failures"> = { annotations: [], annotationErrors: [] };
  for (const { key, value: expression } of auditAnnotations) {
    const { value, error } = await evaluator.evaluate(expression);
    if (error !== undefined) found.annotationErrors.push(error);
    const text = typeof value === "string" ? value.trim().slice(0, MAX_ANNOTATION_LENGTH) : "";
    if (text !== "") found.annotations.push({ key, value: text });
  }
  return found;
}

function broken(expressionIndex: number, message: string): Failure {
  return { expressionIndex, message, isError: true };
}

function onlyFailures(failures: Failure[]): Judgement {
  return { failures, annotations: [], annotationErrors: [] };
}
