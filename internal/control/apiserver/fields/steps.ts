import { DecodeError } from "../../../api/codec/decode-error.ts";
import { readJson } from "../../../api/codec/json-text.ts";
import { goJson } from "../../../api/go-json.ts";
import { compareBytes, isRecord, own, parseJson } from "../../../api/json.ts";
import type { ListType } from "./field-type.ts";

/**
 * A step of a path, as FieldsV1 spells it: `f:spec` for a field, `k:{"name":"web"}` for an item of a map list,
 * `v:"text"` for an item of a set, and `i:0` for an index. One step has one spelling, so steps compare as strings.
 */

const PREFIXES = "fkvi";

export function fieldStep(name: string): string {
  return `f:${name}`;
}

/** Undefined for a step into a list. */
export function fieldNameOf(step: string): string | undefined {
  return step.startsWith("f:") ? step.slice(2) : undefined;
}

/** The step to an item that has none of its list's keys. */
export const KEYLESS_STEP = "k:{}";

export function itemStep({ relation, keys }: ListType, item: unknown): string {
  if (relation !== "map") return `v:${goJson(item)}`;
  let text = "";
  for (const { name, fallback } of keys) {
    const given = isRecord(item) ? own(item, name) : undefined;
    const value = given === undefined ? fallback : given;
    if (value !== undefined) text += `${text === "" ? "" : ","}${goJson(name)}:${goJson(value)}`;
  }
  return `k:{${text}}`;
}

/** A list's items by their steps. Only updates can leave several under one step. */
export function groupByStep(type: ListType, items: readonly unknown[]): Map<string, unknown[]> {
  return Map.groupBy(items, (item) => itemStep(type, item));
}

/** Respells a client's step. Undefined for a kind of step that a later Kubernetes may define, which is left out. */
export function readStep(text: string): string | undefined {
  if (text[1] !== ":") throw new DecodeError(`${JSON.stringify(text)} is not a path element`);
  const [prefix = "", rest] = [text[0], text.slice(2)];
  if (prefix === "f") return text;
  if (!PREFIXES.includes(prefix)) return undefined;
  const { value } = readJson(rest);
  const fits = prefix === "v" || (prefix === "k" ? isRecord(value) : Number.isInteger(value));
  if (!fits) throw new DecodeError(`${JSON.stringify(text)} is not a path element`);
  return `${prefix}:${goJson(value)}`;
}

/** Such as `.spec` or `[name="web"]`, which is how conflicts name fields. */
export function describeStep(step: string): string {
  const name = fieldNameOf(step);
  if (name !== undefined) return `.${name}`;
  if (step.startsWith("i:")) return `[${step.slice(2)}]`;
  const value = parseJson(step.slice(2));
  if (step.startsWith("v:") || !isRecord(value)) return `[=${JSON.stringify(value)}]`;
  const keys = Object.entries(value).map(([key, item]) => `${key}=${JSON.stringify(item)}`);
  return `[${keys.join(",")}]`;
}

/** Puts pairs in upstream's order of their steps, in which port 80 comes before port 443. */
export function sortBySteps<T>(pairs: [string, T][]): [string, T][] {
  if (pairs.length < 2) return pairs;
  if (pairs.every(([step]) => step[0] === "f")) return pairs.sort(([a], [b]) => compareBytes(a, b));
  const keyed = pairs.map((pair) => ({ pair, key: sortKeyOf(pair[0]) }));
  return keyed.sort((a, b) => compareKeys(a.key, b.key)).map(({ pair }) => pair);
}

function sortKeyOf(step: string): unknown[] {
  const value = fieldNameOf(step) ?? parseJson(step.slice(2));
  return [PREFIXES.indexOf(step[0] ?? ""), ...(isRecord(value) ? Object.entries(value).flat() : [value])];
}

function compareKeys(a: unknown[], b: unknown[]): number {
  for (let index = 0; index < Math.min(a.length, b.length); index++) {
    const [left, right] = [a[index], b[index]];
    if (left === right) continue;
    if (typeof left === "number" && typeof right === "number") return left - right;
    if (typeof left === "string" && typeof right === "string") return compareBytes(left, right);
    return compareBytes(JSON.stringify(left), JSON.stringify(right));
  }
  return a.length - b.length;
}
