import type { LabelSelector } from "./generated/meta-v1.ts";
import { compareBytes, own } from "./json.ts";
import { labelValueErrors, qualifiedNameErrors } from "./names.ts";
import { badRequestError } from "./status.ts";

export type Labels = Readonly<Record<string, string>>;

/** One clause of a selector. Node selectors use this shape too, and add `Gt` and `Lt`. */
export interface Requirement {
  key: string;
  operator: string;
  values?: readonly string[] | null;
}

/** An unset selector matches nothing, and an empty one everything. */
export function matchesSelector(selector: LabelSelector | null | undefined, labels: Labels | undefined): boolean {
  if (selector === null || selector === undefined) return false;
  return hasLabels(selector.matchLabels, labels) && matchesRequirements(selector.matchExpressions ?? [], labels);
}

/** Whether `labels` holds every pair of `wanted`. */
export function hasLabels(wanted: Labels | undefined, labels: Labels | undefined): boolean {
  for (const key in wanted) {
    if (own(labels, key) !== wanted[key]) return false;
  }
  return true;
}

export function matchesRequirements(requirements: readonly Requirement[], labels: Labels | undefined): boolean {
  return requirements.every(({ key, operator, values }) => meets(own(labels, key), operator, values ?? []));
}

function meets(value: string | undefined, operator: string, values: readonly string[]): boolean {
  switch (operator) {
    case "In":
      return value !== undefined && values.includes(value);
    case "NotIn":
      return value === undefined || !values.includes(value);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
    case "Gt":
    case "Lt": {
      const [actual, bound] = [parseInt64(value), parseInt64(values[0])];
      if (actual === undefined || bound === undefined || values.length !== 1) return false;
      return operator === "Gt" ? actual > bound : actual < bound;
    }
    default:
      return false;
  }
}

function parseInt64(text: string | undefined): bigint | undefined {
  if (text === undefined || !/^[+-]?\d{1,63}$/.test(text)) return undefined;
  const value = BigInt(text);
  return BigInt.asIntN(64, value) === value ? value : undefined;
}

/** The text form, as in a `labelSelector` parameter, `Scale.status.selector` and tables. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const pairs = Object.entries(matchLabels).map(([key, value]) => ({ key, text: `${key}=${value}` }));
  const clauses = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === "Exists") return { key, text: key };
    if (operator === "DoesNotExist") return { key, text: `!${key}` };
    return { key, text: `${key} ${operator.toLowerCase()} (${values.toSorted(compareBytes).join(",")})` };
  });
  const sorted = [...pairs, ...clauses].sort((a, b) => compareBytes(a.key, b.key));
  return sorted.map(({ text }) => text).join(",");
}

const TOKEN = /!=|==|[=!<>(),]|[^\s=!<>(),]+/g;
const OPERATORS = new Map([
  ["=", "In"],
  ["==", "In"],
  ["in", "In"],
  ["!=", "NotIn"],
  ["notin", "NotIn"],
  [">", "Gt"],
  ["<", "Lt"],
]);

/** Reads the text form. Throws a 400 that says what was expected. */
export function parseSelector(text: string): Requirement[] {
  const tokens = (text.match(TOKEN) ?? []).reverse();
  const refuse = (why: string): never => {
    throw badRequestError(`unable to parse requirement: ${why}`);
  };
  const take = (token: string): boolean => tokens.at(-1) === token && tokens.pop() !== undefined;
  const expected = (what: string): never => refuse(`found '${tokens.at(-1) ?? ""}', expected: ${what}`);
  const word = (): string => (/^[^=!<>(),]/.test(tokens.at(-1) ?? "") ? (tokens.pop() ?? "") : "");
  const atClauseEnd = (): boolean => tokens.length === 0 || tokens.at(-1) === ",";

  const set = (): string[] => {
    if (!take("(")) expected("'('");
    const values = [word()];
    while (take(",")) values.push(word());
    return take(")") ? values : expected("',' or ')'");
  };
  const clause = (): Requirement => {
    const negated = take("!");
    const key = word() || expected("a label key");
    if (negated || atClauseEnd()) return { key, operator: negated ? "DoesNotExist" : "Exists" };
    const operator = OPERATORS.get(tokens.at(-1) ?? "") ?? expected("in, notin, =, ==, !=, < or >");
    return { key, operator, values: tokens.pop()?.endsWith("in") ? set() : [word()] };
  };

  const requirements = tokens.length === 0 ? [] : [clause()];
  while (take(",")) requirements.push(clause());
  if (tokens.length > 0) expected("',' or the end");
  for (const problem of requirements.flatMap(requirementProblems)) refuse(problem);
  return requirements;
}

function requirementProblems({ key, operator, values }: Requirement): string[] {
  const numeric = operator === "Gt" || operator === "Lt";
  return [
    ...qualifiedNameErrors(key).map((why) => `key ${JSON.stringify(key)}: ${why}`),
    ...(values ?? []).flatMap((value) => {
      const whys = numeric && parseInt64(value) === undefined ? ["must be an integer"] : labelValueErrors(value);
      return whys.map((why) => `value ${JSON.stringify(value)}: ${why}`);
    }),
  ];
}
