import { BOOL, type CelType, INT } from "../types.ts";
import type { Boxed } from "../values/values.ts";
import { method, type Overload } from "./overload.ts";

/** The methods by which quantities and versions are ordered. */
export function comparisonMethods<T>(type: CelType<Boxed<T>>, order: (a: T, b: T) => number): Overload[] {
  return [
    method("compareTo", [type, type], INT, (a, b) => BigInt(Math.sign(order(a.content, b.content)))),
    method("isGreaterThan", [type, type], BOOL, (a, b) => order(a.content, b.content) > 0),
    method("isLessThan", [type, type], BOOL, (a, b) => order(a.content, b.content) < 0),
  ];
}
