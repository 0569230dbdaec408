import { NANOS_PER_UNIT, parseQuantity } from "../../api/quantity.ts";
import { BOOL, boxedType, DOUBLE, INT, STRING } from "../types.ts";
import { Boxed, compareNumbers, fail } from "../values/values.ts";
import { comparisonMethods } from "./comparisons.ts";
import { fn, method, type Overload, readsAsEstimated } from "./overload.ts";

interface Amount {
  nanos: bigint;
  /** Upstream goes by how a quantity was written: `1.0` and `1000m` are no integers to it. */
  isWrittenWhole: boolean;
}

export const QUANTITY = boxedType<Amount>("kubernetes.Quantity");

export const QUANTITY_FUNCTIONS: Overload[] = [
  fn("quantity", [STRING], QUANTITY, quantityValue, readsAsEstimated()),
  fn("isQuantity", [STRING], BOOL, (text) => parseQuantity(text) !== undefined, readsAsEstimated()),
  fn("sign", [QUANTITY], INT, ({ content }) => BigInt(compareNumbers(content.nanos, 0n))),
  method("isInteger", [QUANTITY], BOOL, ({ content }) => integerOf(content) !== undefined),
  method("asInteger", [QUANTITY], INT, ({ content }) => integerOf(content) ?? fail("cannot convert value to integer")),
  method("asApproximateFloat", [QUANTITY], DOUBLE, ({ content }) => Number(`${content.nanos}e-9`)),
  ...comparisonMethods(QUANTITY, (a, b) => compareNumbers(a.nanos, b.nanos)),
  ...Object.entries({ add: 1n, sub: -1n }).flatMap(([name, sign]) => [
    method(name, [QUANTITY, QUANTITY], QUANTITY, (a, b) => sum(a.content, sign, b.content)),
    method(name, [QUANTITY, INT], QUANTITY, (a, units) =>
      sum(a.content, sign, { nanos: units * NANOS_PER_UNIT, isWrittenWhole: true }),
    ),
  ]),
];

/** Fails if the text is no quantity. */
export function quantityValue(text: string): Boxed<Amount> {
  const { nanos } = parseQuantity(text) ?? fail(`${JSON.stringify(text)} is not a quantity such as "100m" or "2Gi"`);
  return boxed({ nanos, isWrittenWhole: isWrittenWhole(text) });
}

function isWrittenWhole(text: string): boolean {
  const [, whole = "", fraction = "", suffix = ""] = /^[+-]?0*(\d*)\.?(\d*)(.*)$/.exec(text) ?? [];
  const digits = Math.max(whole.length, 1) + fraction.length;
  if (suffix.endsWith("i")) return fraction === "" && digits + 3 * ("KMGTPE".indexOf(suffix.charAt(0)) + 1) < 15;
  const power = suffix.length > 1 ? Number(suffix.slice(1)) : 3 * "num kMGTPE".indexOf(suffix || " ") - 9;
  return digits <= 18 && power >= fraction.length;
}

function boxed(amount: Amount): Boxed<Amount> {
  return new Boxed(QUANTITY.name, amount, amount.nanos);
}

function sum(a: Amount, sign: bigint, b: Amount): Boxed<Amount> {
  const terms = b.nanos === 0n ? [a] : a.nanos === 0n ? [b] : [a, b];
  return boxed({ nanos: a.nanos + sign * b.nanos, isWrittenWhole: terms.every((it) => it.isWrittenWhole) });
}

function integerOf({ nanos, isWrittenWhole }: Amount): bigint | undefined {
  const units = nanos / NANOS_PER_UNIT;
  return isWrittenWhole && BigInt.asIntN(64, units) === units ? units : undefined;
}
