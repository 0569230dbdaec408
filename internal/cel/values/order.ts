import { compareBytes } from "../../api/json.ts";
import { checkDeadline } from "./deadline.ts";
import { Duration, Timestamp } from "./time.ts";
import { compareNumbers, fail, typeNameOf, type Value } from "./values.ts";

/** Negative, zero or positive. Fails for values that have no order between them. */
export function compare(a: Value, b: Value): number {
  const order = orderOf(a, b);
  if (!Number.isNaN(order)) return order;
  if (Number.isNaN(a) || Number.isNaN(b)) fail("NaN values cannot be ordered");
  return fail(`no such overload: ${typeNameOf(a)} and ${typeNameOf(b)} have no order`);
}

/** As `compare`, but NaN where that fails. */
export function orderOf(a: Value, b: Value): number {
  checkDeadline();
  if (typeof a === "string" && typeof b === "string") return compareBytes(a, b);
  if (typeof a === "boolean" && typeof b === "boolean") return Number(a) - Number(b);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  if ((a instanceof Duration && b instanceof Duration) || (a instanceof Timestamp && b instanceof Timestamp)) {
    return compareNumbers(a.nanos, b.nanos);
  }
  return compareNumbers(a, b);
}
