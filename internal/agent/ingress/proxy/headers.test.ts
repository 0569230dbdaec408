import { expect, test } from "vitest";
import { endToEnd } from "./headers.ts";

test("the headers that Connection names are dropped, however many spaces it holds", { timeout: 5000 }, () => {
  expect(endToEnd({ connection: `A , b${" ".repeat(1e6)}c`, a: "1", d: "2" })).toEqual({ d: "2" });
});
