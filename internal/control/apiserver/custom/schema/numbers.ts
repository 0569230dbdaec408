import { ExactInteger, toBigInt } from "../../../../api/json.ts";
import type { Schema } from "../../../../api/openapi-schema.ts";

const TOLERANCE = 1e-9;

/** Says which of the schema's bounds a number breaks. */
export function* checkNumber(schema: Schema, given: number | ExactInteger): Generator<string> {
  const { exclusiveMinimum, exclusiveMaximum } = schema;
  // Upstream cuts the fraction off each bound when the value is whole, and objects in use may depend on that.
  const [minimum, maximum, multipleOf] = [schema.minimum, schema.maximum, schema.multipleOf].map((bound) =>
    bound !== undefined && isWhole(given) ? Math.trunc(bound) : bound,
  );
  const value = given instanceof ExactInteger ? given.value : given;
  if (multipleOf !== undefined && !isMultiple(given, multipleOf)) yield `should be a multiple of ${multipleOf}`;
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum)) {
    yield `should be greater than ${exclusiveMinimum ? "" : "or equal to "}${minimum}`;
  }
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum)) {
    yield `should be less than ${exclusiveMaximum ? "" : "or equal to "}${maximum}`;
  }
}

export function isWhole(value: unknown): boolean {
  return value instanceof ExactInteger || Number.isSafeInteger(value);
}

function isMultiple(value: number | ExactInteger, factor: number): boolean {
  if (factor <= 0) return false;
  if (isWhole(value)) return toBigInt(value) % BigInt(factor) === 0n;
  // 0.3 / 0.1 is not quite 3.
  const quotient = Number(value) / factor;
  return Math.abs(quotient - Math.round(quotient)) <= TOLERANCE * Math.abs(quotient);
}
