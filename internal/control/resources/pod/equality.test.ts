import { expect, test } from "vitest";
import { sameSpec } from "./equality.ts";

test("quantities are compared by value", () => {
  const spec = (amount) => ({
    containers: [{ resources: { limits: { memory: amount } } }],
    volumes: [{ emptyDir: { sizeLimit: amount } }],
  });
  expect(sameSpec(spec("1Ki"), spec("1024"))).toBe(true);
  expect(sameSpec(spec("1Ki"), spec("1k"))).toBe(false);
});

test("other text that looks like a quantity is compared as text", () => {
  const spec = (value) => ({ nodeSelector: { sizeLimit: value, limits: value } });
  expect(sameSpec(spec("1Ki"), spec("1024"))).toBe(false);
});
