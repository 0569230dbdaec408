import { ExactInteger } from "../../../internal/api/json.ts";
import type { Field } from "../../../internal/api/schema.ts";

const INT32_MAX = 2 ** 31 - 1;

/** For each scalar: its empty value, a plausible one, and then some that are out of range for most fields. */
const VALUES: Record<string, unknown[]> = {
  string: ["", "other", "Not valid!", "a.b/c", "../x", "x".repeat(64), "x".repeat(1025)],
  bool: [false, true],
  int32: [0, 1, -1, 101, 70_000, INT32_MAX],
  int64: [0, 1, -1, INT32_MAX + 1, new ExactInteger(2n ** 53n + 1n)],
  double: [0, 1.5, -1],
  bytes: ["", "b3RoZXI="],
  Time: ["2001-02-03T04:05:06Z", "2001-02-03T04:05:06.789+02:00"],
  MicroTime: ["2001-02-03T04:05:06.000007Z"],
  Quantity: ["0", "1", "-1", "1500u", "100Gi"],
  IntOrString: [0, 1, -1, 70_000, "", "http", "50%", "101%"],
  RawExtension: [{}, { a: 1 }],
  FieldsV1: [{}],
  JSON: [{}, 1, "other"],
  StringList: [[], ["other"]],
};

/** The values to try in a field, or in one element of it. */
export function valuesFor(field: Field): unknown[] {
  if (field.scalar === undefined) return [{}];
  if (field.facts.enum !== undefined) return ["", ...field.facts.enum, "Other"];
  return VALUES[field.scalar] ?? [{}];
}

export function plausibleValueFor(field: Field): unknown {
  const values = valuesFor(field);
  return values[1] ?? values[0];
}

export function wrongValueFor(field: Field): unknown {
  if (field.shape !== undefined || field.scalar === undefined) return "text";
  return field.scalar === "bool" ? "true" : true;
}
