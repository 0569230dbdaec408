import { addSizes, type CallEstimate, type Operand, traversal } from "../cost/sizes.ts";
import { BOOL, BYTES, type CelType, DOUBLE, INT, isSameType, listType, mapType, STRING, UINT } from "../types.ts";
import { type CelMap, EntryMap } from "../values/collections.ts";
import { compare } from "../values/order.ts";
import { Boxed, equals, fail, sizeOf, typeNameOf, Uint, type Value } from "../values/values.ts";
import { A, B, type Costs, fn, method, ORDERED_TYPES, type Overload, planned } from "./overload.ts";

// Joining values of type dyn costs 1 whatever their size, so the budget alone does not bound memory.
const MAX_TEXT_LENGTH = 32 * 1024 * 1024;

export function checkTextLength(length: number): void {
  if (length > MAX_TEXT_LENGTH) fail(`a string may be at most ${MAX_TEXT_LENGTH} long`);
}

export function toInt(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail("integer overflow");
}

export function toUint(value: bigint): Uint {
  return BigInt.asUintN(64, value) === value ? new Uint(value) : fail("unsigned integer overflow");
}

const WHOLE_ARITHMETIC: Record<string, (a: bigint, b: bigint) => bigint> = {
  "_+_": (a, b) => a + b,
  "_-_": (a, b) => a - b,
  "_*_": (a, b) => a * b,
  "_/_": (a, b) => (b === 0n ? fail("division by zero") : a / b),
  "_%_": (a, b) => (b === 0n ? fail("modulus by zero") : b === -1n ? toInt(-a) * 0n : a % b),
};

const ORDERINGS: Record<string, (order: number) => boolean> = {
  "_<_": (order) => order < 0,
  "_<=_": (order) => order <= 0,
  "_>_": (order) => order > 0,
  "_>=_": (order) => order >= 0,
};

const NUMBER_TYPES: CelType[] = [INT, UINT, DOUBLE];
const ORDERED_PAIRS = ORDERED_TYPES.flatMap((left) =>
  (NUMBER_TYPES.includes(left) ? NUMBER_TYPES : [left]).map((right): [CelType, CelType] => [left, right]),
);

const comparisonCost = (a: Value, b: Value) => traversal(Math.min(sizeOf(a), sizeOf(b)));
const estimateComparison = (a: Operand, b: Operand) => ({ cost: traversal(Math.min(a.size.max, b.size.max)) });
const TEXT_COMPARISON: Costs = { cost: comparisonCost, estimate: estimateComparison, flatCostIfAmbiguous: true };

/** Kubernetes prices `==` between its own types apart, but not `!=`. */
function estimateEquality(a: Operand, b: Operand): CallEstimate {
  const name = isSameType(a.type, b.type) && a.type.fields === undefined ? a.type.name : "";
  if (name === "kubernetes.URL") return { cost: b.hasKnownSize ? traversal(b.size.max) : 1 };
  if (name === "kubernetes.NamedFormat") return { cost: traversal(64) };
  return /^(kubernetes|net)\./.test(name) ? { cost: 1 } : estimateComparison(a, b);
}

const EQUALITY: Costs = { cost: (a, b) => (a instanceof Boxed ? 1 : comparisonCost(a, b)), estimate: estimateEquality };

const TEXT_JOINING: Costs = {
  cost: (a, b) => traversal(sizeOf(a) + sizeOf(b)),
  estimate: (a, b) => ({ cost: traversal(a.size.max + b.size.max), size: addSizes(a.size, b.size) }),
  flatCostIfAmbiguous: true,
};

const LIST = listType(A);
const MAP = mapType(A, B);
const SIZED_TYPES: CelType[] = [STRING, BYTES, LIST, MAP];

