import { expect, test } from "vitest";
import { findViolation } from "./linearizable.suite.ts";

const call = (kind, value, startedAt, endedAt, revision, rest = {}) => ({
  ...{ kind, key: "k", value, startedAt, endedAt, revision },
  ...rest,
});
const changesOf = (values) => [...values].map((value, index) => ({ key: "k", value, revision: index + 1 }));
const first = call("put", "a", 0, 1, 1);

test.each([
  ["a read beside a write sees the old value", [call("put", "b", 2, 9, 2), call("get", "a", 3, 4, 1)], "ab", undefined],
  ["a failed write takes effect late", [call("put", "b", 2, 3), call("get", "a", 4, 5, 1)], "ab", undefined],
  ["a stale read", [call("put", "b", 2, 3, 2), call("get", "a", 4, 5, 1)], "ab", "went back"],
  ["a read of the future", [call("get", "b", 2, 3, 2), call("put", "b", 4, 5)], "ab", "before it began"],
  ["a wrong value", [call("get", "b", 2, 3, 1)], "a", "another value"],
  ["a lost write", [call("put", "b", 2, 3, 2)], "a", "acknowledged and lost"],
  ["a repeated write", [], "aa", "twice"],
  ["a write from nowhere", [], "ab", "nobody wrote"],
  ["a condition ignored", [call("put", "b", 2, 3, 2, { expected: 0 })], "ab", "against its condition"],
  ["a condition misjudged", [call("put", "b", 2, 3, 1, { expected: 1, succeeded: false })], "a", "wrongly refused"],
])("%s", (_name, calls, values, problem) => {
  expect(findViolation([first, ...calls], changesOf(values))).toEqual(problem && expect.stringContaining(problem));
});
