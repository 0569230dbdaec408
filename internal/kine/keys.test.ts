import { expect, test } from "vitest";
import { keyFromText, keyToText, prefixEnd, prefixRange, rangeContains, UNBOUNDED } from "./keys.ts";

test("text keys sort by their UTF-8 bytes, which UTF-16 order would reverse", () => {
  expect("\uff5e" < "😀").toBe(false);
  expect(keyFromText("\uff5e") < keyFromText("😀")).toBe(true);
  expect(keyToText(keyFromText("/é/😀"))).toBe("/é/😀");
});

test.each([
  ["/a/", "/a0"],
  ["a\xff\xff", "b"],
  ["\xff", UNBOUNDED],
  ["", UNBOUNDED],
])("the prefix %j ends at %j", (prefix, end) => {
  expect(prefixEnd(prefix)).toBe(end);
  expect(rangeContains(prefixRange(prefix), `${prefix}\xff\xff`)).toBe(true);
});
