import { test } from "vitest";
import {
  anything,
  integer,
  keyedList,
  listOf,
  mapOf,
  objectOf,
  ruled,
  setOf,
  text,
  versionOf,
} from "../extensions/definitions.ts";
import type { Pair } from "../support/pair.ts";
import { define } from "./setup.ts";

const short = { ...text, maxLength: 1 };
const bounded = { maxItems: 10 };
const named = (value) => objectOf({ name: { ...text, maxLength: 10 }, value }, { required: ["name"] });
const [long, other] = [
  { name: "a", value: "long" },
  { name: "b", value: "b" },
];
const shortByRule = ruled({ ...text, maxLength: 10 }, "size(self) < 2");
const fixed = ruled(integer, { rule: "self == oldSelf", message: "is fixed" });

/** A schema, a value that was stored before the schema held, and values that it is then changed to. */
const CASES = {
  length: [short, "long", "longer", "a"],
  pattern: [{ ...text, pattern: "^a" }, "b", "c", "a"],
  enum: [{ ...text, enum: ["a"] }, "b", "c"],
  format: [{ ...text, format: "ipv4" }, "b", "c"],
  bounds: [{ ...integer, minimum: 5, multipleOf: 2 }, 1, 3, 6],
  type: [integer, "a", "b", 1],
  required: [objectOf({ a: text, b: text }, { required: ["a"] }), { b: "1" }, { b: "2" }, { a: "1" }],
  sibling: [objectOf({ a: short, b: short }), { a: "long" }, { a: "long", b: "b" }, { a: "long", b: "long" }],
  "open struct": [objectOf({ a: text }, { ...anything, required: ["a"] }), { b: 1 }, { b: 2 }],
  map: [
    mapOf(short, { maxProperties: 2 }),
    { a: "long" },
    { a: "long", b: "b" },
    { b: "long" },
    { a: "long", b: "", c: "" },
  ],
  list: [listOf(short), ["long"], ["long", "a"], []],
  set: [setOf(short), ["long"], ["long", "a"], ["a", "a"]],
  "keyed list": [keyedList(named(short), ["name"]), [long], [other, long], [{ ...long, name: "c" }]],
  "reordered list": [
    keyedList(named(text), ["name"], { maxItems: 1 }),
    [long, other],
    [other, long],
    [other, { ...long, value: "" }],
  ],
  alternatives: [{ ...text, anyOf: [{ pattern: "^a" }, { pattern: "^b" }] }, "c", "d", "a"],
  "all of": [
    objectOf({ a: text, b: text }, { allOf: [{ properties: { a: { maxLength: 1 } } }] }),
    { a: "long" },
    { a: "long", b: "" },
  ],
  rule: [shortByRule, "long", "longer", "a"],
  "rule on a struct": [ruled(objectOf({ a: integer, b: integer }), "self.a > 1"), { a: 1 }, { a: 1, b: 1 }, { a: 2 }],
  "rule that cannot run": [ruled(objectOf({ a: integer }), "self.a > 1"), {}, { a: 2 }],
  "rule in a list": [listOf(shortByRule, bounded), ["long"], ["long", "a"]],
  "rule in a keyed list": [
    keyedList(named(shortByRule), ["name"], bounded),
    [long],
    [other, long],
    [{ ...long, name: "c" }],
  ],
  "rule in a map": [mapOf(shortByRule, { maxProperties: 5 }), { a: "long" }, { a: "long", b: "b" }, { b: "long" }],
  "rule with a reason and a path": [
    ruled(objectOf({ a: integer }), {
      rule: "self.a > 1",
      reason: "FieldValueForbidden",
      fieldPath: ".a",
      messageExpression: "self.a == 0 ? 'not 0' : 'not 1'",
    }),
    ...[{ a: 1 }, { a: 0 }],
  ],
  transition: [fixed, 1, 2, null],
  "transition that never holds": [ruled(integer, "self > oldSelf"), 1, 2, 0],
  "transition from nothing": [fixed, undefined, 1],
  "optional transition": [
    ruled(integer, { rule: "oldSelf.hasValue() || self > 5", optionalOldSelf: true }),
    undefined,
    1,
    6,
  ],
  "optional transition from a value": [
    ruled(integer, { rule: "self >= oldSelf.orValue(9)", optionalOldSelf: true }),
    1,
    0,
    2,
  ],
  "transition in a keyed list": [
    keyedList(named(fixed), ["name"], bounded),
    ...[
      [{ name: "a", value: 1 }],
      [
        { name: "b", value: 2 },
        { name: "a", value: 1 },
      ],
      [{ name: "a", value: 2 }],
    ],
  ],
  "transition in a map": [mapOf(fixed, { maxProperties: 5 }), { a: 1 }, { a: 1, b: 2 }, { a: 2 }, {}],
  "transition of a set": [ruled(setOf(integer, bounded), "self == oldSelf"), [1, 2], [2, 1], [1]],
  "transition that keeps a field": [
    ruled(objectOf({ a: text }), "!has(oldSelf.a) || has(self.a)"),
    { a: "" },
    {},
    { a: "b" },
  ],
  repeats: [setOf(text), ["a", "a"], ["a", "a", "b", "b"]],
};

