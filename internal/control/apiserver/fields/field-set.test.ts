import { expect, test } from "vitest";
import { describePaths, difference, intersection, readFieldSet, setOfPaths, union } from "./field-set.ts";

const PATHS = ["a", "a.a", "a.b", "a.b.c", "b"];
const SUBSETS = Array.from({ length: 2 ** PATHS.length }, (_, bits) => PATHS.filter((_, index) => bits & (1 << index)));

test.for([
  ["union", union],
  ["difference", difference],
  ["intersection", intersection],
])("%s is that of the sets of paths, in one spelling", ([name, operation]) => {
  for (const a of SUBSETS) {
    for (const b of SUBSETS) {
      const expected = setOfPaths([...new Set(a)[name](new Set(b))]);
      expect(JSON.stringify(operation(setOfPaths(a), setOfPaths(b))), `${a} and ${b}`).toBe(JSON.stringify(expected));
    }
  }
});

test("an operation that changes nothing gives back the very set", () => {
  const set = setOfPaths(["a.a", "b"]);
  expect(union(set, setOfPaths(["b"]))).toBe(set);
  expect(difference(set, setOfPaths(["a", "c"]))).toBe(set);
});

test("a client's steps are respelled and ordered", () => {
  const set = readFieldSet({
    "f:ports": { 'k:{"protocol": "TCP", "port": 443}': {}, 'k:{"port":80,"protocol":"TCP"}': null, "z:new": {} },
  });
  expect(describePaths(set)).toEqual(['.ports[port=80,protocol="TCP"]', '.ports[port=443,protocol="TCP"]']);
});

test.for([{ a: {} }, { "f:a": 1 }, { "k:1": {} }, { "i:a": {} }, JSON.parse('{"__proto__":{}}')])(
  "%j is no set",
  (value) => {
    expect(() => readFieldSet(value)).toThrow();
  },
);
