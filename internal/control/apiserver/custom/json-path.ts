import { compareBytes, ExactInteger, isRecord, own } from "../../../api/json.ts";

/** kubectl's JSONPath, as far as one expression without a template goes: `.status.conditions[?(@.type=="Ready")].status`. */

/** Gives all that the path finds, which is nothing where it does not fit the value. */
export type JsonPath = (root: unknown) => unknown[];

type Step = (values: unknown[]) => unknown[];

class Misfit extends Error {}

const TOKEN =
  /\s+|[@$]|(?<descent>\.\.(?=[^.]|$))(?<first>\w(?:\\.|[^\s.,[\]$@{}\\])*)?|\.(?<field>(?:\\.|[^\s.,[\]$@{}\\])*)|\[\?\((?<filter>(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^)"'])*)\)\]|\[(?!\?\()(?<index>[^\]]*)\]/gsy;
const COMPARISON = /^([^!<>=]+)([!<>=]+)(.+)$/s;
const SLICE = /^(-?\d*)(:-?\d*)?(:-?\d*)?$/;
// Each `..` multiplies what the next step looks at.
const MAX_VALUES = 100_000;

/** Undefined if the text is no path. */
export function parseJsonPath(text: string): JsonPath | undefined {
  const step = parseSteps(text);
  if (step === undefined) return undefined;
  return (root) => {
    try {
      return step([root]);
    } catch (error) {
      if (error instanceof Misfit) return [];
      throw error;
    }
  };
}

function parseSteps(text: string): Step | undefined {
  const steps: (Step | undefined)[] = [];
  let length = 0;
  for (const { 0: token, groups = {} } of text.matchAll(TOKEN)) {
    const { descent, first, field = first, filter, index } = groups;
    length += token.length;
    if (descent !== undefined) steps.push((values) => values.flatMap(descendants));
    if (field !== undefined) steps.push(fieldStep(field));
    if (filter !== undefined) steps.push(filterStep(filter));
    if (index !== undefined) steps.push(indexStep(index));
  }
  if (length < text.length || steps.includes(undefined)) return undefined;
  return (start) =>
    (steps as Step[]).reduce((values, step) => {
      if (values.length > MAX_VALUES) throw new Misfit();
      return step(values);
    }, start);
}

function fieldStep(written: string): Step {
  if (written === "*") return (values) => values.flatMap(childrenOf);
  const name = written.replaceAll("\\", "");
  return (values) =>
    values.flatMap((value) => (isRecord(value) && Object.hasOwn(value, name) ? [own(value, name)] : []));
}

function indexStep(text: string): Step | undefined {
  if (text.includes(",")) {
    const steps = text.split(",").map((part) => indexStep(part.trim()));
    return steps.includes(undefined) ? undefined : (values) => steps.flatMap((step) => step?.(values) ?? []);
  }
  const key = /^'([^']*)'$/.exec(text)?.[1];
  if (key !== undefined) return parseSteps(`.${key}`);
  const [isSlice, from = "", to, by = ":"] = SLICE.exec(text === "*" ? ":" : text) ?? [];
  if (isSlice === undefined) return undefined;
  return eachList((list) => {
    const resolve = (bound: string, unset: number): number =>
      bound === "" ? unset : Number(bound) + (Number(bound) < 0 ? list.length : 0);
    const start = resolve(from, 0);
    const end = to === undefined ? start + 1 : resolve(to.slice(1), list.length);
    const stride = Number(by.slice(1) || 1);
    if (start !== end && !(start >= 0 && start < end && end <= list.length && stride > 0)) throw new Misfit();
    return list.slice(start, end).filter((_item, at) => at % stride === 0);
  });
}

function filterStep(text: string): Step | undefined {
  const [, leftText = text, operator, rightText = ""] = COMPARISON.exec(text) ?? [];
  const [left, right] = [leftText, rightText].map(parseOperand);
  if (left === undefined || right === undefined) return undefined;
  return eachList((list) =>
    list.filter((item) => {
      const lefts = left([item]);
      if (operator === undefined || lefts.length === 0) return lefts.length > 0;
      const rights = right([item]);
      if (lefts.length > 1 || rights.length > 1) throw new Misfit();
      return rights.length > 0 && holds(operator, lefts[0], rights[0]);
    }),
  );
}

function parseOperand(written: string): Step | undefined {
  const text = written.trim();
  if (/^(["']).*\1$/s.test(text)) return () => [text.slice(1, -1).replace(/\\(.)/g, "$1")];
  if (/^[+-]?\d+(?:\.\d*)?$/.test(text)) return () => [Number(text)];
  if (text === "true" || text === "false") return () => [text === "true"];
  return parseSteps(text);
}

function holds(operator: string, ...operands: [unknown, unknown]): boolean {
  const [left, right] = operands.map((value) => (value instanceof ExactInteger ? Number(value) : value));
  if (typeof left !== typeof right || typeof left === "object") throw new Misfit();
  const order = typeof left === "string" ? compareBytes(left, String(right)) : Number(left) - Number(right);
  const outcomes = { "==": order === 0, "!=": order !== 0, "<": order < 0, "<=": order <= 0, ">": order > 0 };
  const outcome = own({ ...outcomes, ">=": order >= 0 }, operator);
  if (outcome === undefined) throw new Misfit();
  return outcome;
}

function eachList(pick: (list: unknown[]) => unknown[]): Step {
  return (values) =>
    values.flatMap((value) => {
      if (value !== null && !Array.isArray(value)) throw new Misfit();
      return value === null ? [] : pick(value);
    });
}

function childrenOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : isRecord(value) ? Object.values(value) : [];
}

/** The value and all within it, as far as each has parts of its own. */
function descendants(value: unknown): unknown[] {
  const children = childrenOf(value);
  return children.length === 0 ? [] : [value, ...children.flatMap(descendants)];
}
