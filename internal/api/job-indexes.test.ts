import { expect, test } from "vitest";
import {
  countIndexes,
  firstFreeIndexes,
  formatIndexes,
  hasIndex,
  indexesOverlap,
  mergeIndexes,
  parseIndexes,
} from "./job-indexes.ts";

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

test("merged indexes are written as ranges from three on", () => {
  const merged = mergeIndexes([...parseIndexes("7,9-12", 99), ...parseIndexes("0,1,3,4,5,10", 99)]);
  expect(formatIndexes(merged)).toBe("0,1,3-5,7,9-12");
  expect([0, 2, 5, 6, 7, 12, 13].filter((index) => hasIndex(merged, index))).toEqual([0, 5, 7, 12]);
});

test("free indexes are found without walking through those that are taken", () => {
  const most = 2 ** 31 - 1;
  expect(firstFreeIndexes(parseIndexes(`1-${most - 2}`, most), most, 5)).toEqual([0, most - 1]);
  expect(firstFreeIndexes([], most, 2)).toEqual([0, 1]);
});
