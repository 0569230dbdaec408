/** Kubernetes's quantities, such as `100m` and `1.5Gi`. They are exact: a whole number of billionths. */

import { memoize, SHORT_KEYS } from "./memoize.ts";

export type QuantityFormat = "decimal" | "binary" | "exponent";

export interface Quantity {
  readonly nanos: bigint;
  readonly format: QuantityFormat;
}

export const NANOS_PER_UNIT = 10n ** 9n;
const NANOS_PER_MILLI = 10n ** 6n;
const MAX_BINARY_NANOS = (2n ** 63n - 1n) * NANOS_PER_UNIT;
// Bounds the size of the numbers that one short string can ask for.
const MAX_DIGITS = 1000;

const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d+)|([numkMGTPE]?))$/;

interface Parts {
  negative: boolean;
  digits: string;
  /** The power of ten that the digits, read as a whole number, are multiplied by. */
  scale: number;
  binaryPower: number;
  hasFraction: boolean;
  format: QuantityFormat;
}

const recallQuantity = memoize((text) => {
  const parts = split(text);
  return parts && Object.freeze(evaluate(parts));
}, SHORT_KEYS);

export function parseQuantity(text: string): Quantity | undefined {
  return recallQuantity(text);
}

/** For a quantity that the API has already checked. An unset one is zero. */
export function quantityOf(text: string | undefined | null): Quantity {
  const quantity = parseQuantity(text ?? "0");
  if (quantity === undefined) throw new Error(`${JSON.stringify(text)} is not a quantity`);
  return quantity;
}

/** In whole units, such as bytes, rounded away from zero. */
export function unitsOf(text: string | undefined | null): bigint {
  return divideAwayFromZero(quantityOf(text).nanos, NANOS_PER_UNIT);
}

/** In thousandths, such as millicores, rounded away from zero. */
export function millisOf(text: string | undefined | null): bigint {
  return divideAwayFromZero(quantityOf(text).nanos, NANOS_PER_MILLI);
}

export function compareQuantities(a: string, b: string): number {
  const difference = quantityOf(a).nanos - quantityOf(b).nanos;
  return difference === 0n ? 0 : difference < 0n ? -1 : 1;
}

/** The sum, in the format of the first term that is not zero. */
export function addQuantities(a: Quantity, b: Quantity): Quantity {
  return { nanos: a.nanos + b.nanos, format: a.nanos === 0n ? b.format : a.format };
}

export function formatUnits(units: bigint | number, format: QuantityFormat = "decimal"): string {
  return formatQuantity({ nanos: BigInt(units) * NANOS_PER_UNIT, format });
}

export function formatMillis(millis: bigint | number, format: QuantityFormat = "decimal"): string {
  return formatQuantity({ nanos: BigInt(millis) * NANOS_PER_MILLI, format });
}

/** The shortest form with a whole mantissa, as upstream prints it. */
export function formatQuantity({ nanos, format }: Quantity): string {
  if (nanos === 0n) return "0";
  const units = nanos / NANOS_PER_UNIT;
  if (format === "binary" && nanos % NANOS_PER_UNIT === 0n && (units >= 1024n || units <= -1024n)) {
    const [mantissa, power] = removeFactors(units, 1024n, BINARY_SUFFIXES.length - 1);
    return `${mantissa}${BINARY_SUFFIXES[power]}`;
  }
  const [mantissa, power] = removeFactors(nanos, 1000n, format === "exponent" ? Infinity : DECIMAL_SUFFIXES.length - 1);
  if (format !== "exponent") return `${mantissa}${DECIMAL_SUFFIXES[power]}`;
  return power === 3 ? `${mantissa}` : `${mantissa}e${power * 3 - 9}`;
}

/** The text that upstream would store for this one, or undefined if it is no quantity. */
export const canonicalQuantity = memoize((text): string | undefined => {
  const parts = split(text);
  if (parts === undefined) return undefined;
  return looksCanonical(parts) ? text : formatQuantity(evaluate(parts));
}, SHORT_KEYS);

// Upstream keeps the user's own spelling, such as `1.500`, when a quick check takes it for canonical.
function looksCanonical({ digits, scale, binaryPower, hasFraction, format }: Parts): boolean {
  if (format === "binary") return !hasFraction && digits.length < 15 - 3 * binaryPower && Number(digits) % 8 !== 0;
  return digits.length <= 18 && scale >= -9 && scale % 3 === 0 && !digits.endsWith("000") && !digits.startsWith("0");
}

function split(text: string): Parts | undefined {
  const match = text === "" || text.length > MAX_DIGITS ? null : SYNTAX.exec(text);
  if (match === null) return undefined;
  const [, sign, whole = "", fraction = "", binary, exponent, decimal = ""] = match;
  const power = exponent === undefined ? DECIMAL_SUFFIXES.indexOf(decimal) * 3 - 9 : Number(exponent);
  if (Math.abs(power) > MAX_DIGITS) return undefined;
  return {
    negative: sign === "-",
    digits: (whole.replace(/^0+/, "") || "0") + fraction,
    scale: power - fraction.length,
    binaryPower: BINARY_SUFFIXES.indexOf(binary ?? ""),
    hasFraction: fraction !== "",
    format: binary !== undefined ? "binary" : exponent !== undefined ? "exponent" : "decimal",
  };
}

function evaluate({ negative, digits, scale, binaryPower, format }: Parts): Quantity {
  const mantissa = BigInt(digits) * 1024n ** BigInt(binaryPower);
  const shift = BigInt(scale + 9);
  const exact = shift >= 0n ? mantissa * 10n ** shift : divideAwayFromZero(mantissa, 10n ** -shift);
  const nanos = format === "binary" && exact > MAX_BINARY_NANOS ? MAX_BINARY_NANOS : exact;
  return { nanos: negative ? -nanos : nanos, format };
}

function removeFactors(value: bigint, base: bigint, maxPower: number): [mantissa: bigint, power: number] {
  let mantissa = value;
  let power = 0;
  for (; power < maxPower && mantissa % base === 0n; power++) mantissa /= base;
  return [mantissa, power];
}

function divideAwayFromZero(value: bigint, divisor: bigint): bigint {
  return (value < 0n ? value - divisor + 1n : value + divisor - 1n) / divisor;
}