export function ratchetingCases(pair: Pair) {
  test.for(["spec", "status"])(
    "an update of %s may keep what a stricter schema refuses, and obeys transition rules",
    (part) =>
      pair.agree(async (api) => {
        const cases = Object.entries(CASES);
        const definitionWith = (schema) => ({
          versions: [versionOf("v1", objectOf({ [part]: schema }), { subresources: { status: {} } })],
        });
        const { at, thing, redefine } = await define(api, definitionWith({ type: "object", ...anything }));
        const pathOf = (index) => at(part === "status" ? `a${index}/status` : `a${index}`);
        const write = (index, value, query = "", more = {}) =>
          [
            `${pathOf(index)}${query}`,
            "json",
            [{ op: "add", path: `/${part}`, value: { [`f${index}`]: value, ...more } }],
          ] as const;
        for (const [index, [, [, stored]]] of cases.entries()) {
          await api.quiet.post(at(), thing(`a${index}`));
          await api.quiet.patch(...write(index, stored));
        }
        const fields = Object.fromEntries(cases.map(([, [schema]], index) => [`f${index}`, schema]));
        await redefine(definitionWith(objectOf({ ...fields, other: text })));
        for (const [index, [label, [, stored, ...changed]]] of cases.entries()) {
          const options = {
            label,
            message:
              /(?:Invalid value|Forbidden)(?:: [^:]*)?: (?:failed rule: [^,\]]*|is fixed|not \d|some validation rules were not checked)/,
          };
          await api.post(`${at()}?dryRun=All`, thing("new", { [part]: { [`f${index}`]: stored } }), options);
          for (const value of [stored, ...changed]) {
            await api.patch(...write(index, value, "?dryRun=All", { other: "new" }), options);
          }
        }
      }),
  );

  test("rules at the root see the name, and hold for every write", () =>
    pair.agree(async (api) => {
      const root = objectOf(
        { metadata: objectOf({ name: { ...text, maxLength: 8 } }), spec: integer, status: integer },
        { required: ["spec"] },
      );
      const rules = [
        "self.metadata.name.startsWith('a')",
        "!has(self.status) || self.status <= self.spec",
        "self.kind == 'Thing'",
      ];
      const { at, thing } = await define(api, {
        versions: [versionOf("v1", ruled(root, ...rules), { subresources: { status: {} } })],
      });
      for (const name of ["b", "a-long-name", "a"]) await api.post(at(), thing(name, { spec: 2 }));
      await api.post(at(), thing("", { spec: 2, metadata: { generateName: "a" } }));
      await api.post(at(), thing("a2"));
      for (const status of [3, 2]) await api.patch(at("a/status"), "merge", { status });
      for (const spec of [1, 3, null]) await api.patch(at("a"), "merge", { spec });
    }));
}