export const OPERATORS: Overload[] = [
  fn("_?_:_", [BOOL, A, A], A, planned),
  fn("_&&_", [BOOL, BOOL], BOOL, planned),
  fn("_||_", [BOOL, BOOL], BOOL, planned),
  fn("@not_strictly_false", [BOOL], BOOL, planned),
  fn("_[_]", [LIST, INT], A, planned),
  fn("_[_]", [MAP, A], B, planned),
  fn("!_", [BOOL], BOOL, (value) => !value),

  fn("_==_", [A, A], BOOL, strictlyEquals, EQUALITY),
  fn("_!=_", [A, A], BOOL, (a, b) => !equals(a, b), { cost: comparisonCost, estimate: estimateComparison }),
  ...Object.entries(ORDERINGS).flatMap(([name, holds]) =>
    ORDERED_PAIRS.map((pair) => {
      const isText = pair[0] === STRING || pair[0] === BYTES;
      return fn(name, pair, BOOL, (a, b) => holds(compare(a, b)), isText ? TEXT_COMPARISON : {});
    }),
  ),

  ...Object.entries(WHOLE_ARITHMETIC).flatMap(([name, operate]) => [
    fn(name, [INT, INT], INT, (a, b) => toInt(operate(a, b))),
    fn(name, [UINT, UINT], UINT, (a, b) => toUint(operate(a.value, b.value))),
  ]),
  fn("_+_", [DOUBLE, DOUBLE], DOUBLE, (a, b) => a + b),
  fn("_-_", [DOUBLE, DOUBLE], DOUBLE, (a, b) => a - b),
  fn("_*_", [DOUBLE, DOUBLE], DOUBLE, (a, b) => a * b),
  fn("_/_", [DOUBLE, DOUBLE], DOUBLE, (a, b) => a / b),
  fn("-_", [INT], INT, (value) => toInt(-value)),
  fn("-_", [DOUBLE], DOUBLE, (value) => -value),

  fn("_+_", [STRING, STRING], STRING, joinStrings, TEXT_JOINING),
  fn("_+_", [BYTES, BYTES], BYTES, joinBytes, TEXT_JOINING),
  fn("_+_", [LIST, LIST], LIST, (a, b) => a.concat(b), {
    estimate: (a, b) => ({ cost: 1, size: addSizes(a.size, b.size) }),
  }),

  fn("@in", [A, LIST], BOOL, (item, list) => list.includes(item), {
    cost: (_, list) => list.size,
    estimate: (_, list) => ({ cost: list.size.max }),
    flatCostIfAmbiguous: true,
  }),
  fn("@in", [A, MAP], BOOL, (key, map) => map.has(key)),
  ...[fn, method].flatMap((declare) => SIZED_TYPES.map((it) => declare("size", [it], INT, (v) => BigInt(sizeOf(v))))),

  fn("@insert", [MAP, A, B], MAP, insert),
  fn("@insert", [MAP, MAP], MAP, (map, entries) => {
    for (const key of entries.keys()) insert(map, key, entries.get(key) ?? null);
    return map;
  }),
];

/** A quantity, an IP address and their like refuse to be compared with another type. */
function strictlyEquals(a: Value, b: Value): boolean {
  const isMismatch = a instanceof Boxed && a.typeName !== "type" && b !== null && typeNameOf(b) !== a.typeName;
  return isMismatch ? fail(`no such overload: ${a.typeName} == ${typeNameOf(b)}`) : equals(a, b);
}

function joinStrings(a: string, b: string): string {
  checkTextLength(a.length + b.length);
  return a + b;
}

function joinBytes(a: Uint8Array, b: Uint8Array): Uint8Array {
  checkTextLength(a.length + b.length);
  return Buffer.concat([a, b]);
}

/** Adds to the accumulator of `transformMap` or `transformMapEntry`. */
function insert(map: CelMap, key: Value, value: Value): CelMap {
  if (map.has(key)) fail("insert failed: the key already exists");
  if (map instanceof EntryMap) map.set(key, value);
  return map;
}
