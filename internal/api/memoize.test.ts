import { expect, test, vi } from "vitest";
import { memoize } from "./memoize.ts";

const BOUNDS = { totalLength: 1000, keyLength: 10 };

test("a key in use stays, while those that are not make way", () => {
  const compute = vi.fn((key) => ({ key }));
  const recall = memoize(compute, BOUNDS);
  const [used, unused] = [recall("used"), recall("unused")];
  for (let index = 0; index < 100; index++) {
    expect(recall(`other-${index}`)).toEqual({ key: `other-${index}` });
    expect(recall("used")).toBe(used);
  }
  expect(compute).toHaveBeenCalledTimes(102);
  expect(recall("unused")).not.toBe(unused);
});

test("a long key is not remembered", () => {
  const recall = memoize((key) => ({ key }), BOUNDS);
  expect(recall("a very long key")).not.toBe(recall("a very long key"));
});
