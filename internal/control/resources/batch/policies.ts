import { type FieldError, invalid, required, tooLong, tooMany } from "../../../api/field-error.ts";
import type * as batch from "../../../api/generated/batch-v1.ts";
import { countIndexes, INDEXES_FORM, parseIndexes } from "../../../api/job-indexes.ts";
import { qualifiedNameErrors } from "../../../api/names.ts";
import { checkEach, checkNonNegative, uniqueness } from "../validation/basics.ts";
import { each, fields, optionalName, requiredOneOf, when } from "../validation/combinators.ts";

/** The rules by which a Job fails or succeeds early. */

const MAX_RULES = 20;
const MAX_PATTERNS = 20;
const MAX_EXIT_CODES = 255;
const MAX_INDEXES_BYTES = 64 * 1024;

function checkLength(path: string, items: unknown[] | undefined | null, limit: number): FieldError[] {
  const count = items?.length ?? 0;
  return when(count > limit, tooMany(path, count, limit));
}

const checkAction = requiredOneOf("Count", "FailIndex", "FailJob", "Ignore");
const checkPatterns = each(
  fields<batch.PodFailurePolicyOnPodConditionsPattern>({
    type: optionalName(qualifiedNameErrors),
    status: requiredOneOf("False", "True", "Unknown"),
  }),
);

export function checkFailurePolicy(path: string, spec: batch.JobSpec): FieldError[] {
  const rules = spec.podFailurePolicy?.rules;
  const { containers, initContainers = [] } = spec.template.spec;
  const names = new Set([...containers, ...initContainers].map(({ name }) => name));
  return [
    ...checkLength(`${path}.rules`, rules, MAX_RULES),
    ...checkEach(`${path}.rules`, rules, (at, { action, onExitCodes, onPodConditions }) => [
      ...checkAction(`${at}.action`, action),
      ...when(
        action === "FailIndex" && spec.backoffLimitPerIndex === undefined,
        invalid(`${at}.action`, action, "needs backoffLimitPerIndex"),
      ),
      ...(onExitCodes ? checkExitCodes(`${at}.onExitCodes`, onExitCodes, names) : []),
      ...checkLength(`${at}.onPodConditions`, onPodConditions, MAX_PATTERNS),
      ...checkPatterns(`${at}.onPodConditions`, onPodConditions),
      ...when(
        !onExitCodes === !onPodConditions,
        invalid(at, undefined, "must have exactly one of onExitCodes and onPodConditions"),
      ),
    ]),
  ];
}

function checkExitCodes(
  path: string,
  { operator, containerName, values }: batch.PodFailurePolicyOnExitCodesRequirement,
  containers: Set<string>,
): FieldError[] {
  const unique = uniqueness();
  const codes = values ?? [];
  const rises = codes.every((code, index) => code >= (codes[index - 1] ?? code));
  return [
    ...requiredOneOf("In", "NotIn")(`${path}.operator`, operator),
    ...when(
      containerName !== undefined && !containers.has(containerName),
      invalid(`${path}.containerName`, containerName, "the template has no container of this name"),
    ),
    ...when(codes.length === 0 || !rises, invalid(`${path}.values`, codes, "must list exit codes in rising order")),
    ...checkLength(`${path}.values`, codes, MAX_EXIT_CODES),
    ...checkEach(`${path}.values`, codes, (at, code) => [
      ...when(operator === "In" && code === 0, invalid(at, code, "is no failure, so it cannot be used with In")),
      ...unique(at, code),
    ]),
  ];
}

export function checkSuccessPolicy(path: string, spec: batch.JobSpec): FieldError[] {
  const { successPolicy: policy, completionMode, completions = Infinity } = spec;
  if (policy === undefined) return [];
  if (completionMode !== "Indexed") return [invalid(path, policy, "needs completionMode: Indexed")];
  return [
    ...when(!policy.rules?.length, required(`${path}.rules`, "give at least one rule")),
    ...checkLength(`${path}.rules`, policy.rules, MAX_RULES),
    ...checkEach(`${path}.rules`, policy.rules, (at, rule) => checkSuccessRule(at, rule, completions)),
  ];
}

function checkSuccessRule(path: string, rule: batch.SuccessPolicyRule, completions: number): FieldError[] {
  const { succeededIndexes: text, succeededCount: count } = rule;
  if (text === undefined && count === undefined) return [required(path, "set succeededCount or succeededIndexes")];
  const indexes = parseIndexes(text ?? "", completions);
  const possible = text === undefined ? completions : countIndexes(indexes ?? []);
  return [
    ...when(Buffer.byteLength(text ?? "") > MAX_INDEXES_BYTES, tooLong(`${path}.succeededIndexes`, MAX_INDEXES_BYTES)),
    ...when(!indexes, invalid(`${path}.succeededIndexes`, text, INDEXES_FORM)),
    ...checkNonNegative(`${path}.succeededCount`, count),
    ...when(
      count !== undefined && count > possible,
      invalid(`${path}.succeededCount`, count, `must be at most ${possible}, the number of indexes that it counts`),
    ),
  ];
}
