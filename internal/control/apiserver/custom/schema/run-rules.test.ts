import { expect, test } from "vitest";
import { compileRules } from "./compile-rules.ts";
import { RuleRunner } from "./run-rules.ts";

function failures(field, value, old) {
  const root = { type: "object", properties: { field } };
  const errors = new RuleRunner(compileRules(root)).check("", root, { field: value }, old && { field: old });
  return Array.from(errors, (error) => `${error.field}: ${error.detail}`);
}

const ruled = (type, rule) => ({ type, "x-kubernetes-validations": [rule] });

test("a transition rule compares an item with the old one of the same key", () => {
  const size = ruled("integer", { rule: "self >= oldSelf", messageExpression: "'was ' + string(oldSelf)" });
  const list = {
    type: "array",
    items: { type: "object", properties: { name: { type: "string" }, size } },
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["name"],
  };
  const sized = (sizes) => Object.entries(sizes).map(([name, size]) => ({ name, size }));
  expect(failures(list, sized({ c: 0, b: 2, a: 2 }), sized({ a: 3, b: 1 }))).toEqual(["field[2].size: was 3"]);
  expect(failures(list, sized({ a: 0 }))).toEqual([]);
});

test.for([
  [{ message: "plain", messageExpression: "' worded ' + self" }, "worded a"],
  [{ message: "plain", messageExpression: "' '" }, "plain"],
  [{ message: "plain", messageExpression: "'a\\nb'" }, "plain"],
  [{ messageExpression: "string(int(self))" }, "failed rule: false"],
])("a failure of a rule with %j says %j", ([wording, detail]) => {
  expect(failures(ruled("string", { rule: "false", ...wording }), "a")).toEqual([`field: ${detail}`]);
});

test("all the rules of one value share a budget, and say once that it is spent", () => {
  const list = { type: "array", items: ruled("string", { rule: "self.contains(self)" }) };
  expect(failures(list, Array(100).fill("a".repeat(9000)))).toEqual([
    expect.stringMatching(/^field\[12\]: validation failed due to running out of cost budget/),
  ]);
});
