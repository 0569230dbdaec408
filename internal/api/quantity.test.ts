import { expect, test } from "vitest";
import {
  addQuantities,
  compareQuantities,
  formatQuantity,
  millisOf,
  parseQuantity,
  quantityOf,
  unitsOf,
} from "./quantity.ts";

test.each([
  ["0.1", "0.2", "300m"],
  ["1Gi", "512Mi", "1536Mi"],
  ["0", "1Ki", "1Ki"],
  ["9007199254740992", "1", "9007199254740993"],
  ["1Ki", "1m", "1024001m"],
])("%s and %s make exactly %s", (a, b, sum) => {
  expect(formatQuantity(addQuantities(quantityOf(a), quantityOf(b)))).toBe(sum);
});

test("fractions round away from zero, and comparison sees every digit", () => {
  expect([unitsOf("1m"), unitsOf("-1m"), millisOf("1n"), unitsOf(undefined)]).toEqual([1n, -1n, 1n, 0n]);
  expect(compareQuantities("9007199254740993", "9007199254740992")).toBe(1);
  expect(compareQuantities("1k", "1e3")).toBe(0);
});

test("a number too large to compute with is no quantity", () => {
  expect(["1e999999999", "1e-999999999", "9".repeat(1001)].map(parseQuantity)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
