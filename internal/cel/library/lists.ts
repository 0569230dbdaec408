import { traversal } from "../cost/sizes.ts";
import { BOOL, type CelType, DOUBLE, DURATION, INT, listType, paramOf, UINT } from "../types.ts";
import { CelList, CelMap } from "../values/collections.ts";
import { checkDeadline } from "../values/deadline.ts";
import { orderOf } from "../values/order.ts";
import { Duration } from "../values/time.ts";
import { equals, fail, typeNameOf, Uint, type Value } from "../values/values.ts";
import { toInt, toUint } from "./operators.ts";
import { A, type Costs, fn, method, ORDERED_TYPES, type Overload } from "./overload.ts";

/** One pass over a list, or over a string. */
export const SCAN: Costs = {
  cost: scanCost,
  estimate({ type, size, itemSize }) {
    if (type.params.length === 0) return { cost: traversal(size.max) };
    const holdsText = ["string", "bytes"].includes(paramOf(type, 0).name);
    return { cost: size.max * (1 + (holdsText ? traversal(itemSize.max) : 0)) };
  },
};

function scanCost(value: Value): number {
  checkDeadline();
  if (typeof value === "string" || value instanceof Uint8Array) return Math.floor(Buffer.byteLength(value) * 0.1);
  let cost = 0;
  if (value instanceof CelList) for (const item of value) cost += scanCost(item);
  else if (value instanceof CelMap)
    for (const key of value.keys()) cost += scanCost(key) + scanCost(value.get(key) ?? null);
  else cost = 1;
  return cost;
}

function pairwise(times: number): Costs<[CelList, CelList]> {
  return {
    cost: (a, b) => 1 + a.size * b.size * times,
    estimate: (a, b) => ({ cost: 1 + a.size.max * b.size.max * times }),
  };
}

const LIST = listType(A);
const ZEROS: [CelType, Value][] = [
  [INT, 0n],
  [UINT, new Uint(0n)],
  [DOUBLE, 0],
  [DURATION, new Duration(0n)],
];

export const LIST_FUNCTIONS: Overload[] = [
  ...ORDERED_TYPES.flatMap((type) => [
    method("isSorted", [listType(type)], BOOL, isSorted, SCAN),
    method("min", [listType(type)], type, (list) => extreme(list, "min"), SCAN),
    method("max", [listType(type)], type, (list) => extreme(list, "max"), SCAN),
  ]),
  ...ZEROS.map(([type, zero]) => method("sum", [listType(type)], type, (list) => [...list].reduce(add, zero), SCAN)),
  method("indexOf", [LIST, A], INT, (list, item) => BigInt(list.indexOf(item)), SCAN),
  method(
    "lastIndexOf",
    [LIST, A],
    INT,
    (list, item) => BigInt([...list].findLastIndex((it) => equals(it, item))),
    SCAN,
  ),

  fn("sets.contains", [LIST, LIST], BOOL, containsAll, pairwise(1)),
  fn("sets.equivalent", [LIST, LIST], BOOL, (a, b) => containsAll(a, b) && containsAll(b, a), pairwise(2)),
  fn("sets.intersects", [LIST, LIST], BOOL, (a, b) => [...a].some((item) => b.includes(item)), pairwise(1)),
];

function containsAll(list: CelList, items: CelList): boolean {
  return [...items].every((item) => list.includes(item));
}

function isSorted(list: CelList): boolean {
  return ![...list].some((item, index) => index > 0 && orderOf(list.at(index - 1), item) > 0);
}

function extreme(list: CelList, which: "min" | "max"): Value {
  if (list.size === 0) fail(`${which} called on empty list`);
  return [...list].reduce((best, item) => (orderOf(item, best) * (which === "min" ? -1 : 1) > 0 ? item : best));
}

function add(a: Value, b: Value): Value {
  if (typeof a === "bigint" && typeof b === "bigint") return toInt(a + b);
  if (typeof a === "number" && typeof b === "number") return a + b;
  if (a instanceof Uint && b instanceof Uint) return toUint(a.value + b.value);
  if (a instanceof Duration && b instanceof Duration) return new Duration(a.nanos + b.nanos);
  return fail(`no such overload: cannot add ${typeNameOf(b)} to ${typeNameOf(a)}`);
}
