import { expect } from "vitest";
import { compile } from "../../../internal/cel/index.ts";
import { until } from "../access/setup.ts";
import { lines } from "./lines.ts";
import { DEFINITIONS, definitionOf, list, text, typeOf, withRules } from "./schemas.ts";

const word = text(8);
const port = { type: "object", required: ["name"], properties: { name: word, number: { type: "integer" } } };
const open = { type: "object", properties: { a: word }, "x-kubernetes-preserve-unknown-fields": true };
const formatted = (format: string) => ({ type: "string", format, maxLength: 40 });

/** Each field's schema, and its value. */
const FIELDS = {
  set: [{ ...list(4, word), "x-kubernetes-list-type": "set" }, ["b", "a"]],
  ports: [
    list(4, { ...list(4, port), "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"] }),
    [
      [{ name: "a", number: 1 }, { name: "b" }],
      [{ name: "b" }, { name: "a", number: 1 }],
      [{ name: "c" }, { name: "a", number: 2 }],
    ],
  ],
  open: [
    list(3, open),
    [
      { a: "a", b: 1 },
      { a: "a", b: 2 },
      { a: "a", b: 1 },
    ],
  ],
  labels: [
    { type: "object", maxProperties: 4, additionalProperties: { ...word, nullable: true } },
    { "a-b": "c", no: null },
  ],
  nothing: [{ ...word, nullable: true }, null],
  absent: [word, undefined],
  ratio: [{ type: "number" }, 2],
  either: [{ "x-kubernetes-int-or-string": true }, 80],
  bytes: [formatted("byte"), "YWI="],
  span: [formatted("duration"), "90s"],
  day: [formatted("date"), "2020-01-02"],
  moment: [formatted("date-time"), "2020-01-02T01:00:00+01:00"],
  namespace: [word, "a"],
  "a-b.c/d__e": [word, "a"],
};

const RULES = lines`
  self.set == ['a', 'b'] ¦ ['a', 'b'] == self.set ¦ self.set == ['a', 'a'] ¦ self.set == ['a'] ¦ size(self.set + ['a', 'c']) == 3 ¦ size(['a'] + self.set) == 3 ¦ (self.set + ['c', 'a'])[2] == 'c' ¦ self.set + ['c'] == ['c', 'b', 'a']
  self.ports[0] == self.ports[1] ¦ self.ports[0] == self.ports[2] ¦ (self.ports[0] + self.ports[2]).map(p, p.name) == ['a', 'b', 'c'] ¦ (self.ports[0] + self.ports[2])[0].number == 2 ¦ self.ports[0][0] in self.ports[1]
  self.open[0] == self.open[1] ¦ self.open[0] == self.open[2] ¦ dyn(self.open[0]).b == 1 ¦ has(dyn(self.open[0]).b) ¦ dyn(self.open[0]).size() == 2 ¦ type(self.open[0]) == map
  self.labels['a-b'] == 'c' ¦ has(self.labels.no) ¦ 'no' in self.labels ¦ dyn(self.labels.no) == null ¦ self.labels.size() == 2 ¦ has(self.labels.constructor)
  has(self.nothing) ¦ self.nothing == 'a' ¦ dyn(self.nothing) == null ¦ self.?nothing.hasValue() ¦ has(self.absent) ¦ self.absent == '' ¦ self.?absent.orValue('a') == 'a'
  self.ratio / 4.0 == 0.5 ¦ type(self.either) == int ¦ self.either == '80' ¦ self.bytes == b'ab' ¦ self.span == duration('1m30s') ¦ self.day == self.moment
  self.namespace == 'a' ¦ self.__namespace__ == 'a' ¦ self.a__dash__b__dot__c__slash__d__underscores__e == 'a'
`;

/** Has upstream judge one custom resource by each rule. */
export async function expectSameVerdicts(api): Promise<void> {
  const part = (index: number) => Object.fromEntries(Object.entries(FIELDS).map(([name, it]) => [name, it[index]]));
  const [schema, spec] = [{ type: "object", properties: part(0) }, part(1)];
  const defined = await api.post(DEFINITIONS, definitionOf("Sample", withRules(schema, RULES)));
  expect(defined.json.message).toBeUndefined();
  const sample = { apiVersion: "proa.test/v1", kind: "Sample", metadata: { name: "a" }, spec };
  const { json } = await until(
    () => api.post("/apis/proa.test/v1/samples?dryRun=All", sample),
    ({ status }) => status === 422,
  );
  const differing = RULES.flatMap((rule, index) => {
    const message = json.details.causes.find((it) => it.message.includes(`(rule ${index})`))?.message;
    const there = message === undefined ? true : /evaluating rule|for rule/.test(message) ? "fails" : false;
    const here =
      compile(rule, { variables: { self: typeOf(schema) } }).program.evaluate({ self: spec }).value ?? "fails";
    return here === there ? [] : [`${rule}   upstream ${there}, proa ${here}`];
  });
  expect(differing.join("\n")).toBe("");
}
