import {
  anything,
  boolean,
  embedded,
  integer,
  intOrString,
  keyedList,
  listOf,
  mapOf,
  number,
  objectOf,
  ruled,
  setOf,
  text,
} from "./definitions.ts";
import type { ValueCase } from "./values.ts";

const formatted = (format, rest) => ({ ...text, format, ...rest });
const pair = objectOf({ a: text, b: integer });
const named = objectOf({ name: text, size: integer }, { required: ["name"] });
const everything = objectOf({
  ...{ text, integer, number, boolean, intOrString, anything, pair, twin: pair, resource: embedded() },
  ...{ bytes: formatted("byte"), date: formatted("date"), time: formatted("date-time"), span: formatted("duration") },
  ...{ list: listOf(integer), map: mapOf(pair), untypedList: listOf(anything), untypedMap: mapOf(anything) },
  ...{ open: { type: "object", ...anything }, loose: mapOf(true), plainTime: formatted("datetime") },
  ...{ "a-b": text, "a.b/c": text, a__b: text, namespace: text, "1a": text, constructor: text },
});

const EXPRESSIONS = [
  ...["self.text == 'a'", "self.text == 1", "self.integer > 1.0", "self.integer == 1.0", "self.number == 1"],
  ...[
    "self.boolean",
    "self.text",
    "self.intOrString",
    "self.intOrString == 1 || self.intOrString == 'a'",
    "self.other",
  ],
  ...["has(self.anything)", "has(self.untypedList)", "has(self.untypedMap)", "has(self.open)", "has(self.open.a)"],
  ...["has(self.loose.a)", "self.pair == self.twin", "self.pair == oldSelf.pair", "self.pair == self.map.a"],
  ...["self.map.a == self.map['b']", "self['text'] == ''", "size(self.pair) > 0", "'a' in self.pair", "self == null"],
  ...["self.bytes == b'a'", "self.bytes == 'a'", "self.date < self.time", "self.time + self.span > self.date"],
  ...["self.plainTime == 'a'", "self.list[0] == 1", "self.?pair.a.orValue('') == ''", "type(self) == type(self.pair)"],
  ...["self.resource.kind + self.resource.metadata.generateName == ''", "has(self.resource.metadata.namespace)"],
  ...[
    "a__dash__b",
    "a__dot__b__slash__c",
    "a__underscores__b",
    "a__b",
    "__namespace__",
    "namespace",
    "constructor",
  ].map((name) => `has(self.${name})`),
  ...["has(self.toString)", "has(self.kind)", "self.", "self.text.matches('(')", "duration('a') > self.span"],
  ...["authorizer.group('').resource('a').check('get').allowed()", "object.a", "[1, 'a'].size() > 0"],
];

const WORDINGS = [
  ...[{ rule: " " }, { rule: "true &&\ntrue" }, { rule: "true &&\ntrue", message: "a" }, { rule: "true\n" }],
  ...[" ", "a\nb", "a\n"].map((message) => ({ message })),
  ...[" ", "self.a", "self.b", "self.c", "oldSelf.a", "dyn(self.a)", "[self.a]"].map((it) => ({
    messageExpression: it,
  })),
  ...[{ rule: "self.c", messageExpression: "self.c" }, { optionalOldSelf: false }, { optionalOldSelf: true }],
  ...["self == oldSelf", "oldSelf.hasValue()", "oldSelf.a == ''"].map((rule) => ({ rule, optionalOldSelf: true })),
  ...[
    ".a",
    "a",
    "['a']",
    '["a"]',
    "['a'",
    ".c",
    ".a.b",
    ".",
    " ",
    ".a\n",
    ".m.x",
    ".m['x.\\'y']",
    ".m['\\q']",
    ".l[0]",
  ].map((fieldPath) => ({ fieldPath })),
];

const transition = ruled(text, "self == oldSelf");
const costly = (schema, times = 1) => ruled(schema, ...Array(times).fill("self.contains('a needle of some length')"));
const scanned = (list) => ruled(list, "self.all(a, self.size() > 1 && self.size() > 2 && self.size() > 3)");
const heavy = Array(20).fill("self == self").join(" && ");

