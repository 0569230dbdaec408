import { test } from "vitest";
import { ExactInteger } from "../../../internal/api/json.ts";
import { anything, boolean, integer, mapOf, objectOf, text } from "../extensions/definitions.ts";
import { AS_TABLE } from "../support/api.ts";
import type { Pair } from "../support/pair.ts";
import { define, withSpec } from "./setup.ts";

const SPEC = {
  ...{
    text: "a",
    whole: 2,
    fraction: 2.5,
    large: new ExactInteger(2n ** 60n + 1n),
    yes: true,
    nothing: null,
    empty: "",
  },
  ...{
    time: "2001-02-03T04:05:06Z",
    future: "2999-01-01T00:00:00Z",
    map: { "a.b/c": "dotted" },
    words: ["a", "<b>", "c"],
  },
  items: [
    { type: "A", on: true, n: 1, deep: { leaf: "x" } },
    { type: "B", on: false, n: 2, note: "a)b" },
  ],
  none: [],
};
const VALUES = [...Object.keys(SPEC), "absent"];
const PATHS = [
  ...[
    "words[0]",
    "words[-1]",
    "words[3]",
    "words[*]",
    "words[1:]",
    "words[:2]",
    "words[::2]",
    "words[1:1]",
    "words[2,0]",
  ],
  ...["words[]", "words[0:9]", "none[*]", "none[0]", "text[0]", "text.a", "nothing.a", "nothing[0]", "map.*", "map[0]"],
  ...[
    "map.a\\.b/c",
    "map['a\\.b/c']",
    "map['a.b/c']",
    "items[*].type",
    "items[*].note",
    "items[0]['type','n']",
    ".leaf",
  ],
  ...['@.type=="B"', "@.type=='B'", '@.type == "B"', '@.type!="A"', '@.type=="C"', "@.n>1", "@.n>=1", "@.n<2", "@.n<=0"]
    .concat([
      "@.on==false",
      "@.on==true",
      '@.n=="1"',
      '@.type>"A"',
      '@.note=="a)b"',
      '@.deep.leaf=="x"',
      "@.n==@.n",
      '@.type="A"',
    ])
    .map((filter) => `items[?(${filter})].n`),
  ...['words[?(@=="c")]', 'map[?(@.a=="b")]', "items[?(@.n==2)]"],
];

export function tableCases(pair: Pair) {
  const cellsOf = (columns) =>
    pair.agree(async (api) => {
      const additionalPrinterColumns = columns.map(([type, path], index) => ({
        name: `c${index}`,
        type,
        jsonPath: `.spec.${path}`,
      }));
      const { at, thing } = await define(api, withSpec(anything, { additionalPrinterColumns }));
      await api.quiet.post(at(), thing("a", { spec: SPEC }));
      const { cells } = (await api.quiet.get(at("a"), { headers: AS_TABLE })).json.rows[0];
      for (const [index, column] of columns.entries()) api.note(column.join(" "), [cells[index + 1]]);
    });

  test("each type of column, on each type of value", () =>
    cellsOf(["string", "integer", "number", "boolean", "date"].flatMap((type) => VALUES.map((path) => [type, path]))));

  test("JSONPath", () => cellsOf(PATHS.map((path) => ["string", path])));

  test.for(["a[", "a[b]", "a[?(@.b"])("the table ends before the column %s", (path) =>
    cellsOf(["text", path, "text"].map((it) => ["string", it])),
  );

  test("column definitions", () =>
    pair.agree(async (api) => {
      const additionalPrinterColumns = [
        { name: "Wide", type: "integer", format: "int32", priority: 5, jsonPath: ".spec.whole" },
        { name: "Label", type: "string", jsonPath: ".metadata.labels['a\\.b/c']" },
        { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
      ];
      const { at, thing } = await define(api, withSpec(anything, { additionalPrinterColumns }));
      await api.get(at(), { headers: AS_TABLE });
      await api.quiet.post(at(), thing("a", { spec: SPEC, metadata: { labels: { "a.b/c": "d" } } }));
      for (const include of ["None", "Metadata", "Object"])
        await api.get(`${at()}?includeObject=${include}`, { headers: AS_TABLE });
    }));

  test("selectable fields", () =>
    pair.agree(async (api) => {
      const spec = objectOf({ a: text, b: integer, c: boolean, d: mapOf(text), e: { ...text, default: "e" }, f: text });
      const selectableFields = ["a", "b", "c", "d.k", "e"].map((name) => ({ jsonPath: `.spec.${name}` }));
      const { at, thing } = await define(api, withSpec(spec, { selectableFields }));
      const specs = [{ a: "x", b: 1, c: true, d: { k: "v" } }, { a: "y", b: 0, c: false, e: "" }, {}, undefined];
      for (const [index, it] of specs.entries()) await api.quiet.post(at(), thing(`a${index}`, { spec: it }));
      const terms = [
        "a=x",
        "a!=x",
        "a=",
        "b=1",
        "b=0",
        "b=01",
        "c=true",
        "c=false",
        "c=",
        "d.k=v",
        "e=e",
        "f=",
        "a!=x,spec.b!=0",
      ];
      for (const selector of [
        ...terms.map((it) => `spec.${it}`),
        "metadata.namespace=a",
        "spec.a=x,metadata.name=a1",
      ]) {
        await api.get(`${at()}?fieldSelector=${selector}`);
      }
      await api.delete(`${at()}?fieldSelector=spec.a=x`);
      await api.get(at());
    }));
}
