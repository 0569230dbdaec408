import { expect, test } from "vitest";
import { countIndexes, indexesOverlap, parseIndexes } from "./job-indexes.ts";

test.each([
  ["", 0],
  ["0", 1],
  ["1,3-5,9", 5],
])("%j holds %i indexes", (text, count) => {
  expect(countIndexes(parseIndexes(text, 10))).toBe(count);
});

test.each(["10", "8-10", "3-3", "5-3", "2,1", "1-3,3", "1,", "-1", "1-2-3", "one"])("%j is refused", (text) => {
  expect(parseIndexes(text, 10)).toBeUndefined();
});

test.each([
  ["0-2,7", "3-6,8", false],
  ["0-2,7", "7", true],
  ["0-9", "4", true],
  ["", "4", false],
])("whether %j and %j overlap is %s", (a, b, expected) => {
  expect(indexesOverlap(parseIndexes(a, 10), parseIndexes(b, 10))).toBe(expected);
});
