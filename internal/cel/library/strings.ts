import { bounded, type CallEstimate, type Operand, type Size, traversal, UNBOUNDED } from "../cost/sizes.ts";
import { BOOL, DYN, INT, listType, STRING } from "../types.ts";
import { type CelList, listOf } from "../values/collections.ts";
import { fail, hasSurrogates, sizeOf, typeNameOf } from "../values/values.ts";
import { SCAN } from "./lists.ts";
import { checkTextLength } from "./operators.ts";
import { type Costs, fn, method, type Overload, reads, readsAsEstimated } from "./overload.ts";
import { escapeCommon, format } from "./string-format.ts";

const STRINGS = listType(STRING);
const SAME_SIZE = readsAsEstimated(({ size }) => size);
const AFFIX: Costs = { ...reads(), estimate: (_, affix) => ({ cost: traversal(affix.size.max) }) };
const REPLACING: Costs = { ...reads(2), estimate: estimateReplace };
const SPLITTING: Costs = { ...reads(2), estimate: estimateSplit };
const JOINING: Costs = { cost: () => 0, resultCost: (text) => traversal(sizeOf(text) * 2), estimate: estimateJoin };
const QUOTING = readsAsEstimated(({ size }) => ({ min: size.min + 2, max: bounded(size.max * 2 + 2) }));

/** Positions count code points. */
export const STRING_FUNCTIONS: Overload[] = [
  method("contains", [STRING, STRING], BOOL, (text, part) => text.includes(part), {
    cost: (text, part) => traversal(sizeOf(text)) * traversal(sizeOf(part)),
    estimate: (text, part) => ({ cost: traversal(text.size.max) * traversal(part.size.max) }),
  }),
  method("startsWith", [STRING, STRING], BOOL, (text, prefix) => text.startsWith(prefix), AFFIX),
  method("endsWith", [STRING, STRING], BOOL, (text, suffix) => text.endsWith(suffix), AFFIX),
  method("charAt", [STRING, INT], STRING, charAt),
  method("indexOf", [STRING, STRING], INT, (text, part) => positionOf(text, text.indexOf(part)), SCAN),
  method("indexOf", [STRING, STRING, INT], INT, (text, part, from) => search(text, "indexOf", part, from), SCAN),
  method("lastIndexOf", [STRING, STRING], INT, (text, part) => positionOf(text, text.lastIndexOf(part)), SCAN),
  method("lastIndexOf", [STRING, STRING, INT], INT, (text, part, at) => search(text, "lastIndexOf", part, at), SCAN),
  method("lowerAscii", [STRING], STRING, (text) => text.replace(/[A-Z]+/g, (it) => it.toLowerCase()), SAME_SIZE),
  method("upperAscii", [STRING], STRING, (text) => text.replace(/[a-z]+/g, (it) => it.toUpperCase()), SAME_SIZE),
  method("trim", [STRING], STRING, trim, SAME_SIZE),
  method("substring", [STRING, INT], STRING, (text, from) => text.slice(unitAt(text, from)), SAME_SIZE),
  method("substring", [STRING, INT, INT], STRING, substring, SAME_SIZE),
  method("replace", [STRING, STRING, STRING], STRING, (text, old, next) => replace(text, old, next, -1n), REPLACING),
  method("replace", [STRING, STRING, STRING, INT], STRING, replace, REPLACING),
  method("split", [STRING, STRING], STRINGS, (text, separator) => split(text, separator, -1n), SPLITTING),
  method("split", [STRING, STRING, INT], STRINGS, split, SPLITTING),
  method("join", [STRINGS], STRING, (list) => join(list, ""), JOINING),
  method("join", [STRINGS, STRING], STRING, join, JOINING),
  method("format", [STRING, listType(DYN)], STRING, format, readsAsEstimated()),
  fn("strings.quote", [STRING], STRING, (text) => `"${escapeCommon(text)}"`, QUOTING),
];

/** The UTF-16 index of a position, which may be the end. */
function unitAt(text: string, position: bigint): number {
  if (position < 0n || position > sizeOf(text)) fail(`index out of range: ${position}`);
  return hasSurrogates(text) ? [...text].slice(0, Number(position)).join("").length : Number(position);
}

function positionOf(text: string, unit: number): bigint {
  return unit < 0 ? -1n : BigInt(sizeOf(text.slice(0, unit)));
}

function charAt(text: string, position: bigint): string {
  const [character = ""] = text.slice(unitAt(text, position));
  return character;
}

function search(text: string, how: "indexOf" | "lastIndexOf", part: string, from: bigint): bigint {
  if (part === "") return from;
  return from >= sizeOf(text) ? -1n : positionOf(text, text[how](part, unitAt(text, from)));
}

function substring(text: string, from: bigint, to: bigint): string {
  if (from > to) fail(`invalid substring range. start: ${from}, end: ${to}`);
  return text.slice(unitAt(text, from), unitAt(text, to));
}

function trim(text: string): string {
  const isSpace = (index: number) => /\p{White_Space}/u.test(text.charAt(index));
  let [start, end] = [0, text.length];
  while (start < end && isSpace(start)) start++;
  while (start < end && isSpace(end - 1)) end--;
  return text.slice(start, end);
}

/** At most `limit` pieces, the last of which holds the rest. A negative limit is none. */
function limited(pieces: string[], separator: string, limit: bigint): string[] {
  if (limit < 0n || limit >= pieces.length) return pieces;
  return limit === 0n ? [] : [...pieces.slice(0, Number(limit) - 1), pieces.slice(Number(limit) - 1).join(separator)];
}

function split(text: string, separator: string, limit: bigint): CelList {
  return listOf(limited(separator === "" ? [...text] : text.split(separator), separator, limit));
}

function replace(text: string, old: string, next: string, count: bigint): string {
  const pieces = old === "" ? ["", ...text, ""] : text.split(old);
  return join(listOf(limited(pieces, old, count < 0n ? count : count + 1n)), next);
}

function join(list: CelList, separator: string): string {
  const pieces = Array.from(list, (it) => (typeof it === "string" ? it : fail(`cannot join a ${typeNameOf(it)}`)));
  checkTextLength(pieces.reduce((length, piece) => length + piece.length + separator.length, 0));
  return pieces.join(separator);
}

function estimateReplace({ size }: Operand, { size: old }: Operand, { size: next }: Operand): CallEstimate {
  const resulting = (length: number, oldLength: number, nextLength: number, keepsLength: boolean) => {
    if (oldLength === 0) return bounded((length + 1) * nextLength + length);
    return keepsLength ? length : bounded(Math.ceil(length / oldLength) * nextLength);
  };
  const max = resulting(size.max, old.min, next.max, next.max <= old.min);
  const min = resulting(size.min, old.max, next.min, old.max <= next.min);
  return { cost: traversal(size.max * 2), size: { min, max } };
}

function estimateSplit({ size }: Operand, _separator: Operand, limit?: Operand): CallEstimate {
  const count = typeof limit?.constant === "bigint" ? Number(limit.constant) : size.max;
  return { cost: traversal(size.max * 2), size: { min: 0, max: count < 0 ? UNBOUNDED : count } };
}

function estimateJoin({ type, size: count, itemSize }: Operand, separator?: Operand): CallEstimate {
  const length = (end: keyof Size) => {
    const items = type.kind === "list" ? count[end] * itemSize[end] : 0;
    return bounded(items + Math.max(count[end] - 1, 0) * (separator?.size[end] ?? 0));
  };
  return { cost: traversal(length("max")), size: { min: length("min"), max: length("max") } };
}
