import { expect, test } from "vitest";
import { loadYaml } from "./yaml.ts";

test.each([
  ['a:\n  b: [\n    "c",\n    d\n  ]\n  e: 1', { a: { b: ["c", "d"], e: 1 } }],
  ["a:\r\n  - b: {\r\nc: 1,\r\n\td: 2\r\n}\r\n", { a: [{ b: { c: 1, d: 2 } }] }],
  ["a:\n  b: 'one\ntwo\n\n  three'\n  c: |\n    [\n    d\n", { a: { b: "one two\nthree", c: "[\nd\n" } }],
  ['a: "b"#note\nc: [d]#note', { a: "b", c: ["d"] }],
])("%j is read as Go reads it", (text, value) => expect(loadYaml(text, {})).toEqual([value]));

test.each([
  ["a: 1\nb: [c\nd: 1\ne: 2\n", 3],
  ['a: "b\nc: 1\nd: 2\n', 2],
  ["a: [\n]\nb: 1\n  c: 2\n", 4],
])("%j is refused near its fault", (text, line) => expect(() => loadYaml(text, {})).toThrow(`(${line}:`));

test("mending has a bound", () => {
  expect(() => loadYaml(`#${"x".repeat(2 ** 20)}\na: [\n${"b,\n".repeat(100)}]`, {})).toThrow("deficient indentation");
});
