import { isUtf8 } from "node:buffer";
import { bounded } from "../cost/sizes.ts";
import { BOOL, BYTES, DOUBLE, DURATION, DYN, INT, STRING, TIMESTAMP, typeOfType, UINT } from "../types.ts";
import { parseDuration, parseTimestamp, timestampAt } from "../values/time.ts";
import { fail, typeNameOf, typeValue } from "../values/values.ts";
import { toInt, toUint } from "./operators.ts";
import { A, fn, type Overload, readsAsEstimated } from "./overload.ts";

const SAME_TYPES = { bool: BOOL, int: INT, uint: UINT, double: DOUBLE, string: STRING, bytes: BYTES };

export const CONVERSIONS: Overload[] = [
  ...Object.entries({ ...SAME_TYPES, duration: DURATION, timestamp: TIMESTAMP }).map(([name, type]) => ({
    ...fn(name, [A], A, (value) => value),
    params: [type],
    result: type,
  })),
  fn("dyn", [A], DYN, (value) => value),
  fn("type", [A], typeOfType(A), (value) => typeValue(typeNameOf(value))),

  fn("bool", [STRING], BOOL, parseBool),
  fn("int", [UINT], INT, ({ value }) => toInt(value)),
  fn("int", [DOUBLE], INT, (it) => (Math.abs(it) < 2 ** 63 ? BigInt(Math.trunc(it)) : fail("integer overflow"))),
  fn("int", [STRING], INT, (text) => toInt(parseWhole(text, "int"))),
  fn("int", [TIMESTAMP], INT, (time) => time.epochSeconds),
  fn("int", [DURATION], INT, ({ nanos }) => nanos),
  fn("uint", [INT], UINT, toUint),
  fn("uint", [DOUBLE], UINT, (it) => toUint(it >= 0 && it < 2 ** 64 ? BigInt(Math.trunc(it)) : -1n)),
  fn("uint", [STRING], UINT, (text) => toUint(parseWhole(text, "uint"))),
  fn("double", [INT], DOUBLE, Number),
  fn("double", [UINT], DOUBLE, ({ value }) => Number(value)),
  fn("double", [STRING], DOUBLE, parseDouble),
  fn("duration", [STRING], DURATION, parseDuration),
  fn("timestamp", [STRING], TIMESTAMP, parseTimestamp),
  fn("timestamp", [INT], TIMESTAMP, timestampAt),

  fn("string", [BOOL], STRING, String),
  fn("string", [INT], STRING, String),
  fn("string", [UINT], STRING, ({ value }) => String(value)),
  fn("string", [DOUBLE], STRING, formatDouble),
  fn("string", [DURATION], STRING, String),
  fn("string", [TIMESTAMP], STRING, String),
  fn("string", [BYTES], STRING, decodeUtf8, {
    ...readsAsEstimated(({ size }) => ({ min: Math.floor(size.min / 4), max: size.max })),
    flatCostIfAmbiguous: true,
  }),
  fn("bytes", [STRING], BYTES, (text) => Buffer.from(text), {
    ...readsAsEstimated(({ size }) => ({ min: size.min, max: bounded(size.max * 4) })),
    flatCostIfAmbiguous: true,
  }),
];

function refuse(type: string): never {
  return fail(`type conversion error from 'string' to '${type}'`);
}

function parseBool(text: string): boolean {
  if (["1", "t", "T", "true", "True", "TRUE"].includes(text)) return true;
  return ["0", "f", "F", "false", "False", "FALSE"].includes(text) ? false : refuse("bool");
}

function parseWhole(text: string, type: "int" | "uint"): bigint {
  const [, sign, digits] = /^([+-]?)0*(\d{1,20})$/.exec(text) ?? [];
  if (digits === undefined || (sign !== "" && type === "uint")) refuse(type);
  return sign === "-" ? -BigInt(digits) : BigInt(digits);
}

function parseDouble(text: string): number {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const plain = text.replace(/(?<=\d)_(?=\d)/g, "");
  const isDecimal = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(plain);
  return isDecimal && Number.isFinite(Number(plain)) ? Number(plain) : refuse("double");
}

/** Go's `%g`: the shortest digits, with an exponent below 0.0001 and from a million. */
export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
  if (value === 0) return Object.is(value, -0) ? "-0" : "0";
  const isPlain = Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6;
  return isPlain ? String(value) : value.toExponential().replace(/(e[+-])(\d)$/, "$10$2");
}

export function decodeUtf8(bytes: Uint8Array): string {
  return isUtf8(bytes) ? Buffer.from(bytes).toString() : fail("invalid UTF-8 in bytes, cannot convert to string");
}
