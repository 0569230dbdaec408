import { expect, test } from "vitest";
import { startSlowly } from "./pods.ts";

test.each([
  { refused: 0, tried: 1 },
  { refused: 1, tried: 3 },
  { refused: 5, tried: 7 },
  { refused: 99, tried: 100 },
])("a refusal of pod $refused ends a start of 100 after $tried tries", async ({ refused, tried }) => {
  let tries = 0;
  const start = async (serial) => {
    tries++;
    if (serial === refused) throw new Error("over quota");
  };
  await expect(startSlowly([...Array(100).keys()], start)).rejects.toThrow("over quota");
  expect(tries).toBe(tried);
});
