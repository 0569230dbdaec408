import { expect, test } from "vitest";
import { parseJson } from "../json.ts";
import { readYaml, writeYaml } from "./yaml.ts";

// Each pair is what kubectl 1.34 makes of the scalar.
const SCALARS = [
  ["yes", "true"],
  ["n", "false"],
  ["Off", "false"],
  ["~", "null"],
  ["0644", "420"],
  ["0o644", "420"],
  ["089", "89"],
  ["0x1F", "31"],
  ["-0b11", "-3"],
  ["1_000", "1000"],
  ["1e3", "1000"],
  [".5", "0.5"],
  ["1:30", '"1:30"'],
  ["2030-01-01", '"2030-01-01"'],
  ["1.2.3", '"1.2.3"'],
  ["9007199254740993", "9007199254740993"],
  ["!!str 5", '"5"'],
  ["!!binary aGk=", '"hi"'],
];

test.each(SCALARS)("%s reads as %s", (scalar, json) => {
  expect(JSON.stringify(readYaml(`v: ${scalar}`).value)).toBe(`{"v":${json}}`);
});

test("anchors, merge keys, a BOM, CRLF, comments and empty documents read like a clean file", () => {
  const text = "\uFEFF# note\r\n---\r\n---\r\nbase: &b {x: 1, z: 1}\r\nmore:\r\n  <<: *b\r\n  z: 2\r\n---\r\n";
  expect(readYaml(text)).toEqual({ value: { base: { x: 1, z: 1 }, more: { x: 1, z: 2 } }, complaints: [] });
});

test("__proto__ is an ordinary key", () => {
  expect(JSON.stringify(readYaml("__proto__: {a: 1}").value)).toBe('{"__proto__":{"a":1}}');
});

test("a repeated key is noted with its line, and the last one holds", () => {
  expect(readYaml("a: 1\na: { b: 2 }")).toEqual({
    value: { a: { b: 2 } },
    complaints: ['yaml: line 2: key "a" already set in map'],
  });
});

test.each([
  ["a: [1\nb: 2", "line 2"],
  ["a: .inf", "JSON has no Infinity"],
  [`a: ${"[".repeat(5000)}`, "500"],
  [
    ["a0: &a0 [x, x]", ...Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)].join("\n"),
    "aliasing",
  ],
])("bad input is refused (%#)", (text, message) => {
  expect(() => readYaml(text)).toThrow(message);
});

test("what is written reads back the same", () => {
  const strings = [...SCALARS.map(([scalar]) => scalar), "", "a\nb\n", "0_8", "0X1f", "1e+3", "<<", " x"];
  const json = `{"big":9007199254740993,"float":1.5,"list":${JSON.stringify(strings)},"small":-3}`;
  expect(JSON.stringify(readYaml(writeYaml(parseJson(json))).value)).toBe(json);
});