/** Schemas of one field, with rules that upstream accepts or refuses for all sorts of reasons. */
export const RULED_FIELDS = {
  types: EXPRESSIONS.map((rule) => ruled(everything, rule)),
  wording: WORDINGS.map((rule) =>
    ruled(objectOf({ ...pair.properties, m: mapOf(text), l: listOf(text) }), { rule: "true", ...rule }),
  ),
  places: [
    ...[anything, listOf(anything), mapOf(anything), intOrString, embedded()].map((schema) => ruled(schema, "true")),
    ...[listOf(transition), setOf(transition), mapOf(transition), objectOf({ "a b": transition })],
    keyedList(objectOf({ name: text, transition }, { required: ["name"] }), ["name"], { maxItems: 1 }),
    listOf(keyedList(objectOf({ name: text, transition }, { required: ["name"] }), ["name"])),
    ruled(objectOf({ a: { ...text, uniqueItems: true }, b: ruled(text, "1") }), "1"),
    embedded({ properties: { metadata: objectOf({ labels: ruled(mapOf(text), "self.a == ''") }) } }),
    embedded({ properties: { metadata: ruled(objectOf({ labels: mapOf(text) }), "has(self.labels)") } }),
  ],
  costs: [
    ...[text, { ...text, maxLength: 9 }, { ...text, enum: ["a", "é".repeat(20)] }].flatMap((item) => [
      listOf(costly(item)),
      listOf(costly(item), { maxItems: 12 }),
      mapOf(costly(item), { maxProperties: 700_000 }),
      listOf(mapOf(costly(item), { maxProperties: 1000 }), { maxItems: 1000 }),
      listOf(objectOf({ item: costly(item) }, { additionalProperties: true }), { maxItems: 1 }),
    ]),
    ...[intOrString, { ...intOrString, maxLength: 800_000 }].map((item) => listOf(costly(item), { maxItems: 12 })),
    listOf(costly(text), { maxItems: -1 }),
    ...[3, 11, 14].map((times) => listOf(costly(text, times), { maxItems: 10 })),
    ...[text, integer, boolean, intOrString, pair, named, listOf(text), objectOf({ named }, { required: ["named"] })]
      .concat(["byte", "date", "date-time", "duration"].map((format) => formatted(format)))
      .concat([formatted("byte", { maxLength: 99 }), { ...embedded(), required: ["kind", "metadata"] }])
      .concat([objectOf({ é: { ...text, default: "a" }, ü: text, anything }, { required: ["é", "ü", "anything"] })])
      .flatMap((item) => [scanned(listOf(item)), scanned(mapOf(item)), listOf(ruled(item, heavy))]),
    ruled(mapOf(text), "self.all(key, key.contains(key) && self[key].contains(key))"),
    ruled(listOf(text), { rule: "true", messageExpression: "self.join(',')" }),
    ruled(listOf(text), { rule: "true", messageExpression: "self.map(a, a + a)[0]" }),
  ],
};

const fullMetadata = objectOf({ name: costly({ ...text, maxLength: 9 }, 120), generateName: text });

export const RULED_ROOTS = [
  ruled({ type: "object" }, "self.apiVersion + self.kind + self.metadata.name + self.metadata.generateName != ''"),
  ruled({ type: "object" }, "has(self.metadata.labels)"),
  ruled(anything, "true"),
  objectOf({ metadata: ruled({ type: "object" }, "self.name != ''") }),
  objectOf({ metadata: fullMetadata }),
  objectOf({ metadata: fullMetadata, apiVersion: text, kind: text }),
  ...["A", "B"].map((kind) => ruled({ type: "object", default: { apiVersion: "v1", kind } }, "self.kind == 'A'")),
];

const small = listOf(integer, { maxItems: 900 });
const range = (length) => Array.from({ length }, (_, index) => index);
const failing = (rest) => [ruled(objectOf({ a: text, m: mapOf(text) }), { rule: "false", ...rest }), { a: "a" }];

export const RULE_CASES: ValueCase[] = [
  [ruled(integer, "self > 1", "self > 2"), 1, 2, 3, "a"],
  [ruled(number, "type(self) == double && self / 2.0 == 0.5"), 1, 1.5],
  [ruled(intOrString, "self > 1"), 1, 2, "a"],
  [ruled(pair, "self.a == 'a'"), {}, { a: "a" }],
  [ruled(objectOf({ a: ruled({ ...text, nullable: true }, "false") }), "!has(self.a)"), { a: null }, { a: "" }],
  [ruled(formatted("byte"), "self == b'a'"), "YQ==", "Yg=="],
  [ruled(formatted("date"), "self.getDayOfMonth() == 1"), "2020-01-02", "2020-01-03"],
  [ruled(formatted("date-time"), "self == timestamp('2020-01-01T00:00:00Z')"), "2020-01-01T01:00:00+01:00"],
  [ruled(formatted("duration"), "self == duration('48h')"), "48h", "2 days", "1d"],
  ...[listOf, setOf].map((list) => [ruled(list(integer, { maxItems: 9 }), "self == [1, 2]"), [1, 2], [2, 1]]),
  [ruled(objectOf({ "a-b": text }), "self.a__dash__b == 'a'"), { "a-b": "a" }, { "a-b": "b" }],
  [mapOf(listOf(ruled(integer, "self > 1"))), { "a.b": [2, 1] }],
  [ruled(embedded(), "self.metadata.name == self.kind"), { apiVersion: "v1", kind: "a", metadata: { name: "a" } }],
  [ruled(text, "self != oldSelf"), "a"],
  [ruled(text, { rule: "oldSelf.hasValue()", optionalOldSelf: true }), "a"],
  ...["Duplicate", "Forbidden", "Invalid", "Required"].map((reason) => failing({ reason: `FieldValue${reason}` })),
  ...[".a", ".m['b.c']"].map((fieldPath) => failing({ fieldPath })),
  ...["self.a", "' '", "self.m.b", "'a\\nb'"].map((it) => failing({ messageExpression: it, message: "plain" })),
  [
    ruled(small, "self.all(a, self.all(b, a + b >= 0))", { rule: "false", reason: "FieldValueRequired" }),
    [1],
    range(900),
  ],
];
