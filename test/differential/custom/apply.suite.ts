import { test } from "vitest";
import {
  anything,
  embedded,
  integer,
  intOrString,
  keyedList,
  listOf,
  mapOf,
  objectOf,
  setOf,
  text,
} from "../extensions/definitions.ts";
import type { Pair } from "../support/pair.ts";
import { define, withSpec } from "./setup.ts";

const atomic = { "x-kubernetes-map-type": "atomic" };
const pairOf = { a: text, b: text };
const port = objectOf({ name: text, port: { ...integer, default: 80 }, note: text }, { required: ["name"] });
const pod = (labels, more) => ({ apiVersion: "v1", kind: "Pod", metadata: { labels }, ...more });

/** A schema, and what each of two managers applies. */
const CASES = {
  struct: [objectOf(pairOf), { a: "1" }, { b: "2" }],
  "atomic struct": [objectOf(pairOf, atomic), { a: "1" }, { b: "2" }],
  "struct with a default": [objectOf({ ...pairOf, c: { ...text, default: "d" } }), { a: "1", c: "1" }, { a: "2" }],
  "nullable field": [objectOf({ a: { ...text, nullable: true }, b: text }), { a: null, b: "1" }, { a: "2" }],
  map: [mapOf(text), { a: "1", both: "1" }, { b: "2", both: "1" }],
  "atomic map": [mapOf(text, atomic), { a: "1" }, { a: "1" }],
  "map of structs": [mapOf(objectOf(pairOf)), { k: { a: "1" } }, { k: { b: "2" } }],
  list: [listOf(text), ["a"], ["b"]],
  set: [setOf(text), ["b", "a"], ["c", "a"]],
  "set of numbers": [setOf(integer), [2, 1], [3, 3]],
  "keyed list": [keyedList(port, ["name"]), [{ name: "a", note: "1" }], [{ name: "b" }, { name: "a", port: 2 }]],
  "list with a defaulted key": [
    keyedList(port, ["port", "name"]),
    [{ name: "a" }],
    [{ name: "a", port: 80, note: "2" }],
  ],
  "keyed list without its key": [keyedList(port, ["name"]), [{ name: "a" }], [{ note: "2" }]],
  "keyed list of atomic items": [
    keyedList({ ...port, ...atomic }, ["name"]),
    [{ name: "a" }],
    [{ name: "a", note: "2" }],
  ],
  "free value": [anything, { a: { b: 1 }, list: [1] }, { a: { c: 2 }, list: [1] }],
  "free value that changes form": [anything, { a: 1 }, "text"],
  "open struct": [
    objectOf({ known: objectOf(pairOf) }, anything),
    { known: { a: "1" }, x: { y: 1 } },
    { known: { b: "2" }, x: { w: 2 } },
  ],
  "struct without fields": [{ type: "object" }, {}, {}],
  "integer or string": [intOrString, 1, "2"],
  "embedded resource": [embedded(), pod({ a: "1" }, { spec: { a: 1 } }), pod({ b: "2" }, { spec: { b: 2 } })],
  "wrong type": [objectOf(pairOf), { a: "1" }, { a: 1 }],
};

export function applyCases(pair: Pair) {
  test("two managers, for each type of list and map", () =>
    pair.agree(async (api) => {
      const cases = Object.entries(CASES);
      const schema = objectOf({
        kept: text,
        ...Object.fromEntries(cases.map(([, [field]], index) => [`f${index}`, field])),
      });
      const { at, thing } = await define(api, withSpec(schema));
      for (const [index, [label, [, first, second]]] of cases.entries()) {
        const [name, field] = [`a${index}`, `f${index}`];
        const apply = (query, value) =>
          api.patch(`${at(name)}?fieldManager=${query}`, "apply", thing(name, { spec: { kept: "", [field]: value } }), {
            label: `${label}: ${query}`,
          });
        await apply("one", first);
        await apply("one", first);
        await apply("two", second);
        await apply("two&force=true", second);
        await apply("one", undefined);
        await api.patch(
          `${at(name)}?fieldManager=patcher&dryRun=All`,
          "merge",
          { spec: { [field]: first } },
          { label },
        );
        await apply("two", undefined);
      }
    }));

  test("a list that changes its type keeps its owners", () =>
    pair.agree(async (api) => {
      const { at, thing, redefine } = await define(api, withSpec(objectOf({ list: setOf(text) })));
      const apply = (manager, list) =>
        api.patch(`${at("a")}?fieldManager=${manager}`, "apply", thing("a", { spec: { list } }));
      await apply("one", ["a"]);
      await apply("two", ["b"]);
      await redefine(withSpec(objectOf({ list: listOf(text) })));
      await apply("one", ["a", "c"]);
      await apply("one&force=true", ["a", "c"]);
      await redefine(withSpec(objectOf({ list: setOf(text) })));
      await apply("two", ["d"]);
    }));
}
