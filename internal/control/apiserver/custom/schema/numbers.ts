import { ExactInteger, toBigInt } from "../../../../api/json.ts";
import type { Schema } from "./schema.ts";

const TOLERANCE = 1e-9;

/** Says which of the schema's bounds a number breaks. */
export function* checkNumber(schema: Schema, given: number | ExactInteger): Generator<string> {
  const { minimum, maximum, multipleOf, exclusiveMinimum, exclusiveMaximum } = schema;
  const value = given instanceof ExactInteger ? given.value : given;
  if (multipleOf !== undefined && !isMultiple(given, multipleOf)) yield `should be a multiple of ${multipleOf}`;
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum)) {
    yield `should be greater than ${exclusiveMinimum ? "" : "or equal to "}${minimum}`;
  }
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum)) {
    yield `should be less than ${exclusiveMaximum ? "" : "or equal to "}${maximum}`;
  }
}

function isMultiple(value: number | ExactInteger, factor: number): boolean {
  if (factor <= 0) return false;
  if (Number.isInteger(Number(value)) && Number.isInteger(factor)) return toBigInt(value) % BigInt(factor) === 0n;
  // 0.3 / 0.1 is not quite 3.
  const quotient = Number(value) / factor;
  return Math.abs(quotient - Math.round(quotient)) <= TOLERANCE * Math.abs(quotient);
}
